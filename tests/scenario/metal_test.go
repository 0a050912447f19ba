package scenario

import (
	"errors"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/core/marks"
	"github.com/nodemend/nodemend/shared/provider"
	"github.com/nodemend/nodemend/sim/machines"
	"github.com/nodemend/nodemend/sim/memcluster"
	"github.com/nodemend/nodemend/sim/simbmc"
	"github.com/nodemend/nodemend/sim/simcloud"
	"github.com/nodemend/nodemend/sim/world"
)

const rebootsDead = "rules: [{faults: [gpu, hardware]}, {faults: [system], repair: {allowReboot: true}}]"

// bareMetal starts a world of bare metal. Its first node has a pod of a StatefulSet, with a volume.
func bareMetal(t *testing.T, spec string, bmc bool) scene {
	s := empty(t, world.Options{})
	for _, name := range names(3) {
		s.Fleet.Add(machines.Spec{Name: name, Kind: provider.Other, GPUs: 8, BMC: bmc})
	}
	s.Restart()
	s.Fleet.Deploy(machines.Workload{Name: "store", Replicas: 1, Stateful: true, Annotations: pairs{memcluster.VolumeAnnotation: "data"}})
	s.policy(spec)
	return s
}

func (s scene) fenced() bool { return marks.Fenced(s.Node(node)) }

func (s scene) until(what string, done func() bool) {
	s.t.Helper()
	require.True(s.t, s.RunUntil(done, world.Patience), "%s:\n%s", what, s.Story(node))
}

func (s scene) hang()     { s.Fleet.Break(node, faults.Ready, machines.ByReboot) }
func (s scene) off() bool { return !s.Fleet.Powered(node) }
func (s scene) word() api.Request {
	return api.Request{Verb: api.VerbFence, At: new(metav1.NewTime(s.Now()))}
}

func (s scene) storeMoved() bool {
	return slices.ContainsFunc(slices.Concat(s.Pods("gpu-2"), s.Pods("gpu-3")), func(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodRunning })
}

func TestARebootGoesThroughTheBMCElseTheJobElseAPerson(t *testing.T) {
	for name, c := range map[string]struct {
		bmc, job bool
		quirks   simbmc.Quirks
		orders   []string
		jobs     int
	}{
		"both":                   {bmc: true, job: true, orders: []string{"GracefulRestart"}},
		"the Job":                {job: true, jobs: 1},
		"the BMC is down":        {bmc: true, job: true, quirks: simbmc.Quirks{Status: 503}, jobs: 1},
		"neither":                {},
		"only a BMC that's down": {bmc: true, quirks: simbmc.Quirks{Status: 503}},
	} {
		t.Run(name, func(t *testing.T) {
			s := bareMetal(t, everything, c.bmc)
			if _, reboot := machines.BuiltInJobs(); c.job {
				s.ApplyJobs(reboot)
			}
			s.Fleet.SetQuirks(node, c.quirks)
			if s.Fleet.Break(node, xid48); c.jobs+len(c.orders) > 0 {
				s.AwaitHealed(node)
			} else {
				require.Empty(t, s.stays(node, api.ManualRepairNeeded, time.Hour).History, "it is one plan")
			}
			s.changed(node, c.orders...)
			require.Len(t, s.Cluster.Jobs(node), c.jobs)
		})
	}
}

func TestRetryFindsAJobThatWasAppliedSince(t *testing.T) {
	s := bareMetal(t, everything, false)
	s.Fleet.Break(node, xid48)
	s.AwaitReason(node, api.ManualRepairNeeded)
	s.ApplyJobs(machines.BuiltInJobs())
	s.grant(node, api.VerbRetry)
	s.AwaitHealed(node)
}

func TestAfterACallOfUnknownEffectNoOtherProviderIsTried(t *testing.T) {
	s := bareMetal(t, everything, true)
	s.ApplyJobs(machines.BuiltInJobs())
	s.OnBMC = func(_ string, request *http.Request, _ simcloud.Moment) error {
		if request.Method != http.MethodPost {
			return nil
		}
		s.Fleet.SetQuirks(node, simbmc.Quirks{Status: 503})
		return errors.New("the connection broke")
	}
	s.Fleet.Break(node, xid48)
	s.stays(node, api.RepairUnconfirmed, time.Hour)
	require.Empty(t, s.Cluster.Jobs(node))
}

func TestAnotherMachinesBMCIsNeverUsed(t *testing.T) {
	s := bareMetal(t, rebootsDead, true)
	s.Fleet.Miswire(node, "gpu-2")
	s.Fleet.Break("gpu-2", "FanFailed")
	s.hang()
	s.AwaitReason(node, api.ManualRepairNeeded)
	require.Contains(t, s.Story(node), "none of its systems has the Node's systemUUID")
	s.AwaitReason("gpu-2", api.ManualRepairNeeded)
	require.Equal(t, []string{faults.Ready}, s.active())
	s.changed("gpu-2")
}

func TestADeadNodesPodMovesWithinAMinuteOfThePowerOff(t *testing.T) {
	s := bareMetal(t, rebootsDead, true)
	s.Fleet.SetQuirks(node, simbmc.Quirks{Lag: 10 * time.Second})
	s.hang()
	s.until("the power goes off", func() bool {
		require.False(t, s.fenced() && !s.off())
		return s.off()
	})
	off := s.Now()
	s.until("the pod moves", s.storeMoved)
	require.Less(t, s.Now().Sub(off), time.Minute)
	s.AwaitHealed(node)
	s.changed(node, "ForceOff", "On")
	require.Empty(t, s.marks(node))
	require.False(t, s.fenced())
	require.NotContains(t, s.Story(node), "Drained")
}

func TestABudgetHoldsAPowerCycleUnlessThePowerIsOffAlready(t *testing.T) {
	for name, off := range map[string]bool{"hung": false, "off": true} {
		t.Run(name, func(t *testing.T) {
			s := bareMetal(t, rebootsDead, true)
			s.work(node, true)
			if !off {
				s.hang()
				s.stays(node, api.DrainTimedOut, time.Hour)
				s.changed(node)
				return
			}
			s.Fleet.Switch(node, false)
			s.until("the pod moves", s.storeMoved)
			s.AwaitHealed(node)
			s.changed(node, "On")
		})
	}
}

func TestAMachineThatWasSwitchedOffIsSwitchedOnWhateverHappens(t *testing.T) {
	deleteRecord := func(s scene) { require.NoError(s.t, s.Cluster.DeletePlan(s.t.Context(), s.Record(node))) }
	for name, upset := range map[string]func(scene){
		"a crash":               func(s scene) { s.Stop(); s.Run(time.Hour); s.Redis.FlushAll(); s.Start() },
		"a pause":               func(s scene) { s.annotate(api.PausedAnnotation, "freeze") },
		"the policy is deleted": func(s scene) { s.Cluster.DeletePolicy(world.PolicyName) },
		"a dry run":             func(s scene) { s.Options.DryRun = true; s.Restart() },
		"a hold":                func(s scene) { s.request(node, api.Request{Verb: api.VerbHold}) },
		"the record is deleted": deleteRecord,
		"both":                  func(s scene) { s.Options.DryRun = true; s.Restart(); deleteRecord(s) },
		"the Node is deleted":   func(s scene) { s.Cluster.DeleteNode(node) },
		"the BMC is away": func(s scene) {
			s.Fleet.SetQuirks(node, simbmc.Quirks{Status: 503})
			s.until("a person is told", func() bool { return s.told(node, api.PowerUnconfirmed) == 1 })
			s.Fleet.SetQuirks(node, simbmc.Quirks{})
		},
	} {
		for moment, reached := range map[string]func(scene) bool{"off": scene.off, "fenced": scene.fenced} {
			t.Run(name+" when "+moment, func(t *testing.T) {
				s := bareMetal(t, rebootsDead, true)
				s.hang()
				s.until(moment, func() bool { return reached(s) })
				upset(s)
				s.until("the power is back", func() bool { return !s.off() })
				require.False(t, s.Node(node) != nil && s.fenced())
				s.Run(time.Hour)
				require.False(t, s.off(), s.Story(node))
				require.Nil(t, s.Status(node).Power)
			})
		}
	}
}

func TestAPassThatStallsAfterReadingThePowerPlacesNoTaint(t *testing.T) {
	s := bareMetal(t, rebootsDead, true)
	stalled := false
	s.Cluster.Intercept(func(request memcluster.Request) error {
		if off := s.Status(node).Power; !stalled && off != nil && off.Stage == api.Off && request.Verb == "patch" && request.Resource == "nodes" {
			stalled = true
			s.Cluster.DeletePod("default", s.Pods(node)[0].Name) // So no other pass has cause to fence.
			s.Stall(100 * time.Second)
		}
		return nil
	})
	s.hang()
	s.until("it heals", func() bool {
		require.False(t, s.fenced() && !s.off(), s.Story(node))
		return s.Healed(node)
	})
	require.True(t, stalled)
}

func TestABMCThatLies(t *testing.T) {
	t.Run("it takes the order, and the power stays on", func(t *testing.T) {
		s := bareMetal(t, rebootsDead, true)
		s.Fleet.SetQuirks(node, simbmc.Quirks{Deaf: true})
		s.hang()
		said := s.AwaitReason(node, api.RepairPlanFailed).Message
		require.Contains(t, said, "it is still on")
		require.Contains(t, said, "nodemend fence "+node)
		require.Zero(t, s.told(node, api.NodeFenced))

		s.Fleet.Mend(node)
		s.Run(time.Minute)
		s.grant(node, api.VerbRelease)
		s.Run(30 * time.Minute)
		require.Contains(t, s.Story(node), "the BMC may yet switch the machine off, so it stays out of service until")
		s.AwaitHealed(node)
	})
	t.Run("it says off, and the kubelet speaks", func(t *testing.T) {
		s := bareMetal(t, "rules: [{faults: [system], repair: {action: powercycle}}]", true)
		s.runPod("stuck", func(pod *corev1.Pod) { pod.Finalizers = []string{"example.com/hung"} })
		s.Fleet.SetQuirks(node, simbmc.Quirks{SaysOff: true})
		s.Fleet.Break(node, faults.Ready, machines.Reading(corev1.ConditionFalse, "PLEG"))
		s.until("a person is told", func() bool { return s.told(node, api.PowerUnconfirmed) > 0 })
		require.Zero(t, s.told(node, api.NodeFenced))
	})
}

func TestWhatOutlastsTheFenceIsToldAndThePowerComesBack(t *testing.T) {
	s := bareMetal(t, rebootsDead, true)
	s.runPod("stuck", func(pod *corev1.Pod) { pod.Finalizers = []string{"example.com/hung"} })
	s.hang()
	s.AwaitHealed(node)
	require.Equal(t, 1, s.told(node, api.FenceIncomplete))
	require.Contains(t, s.Story(node), "still has the pod default/stuck")
}

func TestOnECSAPowerCycleIsAForcedRebootWithNoTaint(t *testing.T) {
	s := enforce(t, 1, "rules: [{faults: [Ready], repair: {action: powercycle}}]")
	s.work(node, false)
	s.hang()
	s.AwaitHealed(node)
	s.changed(node, reboot)
	require.Zero(t, s.told(node, api.NodeFenced))
}

func TestWithNoProviderAPersonFences(t *testing.T) {
	s := bareMetal(t, everything, false)
	require.Contains(t, s.ask(node, s.word()).Message, "kubelet still speaks")
	stuck, old := s.Pods(node)[0].Name, s.word()
	s.hang()
	said := s.stays(node, api.ManualRepairNeeded, time.Hour).Message
	require.Contains(t, said, "stuck on it: default/"+stuck)
	require.Contains(t, said, "nodemend fence "+node)
	require.False(t, s.storeMoved() || s.fenced())
	require.Contains(t, s.ask(node, old).Message, "That word is old")

	s.Fleet.Switch(node, false)
	require.True(t, s.ask(node, s.word()).Accepted)
	require.True(t, s.RunUntil(s.storeMoved, time.Minute))
	require.NotContains(t, s.stays(node, api.ManualRepairNeeded, time.Hour).Message, "stuck")
	require.True(t, s.fenced())
	s.Fleet.Switch(node, true)
	s.AwaitHealed(node)
	require.False(t, s.fenced())
}

func TestAMachineThatAPersonHasFencedIsLeftOff(t *testing.T) {
	s := bareMetal(t, rebootsDead, true)
	s.Fleet.Switch(node, false)
	s.Run(time.Minute)
	require.True(t, s.ask(node, s.word()).Accepted)
	require.Empty(t, s.stays(node, api.SwitchedOff, 3*time.Hour).SlotPool)
	s.changed(node)
}

func TestSomeoneElsesTaintIsNeverLifted(t *testing.T) {
	s := bareMetal(t, rebootsDead, true)
	s.Cluster.EditNode(node, func(n *corev1.Node) { n.Spec.Taints = []corev1.Taint{marks.FenceTaint} })
	s.hang()
	s.AwaitHealed(node)
	require.True(t, s.fenced())
}

func TestNoCheckpointIsAskedOfAGangWithADeadNode(t *testing.T) {
	for _, drained := range []string{node, "gpu-2"} {
		t.Run(drained, func(t *testing.T) {
			s := bareMetal(t, "maxParallel: 2\nrules: [{faults: [gpu]}, {faults: [Ready], for: 10m}]", false)
			s.Fleet.Deploy(machines.Workload{
				Name: "llm", Replicas: 3, GPUs: 8, Stateful: true, Labels: pairs{"jobset.sigs.k8s.io/jobset-name": "llm"}, Annotations: pairs{api.CheckpointAnnotation: "10m"},
			})
			s.Run(time.Minute)
			s.hang()
			if s.Run(time.Minute); drained != node {
				s.Fleet.Break(drained, xid48)
			}
			s.AwaitReason(drained, api.ManualRepairNeeded)
			require.Zero(t, s.writes("pods"), s.Story(drained))
		})
	}
}

func TestABMCsFaultsStandUntilThatPartIsHealthy(t *testing.T) {
	for _, fault := range []string{"FanFailed", "PowerSupplyFailed", "MemoryModuleFailed"} {
		t.Run(fault, func(t *testing.T) {
			s := bareMetal(t, rebootsDead, true)
			s.Fleet.Break(node, fault, machines.OnDevice(2))
			require.Contains(t, s.AwaitReason(node, api.ManualRepairNeeded).Plan.Device.Address, " 2")
			s.Fleet.SetQuirks(node, simbmc.Quirks{Status: 500})
			s.Fleet.Mend(node)
			s.stays(node, api.ManualRepairNeeded, time.Hour)
			s.Fleet.SetQuirks(node, simbmc.Quirks{})
			s.Fleet.Switch(node, false)
			s.Run(20 * time.Minute)
			require.NotContains(t, s.Story(node), " 0:", "the fans of a machine that is off stand still")
			s.Fleet.Switch(node, true)
			s.AwaitHealed(node)
			s.changed(node)
		})
	}
}
