package scenario

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/provider/alibaba"
	"github.com/nodemend/nodemend/sim/machines"
	"github.com/nodemend/nodemend/sim/world"
)

const (
	approve     = "ApproveOperation"
	hyperRepair = faults.HyperNodePrefix + faults.LingjunRepair
	mayLoseData = "rules: [{faults: [gpu, node], drain: {onTimeout: Hold}, repair: {allowDataLoss: true}}]"
)

func lingjun(t *testing.T, spec string) scene {
	t.Helper()
	s := empty(t, world.Options{})
	s.add(alibaba.Lingjun, 1)
	s.policy(spec)
	return s
}

// hyperNodes makes hn-1 of gpu-1 to gpu-4, and hn-2 of gpu-5 to gpu-8.
func hyperNodes(t *testing.T, spec string) scene {
	t.Helper()
	s := empty(t, world.Options{})
	var members []machines.Spec
	for _, name := range names(8) {
		members = append(members, machines.Spec{Name: name, GPUs: 8})
	}
	s.Fleet.AddHyperNode("hn-1", members[:4]...)
	s.Fleet.AddHyperNode("hn-2", members[4:]...)
	s.policy(spec)
	return s
}

func TestNothingRebootsALingjunNodeAheadOfItsHardwareRepair(t *testing.T) {
	s := lingjun(t, "rules: [{faults: [gpu]}]")
	s.Fleet.Break(node, faults.LingjunRepair)
	s.Fleet.Break(node, xid48)
	require.Contains(t, s.stays(node, api.RepairPlanFailed, time.Hour).Message, "faults: [Node.HardwareFault.HOST]")
	s.changed(node)
	s.policy(mayLoseData)
	s.AwaitHealed(node)
	s.changed(node, approve)
	require.Equal(t, 1, s.told(node, api.LingjunOperationApproved))
	require.Positive(t, s.told(node, api.LingjunEventDetected))
}

func TestANodeThatRejoinsAfterItsHardwareRepairIsVerifiedFirst(t *testing.T) {
	s := lingjun(t, mayLoseData)
	s.Fleet.Break(node, faults.LingjunRepair)
	s.awaitStep(node, api.StepVerify)
	s.Fleet.Leave(node)
	s.stays(node, api.NodeAbsent, time.Hour)
	s.Fleet.Rejoin(node)
	s.Run(time.Second)
	require.True(t, s.cordoned(node))
	s.AwaitHealed(node)
	require.Len(t, s.Status(node).History, 1)
}

func TestAProposalThatIsWithdrawnIsNoRepair(t *testing.T) {
	s := lingjun(t, everything)
	s.Fleet.Break(node, faults.LingjunRepair)
	s.AwaitReason(node, api.ApprovalRequired)
	s.Cloud.Withdraw(s.Fleet.ID(node))
	s.ends(node, api.Canceled)
	s.changed(node)
	require.False(t, s.cordoned(node))
}

func TestTwoHyperNodesHealOneAfterTheOtherWithOneApprovalEach(t *testing.T) {
	s := hyperNodes(t, "maxParallel: 6\nfuse: 2\n"+mayLoseData)
	s.work("gpu-3", true)
	s.Fleet.Break(node, hyperRepair)
	s.Fleet.Break("gpu-5", hyperRepair)
	s.Run(time.Hour)
	require.Contains(t, s.stays(node, api.HyperNodeWaiting, time.Hour).Message, "gpu-3")
	require.Empty(t, s.Cloud.Changes("hn-1"))
	s.Restart()
	s.unprotect("gpu-3")
	require.Equal(t, 4, s.healAll(names(8)...))
	require.Equal(t, []string{approve}, s.Cloud.Changes("hn-1"))
	require.Equal(t, []string{approve}, s.Cloud.Changes("hn-2"))
	require.Positive(t, s.told("gpu-8", api.HyperNodeEventDetected))
}

func TestAHyperNodeThatCannotBeRepairedWholeIsNotDrained(t *testing.T) {
	s := hyperNodes(t, "maxParallel: 2\n"+mayLoseData)
	s.label("gpu-8", api.IgnoreLabel, "true")
	s.Fleet.Break(node, hyperRepair)
	s.Fleet.Break("gpu-5", hyperRepair)
	require.Contains(t, s.stays(node, api.HyperNodeUnfit, time.Hour).Message, "hyperNodeMayExceed")
	require.False(t, slices.ContainsFunc(names(8), s.cordoned))
	s.policy("maxParallel: 2\nhyperNodeMayExceed: true\n" + mayLoseData)
	s.AwaitHealed(names(4)...)
	require.Contains(t, s.stays("gpu-5", api.HyperNodeUnfit, time.Hour).Message, "outside the cluster or the policy")
	require.False(t, slices.ContainsFunc(names(8), s.cordoned))
}

func TestAChildThatDropsOutFreesItsSiblingsAndStopsTheRepair(t *testing.T) {
	t.Parallel()
	for role, child := range map[string]string{"the leader": node, "a committed child": "gpu-2", "the child that blocks": "gpu-3"} {
		for how, drop := range map[string]func(scene){
			"is canceled":   func(s scene) { s.request(child, api.Request{Verb: api.VerbCancel}) },
			"is held":       func(s scene) { s.request(child, api.Request{Verb: api.VerbHold}) },
			"is uncordoned": func(s scene) { s.setCordon(child, false) },
			"is deleted":    func(s scene) { s.Fleet.Leave(child) },
			"is ignored":    func(s scene) { s.label(child, api.IgnoreLabel, "true") },
		} {
			if role == "a committed child" && how == "is uncordoned" {
				continue // It is cordoned again, and the repair goes on if it is still empty.
			}
			t.Run(role+" "+how, func(t *testing.T) {
				s := hyperNodes(t, "maxParallel: 4\n"+mayLoseData)
				s.work("gpu-3", true)
				s.Fleet.Break(node, hyperRepair)
				s.AwaitReason("gpu-3", api.DrainTimedOut)
				drop(s)
				s.Run(time.Minute)
				s.unprotect("gpu-3")
				s.Run(time.Hour)
				require.Empty(t, s.Cloud.Changes("hn-1"))
				for _, name := range names(4) {
					require.True(t, name == child || !s.cordoned(name), s.Story(name))
					require.Empty(t, s.Status(name).SlotPool)
				}
			})
		}
	}
}

func TestAPodThatLandsOnACommittedChildStopsTheRepair(t *testing.T) {
	s := hyperNodes(t, "maxParallel: 4\n"+mayLoseData)
	s.work("gpu-3", true)
	s.Fleet.Break(node, hyperRepair)
	s.AwaitReason("gpu-3", api.DrainTimedOut)
	s.pod("late", "", "", func(p *corev1.Pod) { p.Spec.NodeName = "gpu-2" })
	s.unprotect("gpu-3")
	require.Contains(t, s.ends(node, api.Canceled).Message, "gpu-2 runs pods again")
	s.Run(time.Hour)
	require.Empty(t, s.Cloud.Changes("hn-1"))
	for _, name := range names(4) {
		s.grant(name, api.VerbRetry)
	}
	s.AwaitHealed(names(4)...)
}

func TestMembersWithFaultsOfTheirOwnDoNotFillTheCapWhileTheyWaitForEachOther(t *testing.T) {
	s := empty(t, world.Options{})
	var members []machines.Spec
	for _, name := range names(6) {
		members = append(members, machines.Spec{Name: name, GPUs: 8})
	}
	s.Fleet.AddHyperNode("hn-1", members...)
	s.policy(noFuse + "hyperNodeMayExceed: true\n" + everything)
	for _, name := range names(6) {
		s.Fleet.Break(name, xid48)
	}
	s.Run(time.Second)
	s.Fleet.Break(node, faults.HyperNodePrefix+faults.LingjunReboot)
	s.AwaitHealed(names(6)...)
	require.Equal(t, []string{"ApproveOperation"}, s.Cloud.Changes("hn-1"))
}

func TestAMemberThatIsReadyAsksForAnApprovalThatAnEditBrings(t *testing.T) {
	s := hyperNodes(t, "maxParallel: 4\n"+mayLoseData)
	s.work(node, true)
	s.Fleet.Break(node, hyperRepair)
	for _, member := range names(4)[1:] {
		s.Await(member, "commit", func(now api.RepairPlanStatus) bool { return now.Plan != nil && now.Plan.Stage == api.StageCommitted })
	}
	s.policy("maxParallel: 4\nrules: [{faults: [gpu, node]}]")
	s.unprotect(node)
	for _, name := range names(4) {
		s.stays(name, api.ApprovalRequired, 5*time.Minute)
		require.Empty(t, s.Status(node).Plan.Calls)
		s.label(name, api.ApprovalLabelPrefix+"repair", "approved")
	}
	s.AwaitHealed(names(4)...)
}

func TestAProtectedPodOnAMemberThatWaitsForAPersonHoldsUpNoOther(t *testing.T) {
	s := hyperNodes(t, "maxParallel: 4\nrules: [{faults: [node], repair: {action: manual}}]")
	s.Fleet.Break(node, hyperRepair)
	for _, name := range names(4) {
		s.AwaitReason(name, api.ManualRepairNeeded)
	}
	s.pod("late", "", "", func(p *corev1.Pod) {
		p.Spec.NodeName, p.Annotations = "gpu-2", map[string]string{api.DoNotDisruptAnnotation: "true"}
	})
	require.NoError(t, s.Cluster.DeletePlan(t.Context(), s.Record(node)))
	s.Run(time.Hour)
	require.Equal(t, api.ManualRepairNeeded, s.Status(node).Reason, s.Story(node))
	require.Len(t, s.Pods("gpu-2"), 1)
}

func TestAMemberThatHoldsTheRoomForWhichAnotherWaitsSaysSo(t *testing.T) {
	const rules = "hyperNodeMayExceed: true\nrules: [{faults: [gpu], repair: {action: powercycle}}, {faults: [node], repair: {allowDataLoss: true}}]"
	s := hyperNodes(t, noFuse+"maxOutOfService: 1\n"+rules)
	s.Fleet.Break(node, xid48)
	s.AwaitReason(node, api.ManualRepairNeeded)
	s.Fleet.Break("gpu-2", faults.LingjunRepair)
	s.Fleet.Break(node, faults.HyperNodePrefix+faults.LingjunReboot)
	require.Contains(t, s.stays(node, api.HyperNodeUnfit, time.Hour).Message, "must come first on gpu-2; raise it")
	s.policy(noFuse + "maxOutOfService: 2\n" + rules)
	s.AwaitHealed(names(4)...)
}

func TestAMemberThatIsBackWaitsInQuietForRoomUnderTheCap(t *testing.T) {
	s := hyperNodes(t, noFuse+"maxParallel: 100%\nmaxOutOfService: 1\nquietPeriod: 0s\nhyperNodeMayExceed: true\nrules: [{faults: [node]}]")
	s.loseGPUs("gpu-4", 1)
	s.Fleet.Break(node, faults.HyperNodePrefix+faults.LingjunReboot)
	s.AwaitHealed(names(3)...)
	s.Fleet.Break(node, faults.LingjunReboot)
	s.stays(node, api.ParallelLimitReached, time.Minute)
	writes := s.writes("repairplans/status")
	s.sendEveryHint(node)
	s.Run(10 * time.Minute)
	require.Equal(t, writes, s.writes("repairplans/status"), s.Story(node))

	s.grant("gpu-4", api.VerbRebaseline)
	s.AwaitHealed(node)
}
