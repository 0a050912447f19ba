package scenario

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/core/marks"
	"github.com/nodemend/nodemend/shared/core/triage"
	"github.com/nodemend/nodemend/sim/machines"
	"github.com/nodemend/nodemend/sim/world"
)

const everyFamily = "rules: [{faults: [gpu, node, system, network, hardware]}]"

// guarded starts a world of three ECS nodes with agents.
func guarded(t *testing.T, spec string, alsoDetector bool) scene {
	s := empty(t, world.Options{})
	for _, name := range names(3) {
		s.Fleet.Add(machines.Spec{Name: name, GPUs: 8, Ports: 2, Agent: true, AlsoDetector: alsoDetector})
	}
	s.policy(spec)
	return s
}

func (s scene) xids(codes ...int) {
	for _, code := range codes {
		s.Fleet.Log(node, fmt.Sprintf("NVRM: Xid (PCI:0000:1b:00): %d, GPU recovery action changed from 0x0 (None) to 0x1 (GPU Reset Required)", code))
	}
}

func (s scene) active() (all []string) {
	for _, f := range s.Status(node).Faults {
		if f.State != api.Ended {
			all = append(all, f.Name)
		}
	}
	return all
}

func TestFiveXidsOfOneGPUAreOneStoryWithOneRepair(t *testing.T) {
	for _, detector := range []string{"none", "first", "later"} {
		t.Run(detector, func(t *testing.T) {
			s := guarded(t, everything, false)
			s.work(node, false)
			if detector == "first" {
				s.condition(node, xid48, corev1.ConditionTrue, s.Now(), s.Now())
				s.Run(0)
			}
			s.xids(31, 48, 119, 154, 95)
			if s.Run(time.Second); detector == "later" {
				s.condition(node, xid48, corev1.ConditionFalse, s.Now(), s.Now())
				s.condition(node, "NvidiaXID119Error", corev1.ConditionTrue, s.Now(), s.Now())
			}
			s.ends(node, api.Succeeded)
			s.Run(time.Hour)
			s.changed(node, reboot)
			status := s.Status(node)
			require.Len(t, status.History, 1, s.Story(node))
			require.Equal(t, s.Fleet.GPUSerial(node, 3), status.History[0].Device.Serial)
			require.Equal(t, 1, s.told(node, api.GPUFaultDetected), s.Story(node))
			require.Zero(t, s.told(node, api.AlertOnly), s.Story(node))
			require.Empty(t, s.active())
		})
	}
}

func TestTheHeaviestXidOfAGPUDecides(t *testing.T) {
	s := guarded(t, everything, false)
	s.xids(48, 64, 154)
	require.Equal(t, "NvidiaXID64Error", s.stays(node, api.ManualRepairNeeded, time.Hour).Fault)
	require.Equal(t, 1, s.told(node, api.GPUFaultDetected))
	require.Contains(t, s.Story(node), "With it came NvidiaXID48Error")
	s.Fleet.Reboot(node)
	s.ends(node, api.Succeeded)
	s.changed(node)
}

func TestOneJobMendsAllThatOneGPULogged(t *testing.T) {
	s := guarded(t, "quietPeriod: 0s\nrules: [{faults: [gpu], repair: {action: job, job: default/mend, keepsBoot: true}}]", false)
	require.NoError(t, s.Cluster.ApplyJobTemplate(t.Context(), machines.JobTemplate("mend", machines.Resets, time.Minute)))
	s.xids(48, 119, 154)
	s.Run(2 * time.Hour)
	require.Len(t, s.Status(node).History, 1, s.Story(node))
	require.False(t, s.cordoned(node))
}

func TestANodeWaitsForItsAgentToSpeakInTheNewBoot(t *testing.T) {
	s := guarded(t, everything, false)
	s.Fleet.Break(node, xid48, machines.ByPerson)
	s.awaitStep(node, api.StepVerify)
	s.Fleet.StopAgent(node)
	require.Contains(t, s.stays(node, api.Verifying, time.Hour).Message, "hasn't said in this boot")
	require.True(t, faults.AgentSilent(s.Node(node), s.Now()))
	require.False(t, faults.AgentSilent(s.Node("gpu-2"), s.Now()))
	s.Fleet.StartAgent(node)
	s.AwaitReason(node, api.FaultRecurred)
	s.changed(node, reboot)
}

func TestAFaultIsUnclearOnceOnlyTheAgentHasToldOfANewBoot(t *testing.T) {
	s := guarded(t, everything, false)
	s.work(node, false)
	s.annotate(api.PausedAnnotation, "not yet")
	s.xids(48)
	s.AwaitReason(node, api.Paused)
	s.Fleet.StopAgent(node)
	s.Cluster.EditNode(node, func(n *corev1.Node) {
		marks.SetCheckup(n, api.Checkup{BootID: "the next", At: metav1.NewTime(s.Now())})
	})
	s.annotate(api.PausedAnnotation, "")
	s.stays(node, api.ReadingUnclear, 5*time.Minute)
	require.Zero(t, s.evictions())
}

func TestAnAgentThatHasLostItsMemoryEndsNoFault(t *testing.T) {
	s := guarded(t, everyFamily, false)
	s.Fleet.Break(node, "RDMAPortDown")
	s.AwaitReason(node, api.ManualRepairNeeded)
	s.Fleet.StopAgent(node)
	s.Cluster.EditNode(node, func(n *corev1.Node) { delete(n.Annotations, api.CheckupAnnotation) })
	s.stays(node, api.ManualRepairNeeded, time.Hour)
	s.Fleet.StartAgent(node)
	s.stays(node, api.ManualRepairNeeded, time.Hour)
}

func TestAResetOfTheGPUEndsItsFaultThoughADetectorStillShowsIt(t *testing.T) {
	s := guarded(t, "rules: [{faults: [gpu], repair: {approval: true}}]", false)
	s.condition(node, xid48, corev1.ConditionTrue, s.Now(), s.Now())
	s.xids(48)
	s.AwaitReason(node, api.ApprovalRequired)
	s.Fleet.Log(node, "nodemend: GPU 0000:1b:00.0 was reset")
	s.stays(node, api.RepairPlanCompleted, 26*time.Hour)
	require.False(t, s.cordoned(node))
	s.changed(node)
}

func TestADismissedFaultReturnsOnlyWhenItIsLoggedAgain(t *testing.T) {
	s := guarded(t, "rules: [{faults: [gpu], repair: {approval: true}}]", false)
	s.xids(48)
	s.AwaitReason(node, api.ApprovalRequired)
	s.dismiss(node, xid48)
	s.Fleet.StartAgent(node)
	s.stays(node, api.RepairPlanCompleted, 26*time.Hour)
	require.Equal(t, corev1.ConditionFalse, faults.Condition(s.Node(node), xid48).Status)
	require.NotContains(t, s.marks(node), api.DismissedAnnotation)
	s.xids(48)
	s.AwaitReason(node, api.ApprovalRequired)
}

func TestAnOldLineOnAnExistingFleetStartsNothing(t *testing.T) {
	s := guarded(t, everything, false)
	s.Fleet.StopAgent(node)
	s.xids(119)
	s.Run(30 * time.Hour)
	s.Fleet.StartAgent(node)
	require.Contains(t, s.stays(node, api.ReadingUnclear, 3*time.Hour).Message, "over a day before")
	require.Equal(t, 1, s.told(node, api.ReadingUnclear))
	s.xids(119)
	s.ends(node, api.Succeeded)
}

func TestALinkThatStaysUpReturnsItsNode(t *testing.T) {
	for _, fault := range []string{"RDMAPortDown", "RDMAPortFlapping"} {
		t.Run(fault, func(t *testing.T) {
			s := guarded(t, everyFamily, false)
			s.Fleet.Break(node, fault, machines.OnDevice(1))
			require.Equal(t, "nic 0000:99:00.0", s.stays(node, api.ManualRepairNeeded, time.Hour).Plan.Device.String())
			s.Fleet.Mend(node)
			s.stays(node, api.ManualRepairNeeded, 4*time.Minute)
			s.AwaitReason(node, api.RepairPlanCompleted)
			require.False(t, s.cordoned(node))
			s.changed(node)
		})
	}
}

func TestANarrowedLinkIsWorkThatCanWait(t *testing.T) {
	s := guarded(t, everything, false)
	s.Cluster.AddPod(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "bare"}, Spec: corev1.PodSpec{NodeName: node}})
	s.Fleet.Break(node, "NvidiaPCIeLinkNarrowed")
	s.stays(node, api.DoNotDisrupt, time.Hour)
	s.Fleet.Break("gpu-2", "NvidiaPCIeLinkNarrowed")
	s.AwaitHealed("gpu-2")
	s.changed("gpu-2", reboot)
}

func TestRebaselineReachesTheAgentAlsoInObserve(t *testing.T) {
	for _, mode := range []string{"Enforce", "Observe"} {
		t.Run(mode, func(t *testing.T) {
			s := guarded(t, everyFamily, false)
			s.ApplyPolicy("mode: " + mode + "\n" + everyFamily)
			s.Fleet.Break(node, "RDMAPortVanished")
			s.Run(time.Hour)
			require.Equal(t, []string{"RDMAPortVanished"}, s.active())
			s.grant(node, api.VerbRebaseline)
			s.Run(time.Hour)
			require.Empty(t, s.active())
			require.False(t, s.cordoned(node))
		})
	}
}

func TestANodeCannotFillItsRecordOrSpeakForOthersFaults(t *testing.T) {
	s := enforce(t, 2, "rules: [{faults: [node, system]}]")
	for round := range 5 {
		checkup := api.Checkup{BootID: s.Node(node).Status.NodeInfo.BootID, At: metav1.NewTime(s.Now())}
		for _, name := range []string{"Ready", "SystemMaintenance.Redeploy", "RepairRequested", "$(reboot)"} {
			checkup.Findings = append(checkup.Findings, api.Finding{Name: name, State: api.Standing})
		}
		for i := range 200 {
			device := &api.Device{UUID: fmt.Sprint("GPU-", round, "-", i), Serial: "\x1b[2J"}
			checkup.Findings = append(checkup.Findings, api.Finding{Name: xid48, State: api.Standing, Device: device, Evidence: "\x1b[2Ja\nb"})
		}
		s.Cluster.EditNode(node, func(n *corev1.Node) { marks.SetCheckup(n, checkup) })
		s.Run(time.Minute)
	}
	require.Equal(t, []string{xid48}, slices.Compact(s.active()))
	require.Len(t, s.active(), 100)
	first := s.Status(node).Faults[0]
	require.Equal(t, []string{"a b", ""}, []string{first.Message, first.Device.Serial})
}

func TestAGPUThatStaysUnallocatableIsAFaultWithNoAgent(t *testing.T) {
	s := enforce(t, 2, everything)
	s.Fleet.SpoilGPU(node, machines.ByReboot)
	s.stays(node, api.BelowThreshold, 9*time.Minute)
	require.Equal(t, faults.GPUUnavailable, s.ends(node, api.Succeeded).Fault)
	s.Run(time.Hour)
	s.changed(node, reboot)
}

func TestUnallocatableGPUsThatAreNoFault(t *testing.T) {
	for name, explain := range map[string]func(scene){
		"a driver upgrade":     func(s scene) { s.label(node, triage.DriverUpgradeLabel, "pod-restart-required") },
		"a change of MIG":      func(s scene) { s.label(node, "nvidia.com/mig.config.state", "pending") },
		"someone's own cordon": func(s scene) { s.setCordon(node, true) },
		"a person's word":      func(s scene) { s.grant(node, api.VerbRebaseline) },
		"a dismissal":          func(s scene) { s.dismiss(node, faults.GPUUnavailable) },
	} {
		t.Run(name, func(t *testing.T) {
			s := enforce(t, 2, everything)
			s.Fleet.SpoilGPU(node, machines.ByPerson)
			s.Run(time.Minute)
			explain(s)
			s.Run(26 * time.Hour)
			require.Nil(t, s.Status(node).Plan, s.Story(node))
		})
	}
}

func TestARolloutOfTheDevicePluginOpensNoFuse(t *testing.T) {
	s := enforce(t, 6, everything)
	for _, name := range names(5) {
		s.Fleet.SpoilGPU(name, machines.ByPerson)
	}
	s.Run(time.Minute)
	s.Fleet.Break("gpu-6", xid48)
	s.Run(time.Minute)
	s.changed("gpu-6", reboot)
}

func TestABareDropInCapacityOnlyAlerts(t *testing.T) {
	s := enforce(t, 2, everything)
	s.Fleet.LoseGPU(node, machines.ByPerson)
	require.Equal(t, faults.GPUCapacityDropped, s.stays(node, api.AlertOnly, 3*time.Hour).Fault)
	require.False(t, s.cordoned(node))
}

func TestAJobThatHelpsNothingThatTheAgentSeesReturnsNoNode(t *testing.T) {
	s := guarded(t, "rules: [{faults: [gpu], repair: {action: job, job: default/mend, keepsBoot: true}, verify: {timeout: 10m}}]", false)
	require.NoError(t, s.Cluster.ApplyJobTemplate(t.Context(), machines.JobTemplate("mend", machines.Resets, time.Minute)))
	s.Fleet.Break(node, "NvidiaRemappingRowsRequireReset", machines.ByPerson)
	s.AwaitReason(node, api.RepairPlanFailed)
	s.Fleet.Break("gpu-2", "NvidiaRemappingRowsRequireReset")
	s.grant(node, api.VerbHold)
	s.AwaitHealed("gpu-2")
	require.True(t, s.cordoned(node))
}

func TestANodeThatComesBackWithoutALinkTakesNoWork(t *testing.T) {
	s := guarded(t, everyFamily, false)
	s.Fleet.Break(node, xid48)
	s.awaitStep(node, api.StepVerify)
	s.Fleet.Break(node, "RDMAPortDown")
	require.False(t, s.RunUntil(func() bool { return !s.cordoned(node) }, time.Hour), s.Story(node))
	require.Equal(t, api.ManualRepairNeeded, s.Status(node).Reason, s.Story(node))
}

func TestAJobsWordDoesNotOverruleADetectorBesideTheAgent(t *testing.T) {
	s := guarded(t, "maxParallel: 2\nrules: [{faults: [gpu], repair: {action: job, job: default/mend, keepsBoot: true}, verify: {timeout: 10m}}]", true)
	require.NoError(t, s.Cluster.ApplyJobTemplate(t.Context(), machines.JobTemplate("mend", machines.Resets, time.Minute)))
	s.Fleet.Break(node, xid48, machines.ByPerson)
	s.Fleet.Break("gpu-2", xid48)
	s.AwaitHealed("gpu-2")
	s.AwaitReason(node, api.RepairPlanFailed)
}

func TestAShortageEndsWhenEveryGPUIsOfferedThoughTheNodeIsNotReady(t *testing.T) {
	s := enforce(t, 2, "rules: [{faults: [gpu], cordon: {approval: true}}]")
	s.Fleet.SpoilGPU(node, machines.ByPerson)
	s.AwaitReason(node, api.ApprovalRequired)
	s.Fleet.Mend(node)
	s.Fleet.Break(node, faults.Ready, machines.Reading("False", "KubeletNotReady"))
	s.Run(time.Second)
	require.False(t, faults.IsReady(s.Node(node)))
	require.NotContains(t, s.active(), faults.GPUUnavailable)
}
