package scenario

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/marks"
	"github.com/nodemend/nodemend/shared/pass"
	"github.com/nodemend/nodemend/shared/provider/alibaba"
	"github.com/nodemend/nodemend/sim/machines"
	"github.com/nodemend/nodemend/sim/memcluster"
	"github.com/nodemend/nodemend/sim/simcloud"
	"github.com/nodemend/nodemend/sim/webhook"
	"github.com/nodemend/nodemend/sim/world"
)

// What the shortest policy does to healthy work.

// pages lists the reasons of the alerts that have asked for a person.
func (s scene) pages() (reasons []api.Reason) {
	for _, page := range s.Webhook.Pages() {
		reasons = append(reasons, page.Reason)
	}
	return reasons
}

// runPod runs one on the node, as edit leaves it.
func (s scene) runPod(name string, edit func(*corev1.Pod)) {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, OwnerReferences: []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "StatefulSet", Name: name, Controller: new(true)}}},
		Spec:       corev1.PodSpec{NodeName: node},
	}
	edit(pod)
	s.Cluster.AddPod(pod)
	s.Run(2 * world.PodStart)
}

func annotated(key, value string) func(*corev1.Pod) {
	return func(pod *corev1.Pod) { pod.Annotations = pairs{key: value} }
}

func TestAPodWhoseEvictionIsRefusedHoldsTheRebootAndPages(t *testing.T) {
	t.Parallel()
	for name, refuse := range map[string]func(scene){
		"by a budget": func(s scene) { s.work(node, true) },
		"by a webhook": func(s scene) {
			s.work(node, false)
			s.Cluster.Intercept(func(request memcluster.Request) error {
				if request.Resource == "pods/eviction" {
					return apierrors.NewForbidden(corev1.Resource("pods"), request.Name, errors.New("denied"))
				}
				return nil
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := enforce(t, 1, everything)
			refuse(s)
			s.Fleet.Break(node, xid48)
			s.stays(node, api.DrainTimedOut, time.Hour)
			s.changed(node)
			require.Equal(t, []api.Reason{api.DrainTimedOut}, s.pages())
		})
	}
}

func TestAPodThatCannotBeKilledHoldsTheRebootUntilTimeoutAndGraceHavePassed(t *testing.T) {
	t.Parallel()
	for grace, wait := range map[time.Duration]time.Duration{30 * time.Second: 5 * time.Minute, 20 * time.Minute: 20 * time.Minute} {
		t.Run(grace.String(), func(t *testing.T) {
			s := enforce(t, 1, everything)
			s.runPod("stuck", func(pod *corev1.Pod) {
				pod.Finalizers, pod.Spec.TerminationGracePeriodSeconds = []string{"example.com/hung"}, new(int64(grace/time.Second))
				pod.Annotations = pairs{machines.StopAnnotation: "1h"}
			})
			s.Fleet.Break(node, xid48)
			s.AwaitHealed(node)
			plan := s.Status(node).Plan
			require.InDelta(t, wait, plan.Calls[0].At.Sub(plan.Drain.StartedAt.Time), float64(5*time.Second))
			require.Contains(t, s.Story(node), "only a boot or a fence will remove: default/stuck")
			require.NotContains(t, s.Story(node), "Drained")
		})
	}
}

func TestAMassFailureOpensTheFuseAndPagesOnce(t *testing.T) {
	s := empty(t, world.Options{})
	for _, name := range names(50) {
		s.Fleet.Add(machines.Spec{Name: name, GPUs: 8, Pool: "a100"})
	}
	s.policy(everything)
	s.breakAll(xid48, names(25)...)
	s.stays(node, api.FuseOpen, 10*time.Minute)
	s.Restart()
	s.breakAll(xid48, names(30)[25:]...)
	s.stays(node, api.FuseOpen, time.Hour)
	require.Zero(t, s.nodeWrites())
	require.Equal(t, []api.Reason{api.FuseOpen}, s.pages())
	page := s.Webhook.Pages()[0]
	require.Equal(t, []string{"", "test/a100", "critical"}, []string{page.Node, page.Pool, page.Severity})
	require.Contains(t, page.Message, "Of 50 nodes, 25 are faulty and 10 may be")
	require.Equal(t, "nodemend dismiss -l node.alibabacloud.com/nodepool-id=a100 --fault "+xid48, page.Commands[1].Line)

	for _, name := range names(30)[1:] {
		s.dismiss(name, xid48)
	}
	s.AwaitHealed(node)
	told := len(s.Webhook.Alerts(""))
	s.Run(time.Hour)
	require.False(t, slices.ContainsFunc(s.Webhook.Alerts("")[told:], func(a webhook.Alert) bool { return a.NeedsPerson }), "a fuse that has closed reminds nobody")
}

func TestTheFuseIsAFifthOfThePoolButNeverUnderItsSlotsOrTwo(t *testing.T) {
	t.Parallel()
	for spec, want := range map[string]int{"": 2, "maxParallel: 5\n": 5, "fuse: 10%\n": 1, noFuse: 0} {
		t.Run(spec, func(t *testing.T) {
			require.Equal(t, want, enforce(t, 12, spec+everything).Policy(world.PolicyName).Status.Pools[0].FuseLimit)
		})
	}
}

func TestAFuseThatHoldsNothingUpPagesNobody(t *testing.T) {
	s := enforce(t, 4, everything)
	s.ApplyPolicy("mode: Observe\n" + everything)
	s.breakAll(xid48, names(4)...)
	s.Run(time.Hour)
	require.Empty(t, s.pages())
}

func TestAControlPlaneNodeIsOnlyRecordedUnlessThePolicyIncludesIt(t *testing.T) {
	t.Parallel()
	for _, role := range []string{"control-plane", "master"} {
		t.Run(role, func(t *testing.T) {
			s := enforce(t, 1, everything)
			s.label(node, "node-role.kubernetes.io/"+role, "")
			s.Fleet.Break(node, "KernelDeadlock")
			s.stays(node, api.ControlPlane, time.Hour)
			require.True(t, s.Webhook.Told(node, api.ControlPlane))
			require.False(t, s.ask(node, api.Request{Verb: api.VerbRepair, Action: api.ActionReboot}).Accepted)
			require.False(t, s.cordoned(node))
			s.policy("includeControlPlane: true\n" + everything)
			s.AwaitHealed(node)
		})
	}
}

var fragile = map[string]func(*corev1.Pod){
	"no controller": func(pod *corev1.Pod) { pod.OwnerReferences = nil },
	"Karpenter":     annotated("karpenter.sh/do-not-disrupt", "true"),
	"autoscaler":    annotated("cluster-autoscaler.kubernetes.io/safe-to-evict", "false"),
}

func TestAFragilePodPutsOffWorkThatCanWaitUntilItsDatePresses(t *testing.T) {
	t.Parallel()
	for name, edit := range fragile {
		t.Run(name, func(t *testing.T) {
			s := slow(t, 1, everything)
			s.runPod("fragile", edit)
			date := s.Now().Add(day)
			s.Fleet.Break(node, maintenance, machines.StartsIn(day))
			require.Contains(t, s.stays(node, api.AwaitingMoment, 20*time.Hour).Message, "default/fragile")
			require.False(t, s.cordoned(node))
			s.AwaitHealed(node)
			s.changed(node, reboot)
			require.True(t, s.Now().Before(date))
			require.Empty(t, s.pages())
		})
		t.Run(name+", and the node breaks", func(t *testing.T) {
			s := enforce(t, 1, everything)
			s.runPod("fragile", edit)
			s.ask(node, api.Request{Verb: api.VerbRepair, Action: api.ActionReboot})
			s.stays(node, api.DoNotDisrupt, time.Hour)
			s.Fleet.Break(node, xid48)
			s.AwaitHealed(node)
		})
	}
}

func TestAFragilePodGoesIfItOrTheRuleSaysSo(t *testing.T) {
	t.Parallel()
	for drain, says := range map[string]pairs{"{evictFragile: true}": nil, "{}": {api.DoNotDisruptAnnotation: "false"}} {
		t.Run(drain, func(t *testing.T) {
			s := enforce(t, 1, "rules: [{faults: [node], drain: "+drain+"}]")
			s.runPod("bare", func(pod *corev1.Pod) { pod.OwnerReferences, pod.Annotations = nil, says })
			s.Fleet.Break(node, maintenance)
			s.AwaitHealed(node)
			require.Zero(t, s.told(node, api.DoNotDisrupt))
		})
	}
}

func TestAPodWhoseProtectionCannotBeReadIsProtectedAndTold(t *testing.T) {
	t.Parallel()
	for _, value := range []string{"on", "2h", "ture"} {
		t.Run(value, func(t *testing.T) {
			s := enforce(t, 1, everything)
			s.runPod("guarded", annotated(api.DoNotDisruptAnnotation, value))
			s.Fleet.Break(node, xid48)
			s.stays(node, api.DoNotDisrupt, 3*time.Hour)
			require.Contains(t, s.Cluster.Events("guarded")[0].Message, `is "`+value+`", which is taken for "true"`)
		})
	}
}

func TestEveryEvictedPodIsToldOfTheNodeAndTheFault(t *testing.T) {
	s := enforce(t, 1, everything)
	s.Fleet.Deploy(machines.Workload{Name: "web", Replicas: 20, Node: node})
	s.Run(time.Minute)
	running := s.Pods(node)
	require.Len(t, running, 20)
	s.Fleet.Break(node, xid48)
	s.AwaitHealed(node)
	for _, pod := range running {
		raised := s.Cluster.Events(pod.Name)
		require.Len(t, raised, 1)
		require.EqualValues(t, pass.EvictedForRepair, raised[0].Reason)
		require.Contains(t, raised[0].Message, "node gpu-1 for "+xid48)
	}
}

func TestKarpenterIsToldToKeepANodeInRepair(t *testing.T) {
	s := enforce(t, 2, "maxParallel: 2\n"+everything)
	s.Cluster.EditNode("gpu-2", func(n *corev1.Node) { n.Annotations[marks.KarpenterKeep] = "true" })
	s.breakAll(xid48, node, "gpu-2")
	s.awaitStep(node, api.StepVerify)
	require.Equal(t, "true", s.marks(node)[marks.KarpenterKeep])
	s.healAll(node, "gpu-2")
	require.Empty(t, s.marks(node))
	require.Equal(t, map[string]string{marks.KarpenterKeep: "true"}, s.marks("gpu-2"), "its owner's own stays")
}

func TestASlowRestartIsNoFailureAndBringsNoReboot(t *testing.T) {
	t.Parallel()
	for timeout, takes := range map[string]time.Duration{"": 3 * time.Minute, ", timeout: 20m": 15 * time.Minute} {
		t.Run(takes.String(), func(t *testing.T) {
			s := empty(t, world.Options{Cloud: func(o *simcloud.Options) { o.CommandTime = takes }})
			s.add(alibaba.ECS, 1)
			s.policy("rules: [{faults: [system], repair: {allowReboot: true" + timeout + "}}]")
			s.Fleet.Break(node, "RuntimeOffline", machines.ByPerson)
			s.Await(node, "call", func(status api.RepairPlanStatus) bool { return status.Plan != nil && status.Plan.Sent() })
			s.Run(takes + time.Minute)
			s.Fleet.Mend(node)
			s.AwaitHealed(node)
			s.changed(node, "RunCommand")
		})
	}
}

func TestWhatACommandPrintedStaysInTheRepairPlan(t *testing.T) {
	const secret = "password=hunter2"
	s := enforce(t, 1, "rules: [{faults: [system], repair: {command: 'login "+secret+"'}}]")
	s.Cloud.SetGuest(s.Fleet.ID(node), simcloud.Guest{Run: func(string) (int, string) { return 1, secret }})
	s.Fleet.Break(node, "RuntimeOffline")
	require.Equal(t, secret, s.stays(node, api.RepairPlanFailed, time.Hour).Plan.LastCall().Output)
	var told strings.Builder
	for _, raised := range s.Cluster.Events(node) {
		told.WriteString(raised.Message)
	}
	for _, alert := range s.Webhook.Alerts("") {
		told.WriteString(alert.Message + alert.Text)
	}
	require.Contains(t, told.String(), "the command failed")
	require.NotContains(t, told.String(), "hunter2")
}

func TestAnEditTakesBackNoTimeThatPodsWerePromised(t *testing.T) {
	t.Parallel()
	waitFor := func(namespace, timeout string) string {
		return "rules: [{faults: [gpu], drain: {waitFor: {namespaces: [" + namespace + "], timeout: " + timeout + "}}}]"
	}
	for name, c := range map[string]struct {
		before, after string
		reason        api.Reason
	}{
		"a shorter waitFor":  {waitFor("default", "1h"), waitFor("default", "1m"), api.WaitingForPods},
		"for other pods":     {waitFor("default", "1h"), waitFor("other", "2h"), api.WaitingForPods},
		"a lower checkpoint": {"maxCheckpoint: 1h\n" + everything, "maxCheckpoint: 1m\n" + everything, api.Checkpointing},
	} {
		t.Run(name, func(t *testing.T) {
			s := enforce(t, 1, c.before)
			s.runPod("train", func(pod *corev1.Pod) {
				if c.reason == api.Checkpointing {
					pod.Annotations = pairs{api.CheckpointAnnotation: "1h"}
				}
			})
			s.Fleet.Break(node, xid48)
			s.AwaitReason(node, c.reason)
			s.policy(c.after)
			s.stays(node, c.reason, 55*time.Minute)
			s.AwaitHealed(node)
		})
	}
}

func TestAPodThatUsesALongGracePeriodPagesNobodyForAnHour(t *testing.T) {
	s := enforce(t, 2, everything)
	s.Fleet.Deploy(machines.Workload{Name: "quick", Replicas: 1, Node: node, Grace: 10 * time.Minute, StopsIn: 6 * time.Minute})
	s.Fleet.Deploy(machines.Workload{Name: "slow", Replicas: 1, Node: "gpu-2", Grace: 3 * time.Hour, StopsIn: 2 * time.Hour})
	s.Run(time.Minute)
	s.breakAll(xid48, node, "gpu-2")
	s.AwaitHealed(node)
	s.stays("gpu-2", api.Draining, 55*time.Minute)
	require.Empty(t, s.pages())
	s.AwaitHealed("gpu-2")
	require.Equal(t, 1, s.told("gpu-2", api.WaitOverdue))
}

func TestABlipOnMuchOfAPoolPagesNobody(t *testing.T) {
	s := enforce(t, 12, everything)
	s.breakAll("RuntimeOffline", names(3)...)
	s.Run(5 * time.Second)
	require.Equal(t, api.FuseTripped, s.pool().Fuse)
	for _, name := range names(3) {
		s.Fleet.Mend(name)
	}
	s.Run(15 * time.Minute)
	require.Empty(t, s.pages())
}

func TestACommandThatDoesNotHelpPagesWithinTwentyMinutes(t *testing.T) {
	s := enforce(t, 10, everything)
	s.Fleet.Break(node, "RuntimeOffline", machines.ByPerson)
	s.Run(20 * time.Minute)
	require.Equal(t, []api.Reason{api.RepairPlanFailed}, s.pages())
}

func TestAFaultThatStopsWorkDoesNotWaitBehindACommandThatDidNotHelp(t *testing.T) {
	t.Parallel()
	for fault, reason := range map[string]api.Reason{xid79: api.ManualRepairNeeded, "RuntimeOffline": api.Verifying} {
		for _, after := range []time.Duration{time.Minute, time.Hour} {
			t.Run(fault+" after "+after.String(), func(t *testing.T) {
				s := enforce(t, 4, "rules: [{faults: [NTPProblem], cordon: {skip: true}, drain: {skip: true}}, {faults: [gpu, system]}]")
				s.Fleet.Break(node, "NTPProblem", machines.ByPerson)
				s.awaitStep(node, api.StepVerify)
				s.Run(after)
				s.Fleet.Break(node, fault)
				require.True(t, s.RunUntil(func() bool { return s.Status(node).Fault == fault && s.Status(node).Reason == reason }, 3*time.Minute), s.Story(node))
				require.True(t, s.cordoned(node))
			})
		}
	}
}
