package scenario

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/triage"
	"github.com/nodemend/nodemend/sim/machines"
	"github.com/nodemend/nodemend/sim/memcluster"
	"github.com/nodemend/nodemend/sim/world"
)

type pairs = map[string]string

var llm = pairs{"jobset.sigs.k8s.io/jobset-name": "llm"}

// train runs one pod on a node, and returns it.
func (s scene) train(on string, labels, annotations pairs) *corev1.Pod {
	s.Fleet.Deploy(machines.Workload{Name: "train-" + on, Replicas: 1, Node: on, Labels: labels, Annotations: annotations})
	s.Run(2 * world.PodStart)
	return s.Pods(on)[0]
}

func (s scene) annotatePod(on, key, value string) {
	s.t.Helper()
	require.NoError(s.t, s.Cluster.PostPodAnnotations(s.t.Context(), s.Pods(on)[0], pairs{key: value}))
}

// untilEviction is how long the first eviction takes to come.
func (s scene) untilEviction() time.Duration {
	s.t.Helper()
	start := s.Now()
	require.True(s.t, s.RunUntil(func() bool { return s.evictions() > 0 }, world.Patience), s.Story(node))
	return s.Now().Sub(start)
}

// poll is the longest time between two passes of a drain.
const poll = 6 * time.Second

func TestAPodIsEvictedWhenItHasSavedItsWorkOrHadItsTime(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		policy      string
		annotations pairs
		want        time.Duration
	}{
		"it answers":               {"", pairs{api.CheckpointAnnotation: "5m", machines.SavesInAnnotation: "90s"}, 90 * time.Second},
		"it stays silent":          {"", pairs{api.CheckpointAnnotation: "5m"}, 5 * time.Minute},
		"it asks for too much":     {"", pairs{api.CheckpointAnnotation: "24h"}, 10 * time.Minute},
		"it writes days":           {"", pairs{api.CheckpointAnnotation: "0d2m"}, 2 * time.Minute},
		"the policy allows less":   {"maxCheckpoint: 1m\n", pairs{api.CheckpointAnnotation: "5m"}, time.Minute},
		"it can't be understood":   {"", pairs{api.CheckpointAnnotation: "a while\x1b[2J"}, 10 * time.Minute},
		"it forges a later date":   {"", pairs{api.CheckpointAnnotation: "2m", api.CheckpointDeadlineAnnotation: "2099-01-01T00:00:00Z"}, 2 * time.Minute},
		"it has an earlier answer": {"", pairs{api.CheckpointAnnotation: "2m", api.CheckpointDoneAnnotation: "true"}, 2 * time.Minute},
		"it asks for nothing":      {"", pairs{api.CheckpointAnnotation: "false"}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			s := enforce(t, 1, c.policy+everything)
			s.train(node, nil, c.annotations)
			s.Fleet.Break(node, xid48)
			require.InDelta(t, c.want, s.untilEviction(), float64(poll))
			s.AwaitHealed(node)
		})
	}
}

func TestAPodIsToldWhyAndByWhenAndMayAnswerByExiting(t *testing.T) {
	s := enforce(t, 1, everything)
	s.train(node, nil, pairs{api.CheckpointAnnotation: "5m", machines.RunsForAnnotation: "1m"})
	s.Fleet.Break(node, xid48)
	start := s.Now()
	s.AwaitReason(node, api.Checkpointing)
	told := s.Pods(node)[0].Annotations
	require.Equal(t, xid48+" on "+node, told[api.CheckpointReasonAnnotation])
	require.Equal(t, start.Add(5*time.Minute).Format(time.RFC3339), told[api.CheckpointDeadlineAnnotation])
	s.awaitStep(node, api.StepVerify)
	require.Less(t, s.Now().Sub(start), time.Minute+poll)
}

func TestAnAnnotationThatCannotBeReadIsNamedOnItsPod(t *testing.T) {
	s := enforce(t, 1, everything)
	pod := s.train(node, nil, pairs{api.CheckpointAnnotation: "5 minutes"})
	s.Fleet.Break(node, xid48)
	s.AwaitHealed(node)
	raised := s.Cluster.Events(pod.Name)
	require.Len(t, raised, 2, "the second is of its eviction")
	require.Equal(t, pod.UID, raised[0].InvolvedObject.UID)
	require.Contains(t, raised[0].Message, `nodemend.io/checkpoint is "5 minutes"`)
}

func TestADrainsTimeoutStartsAfterTheCheckpoint(t *testing.T) {
	s := enforce(t, 1, "rules: [{faults: [gpu], drain: {timeout: 2m, onTimeout: Hold}}]")
	s.Fleet.Deploy(machines.Workload{Name: "train", Replicas: 1, Node: node, MinAvailable: 1, Annotations: pairs{api.CheckpointAnnotation: "5m"}})
	s.Run(time.Minute)
	s.Fleet.Break(node, xid48)
	s.stays(node, api.Checkpointing, 5*time.Minute-poll)
	s.stays(node, api.DrainBlocked, 2*time.Minute-poll)
	s.AwaitReason(node, api.DrainTimedOut)
}

func TestPodsAreAskedAgainAfterAPause(t *testing.T) {
	s := enforce(t, 1, everything)
	s.train(node, nil, pairs{api.CheckpointAnnotation: "5m", machines.SavesInAnnotation: "1m"})
	s.Fleet.Break(node, xid48)
	s.AwaitReason(node, api.Checkpointing)
	s.annotate(api.PausedAnnotation, "a launch")
	s.stays(node, api.Paused, time.Hour)
	s.annotate(api.PausedAnnotation, "")
	require.InDelta(t, time.Minute, s.untilEviction(), float64(poll))
}

func TestChosenPodsMayFinishUpToALimit(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		waitFor string
		want    time.Duration
	}{
		"by namespace":         {"namespaces: [default]", time.Hour},
		"by label":             {"selector: {matchLabels: {kind: batch}}", time.Hour},
		"of another namespace": {"namespaces: [ml], selector: {matchLabels: {kind: batch}}", 0},
	} {
		t.Run(name, func(t *testing.T) {
			s := enforce(t, 1, "rules: [{faults: [gpu], drain: {waitFor: {timeout: 1h, "+c.waitFor+"}}}]")
			s.train(node, pairs{"kind": "batch"}, nil)
			s.Fleet.Break(node, xid48)
			require.InDelta(t, c.want, s.untilEviction(), float64(poll))
		})
	}
	t.Run("and one that does is never evicted", func(t *testing.T) {
		s := enforce(t, 1, "rules: [{faults: [gpu], drain: {waitFor: {timeout: 1h, namespaces: [default]}}}]")
		s.train(node, nil, pairs{machines.RunsForAnnotation: "20m"})
		s.Fleet.Break(node, xid48)
		s.stays(node, api.WaitingForPods, 19*time.Minute)
		s.AwaitHealed(node)
		require.Zero(t, s.evictions())
	})
}

func TestAProtectedPodPutsThePlanOffWithoutASlot(t *testing.T) {
	s := enforce(t, 2, everything)
	pod := s.train(node, nil, pairs{api.DoNotDisruptAnnotation: "true"})
	s.breakAll(xid48, names(2)...)
	status := s.stays(node, api.DoNotDisrupt, time.Hour)
	require.Contains(t, status.Message, pod.Name)
	require.Empty(t, status.Admissions)
	require.False(t, s.cordoned(node))
	require.True(t, s.Healed("gpu-2"))

	writes := s.writes("")
	s.Run(time.Hour)
	require.Equal(t, writes, s.writes(""))
	s.annotatePod(node, api.DoNotDisruptAnnotation, "")
	s.AwaitHealed(node)
}

func TestAPodThatIsProtectedInMidDrainIsNotRebootedUnder(t *testing.T) {
	s := enforce(t, 1, everything)
	s.work(node, true)
	s.Fleet.Break(node, xid48)
	s.AwaitReason(node, api.DrainBlocked)
	s.annotatePod(node, api.DoNotDisruptAnnotation, "true")
	s.stays(node, api.DoNotDisrupt, time.Hour)
	s.changed(node)
}

func TestAProtectedPodSuffersACommandButNotTheRebootAfterIt(t *testing.T) {
	s := enforce(t, 1, "rules: [{faults: [NTPProblem], drain: {skip: true}, repair: {allowReboot: true}}]")
	s.train(node, nil, pairs{api.DoNotDisruptAnnotation: "true"})
	s.Fleet.Break(node, "NTPProblem", machines.ByReboot)
	s.stays(node, api.DoNotDisrupt, time.Hour)
	s.changed(node, "RunCommand")
	s.annotatePod(node, api.DoNotDisruptAnnotation, "false")
	s.AwaitHealed(node)
	s.changed(node, "RunCommand", reboot)
}

func TestAPodThatIsProtectedWhileItsHyperNodeWaitsKeepsItOutOfTheSlots(t *testing.T) {
	s := hyperNodes(t, "maxParallel: 4\n"+afternoons+mayLoseData)
	s.train("gpu-3", nil, nil)
	s.Fleet.Break(node, hyperRepair)
	s.stays(node, api.OutsideWindow, time.Hour)
	s.annotatePod("gpu-3", api.DoNotDisruptAnnotation, "true")
	s.Run(3 * time.Hour)
	require.Equal(t, api.DoNotDisrupt, s.Status("gpu-3").Reason)
	require.Empty(t, s.Status(node).Admissions)
}

func TestAProtectedPodKeepsItsHyperNodeOutOfTheQueueWhileItsNodeWaitsForSomethingElse(t *testing.T) {
	s := hyperNodes(t, "maxParallel: 4\n"+afternoons+mayLoseData)
	s.train("gpu-3", nil, nil)
	s.label("gpu-3", triage.DriverUpgradeLabel, "drain-required")
	s.Fleet.Break(node, hyperRepair)
	s.stays(node, api.OutsideWindow, time.Hour)
	s.annotatePod("gpu-3", api.DoNotDisruptAnnotation, "true")
	s.Run(3 * time.Hour)
	require.Equal(t, api.DriverUpgrade, s.Status("gpu-3").Reason)
	require.Contains(t, s.Status(node).Message, "Waiting for the others to join the queue: gpu-3", s.Story(node))
}

func TestARequestForACheckpointThatIsRefusedIsSaid(t *testing.T) {
	s := enforce(t, 1, everything)
	s.train(node, nil, pairs{api.CheckpointAnnotation: "5m"})
	s.Cluster.Intercept(func(r memcluster.Request) error {
		if r.Verb == "patch" && r.Resource == "pods" {
			return apierrors.NewForbidden(corev1.Resource("pods"), node, errors.New("a webhook says no"))
		}
		return nil
	})
	s.Fleet.Break(node, xid48)
	require.Contains(t, s.stays(node, api.Checkpointing, time.Minute).Message, "a webhook says no")
	s.AwaitHealed(node)
}

func TestARuleCanOverruleAProtectedPod(t *testing.T) {
	s := enforce(t, 1, "rules: [{faults: [gpu], drain: {ignoreDoNotDisrupt: true}}]")
	s.train(node, nil, pairs{api.DoNotDisruptAnnotation: "true"})
	s.Fleet.Break(node, xid48)
	s.AwaitHealed(node)
}

func TestAProtectedPodOnOneChildKeepsItsHyperNodeOutOfTheSlots(t *testing.T) {
	s := hyperNodes(t, "maxParallel: 4\n"+mayLoseData)
	s.train("gpu-3", nil, pairs{api.DoNotDisruptAnnotation: "true"})
	s.Fleet.Break(node, hyperRepair)
	require.Empty(t, s.stays(node, api.HyperNodeWaiting, time.Hour).Admissions)
	s.annotatePod("gpu-3", api.DoNotDisruptAnnotation, "false")
	s.AwaitHealed(names(4)...)
}

func TestAWholeGangSavesItsWorkBeforeAnyOfItIsEvicted(t *testing.T) {
	s := enforce(t, 3, everything)
	s.train(node, llm, pairs{api.CheckpointAnnotation: "5m", machines.SavesInAnnotation: "30s"})
	s.train("gpu-2", llm, pairs{api.CheckpointAnnotation: "5m", machines.SavesInAnnotation: "2m"})
	s.train("gpu-3", nil, pairs{api.CheckpointAnnotation: "5m"})
	s.Fleet.Break(node, xid48)
	require.InDelta(t, 2*time.Minute, s.untilEviction(), float64(poll))
	s.AwaitHealed(node)
	require.Equal(t, 1, s.evictions())
	require.NotContains(t, s.Pods("gpu-3")[0].Annotations, api.CheckpointDeadlineAnnotation)
}

func TestTheFaultyNodesOfAGangGoTogetherAndAskOnce(t *testing.T) {
	s := enforce(t, 5, noFuse+"maxParallel: 2\n"+everything)
	gang := []string{"gpu-2", "gpu-5"}
	for _, name := range gang {
		s.train(name, llm, pairs{api.CheckpointAnnotation: "5m", machines.SavesInAnnotation: "1m"})
	}
	s.breakAll(xid48, names(5)...)
	require.Equal(t, 2, s.healAll(names(5)...))
	a, b := s.Status(gang[0]).Plan.Milestones, s.Status(gang[1]).Plan.Milestones
	require.WithinDuration(t, a.Admitted.Time, b.Admitted.Time, time.Second)
	require.Equal(t, 2, s.writes("pods"))
}

func TestAGangThatIsLargerThanTheLimitGoesInTurn(t *testing.T) {
	s := enforce(t, 3, noFuse+"maxParallel: 2\n"+everything)
	for _, name := range names(3) {
		s.train(name, llm, nil)
	}
	s.breakAll(xid48, names(3)...)
	require.Equal(t, 2, s.healAll(names(3)...))
	require.False(t, slices.ContainsFunc(names(3), s.cordoned))
}
