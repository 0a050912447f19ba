package scenario

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/provider"
	"github.com/nodemend/nodemend/sim/machines"
	"github.com/nodemend/nodemend/sim/world"
)

func karpenter(t *testing.T, repair string, successor func(machines.Spec) machines.Spec) scene {
	s := empty(t, world.Options{Karpenter: true})
	for _, name := range names(3) {
		s.Fleet.Add(machines.Spec{Name: name, Kind: provider.Other, GPUs: 8, Karpenter: true})
	}
	s.Fleet.Successor = successor
	s.policy("rules: [{faults: [gpu], repair: {" + repair + "}}]")
	return s
}

func renamed(old machines.Spec) machines.Spec {
	old.Name += "-new"
	return old
}

func TestAReplacementNeedsApprovalAndEndsWithAHealthyMachine(t *testing.T) {
	for name, successor := range map[string]func(machines.Spec) machines.Spec{"gpu-1-new": renamed, node: nil} {
		t.Run(name, func(t *testing.T) {
			s := karpenter(t, "action: replace", successor)
			old := s.Fleet.ID(node)
			s.Fleet.Break(node, xid79)
			require.Contains(t, s.stays(node, api.ApprovalRequired, time.Hour).Message, "erase")
			s.Approve(node, "on-call")
			require.NotEmpty(t, s.AwaitReason(node, api.AwaitingReplacement).SlotPool)
			s.Await(node, "end", func(status api.RepairPlanStatus) bool { return len(status.History) == 1 })
			require.Equal(t, api.Succeeded, s.Status(node).History[0].Outcome)
			require.Contains(t, s.Story(node), "It is replaced by "+name)
			require.NotEqual(t, old, s.Fleet.ID(name))
			require.False(t, s.cordoned(name))
		})
	}
}

func TestABadImageDoesNotRollThroughAPool(t *testing.T) {
	for said, successor := range map[string]func(machines.Spec) machines.Spec{
		"offers no GPU":           func(old machines.Spec) machines.Spec { old.GPUs = 0; return renamed(old) },
		"no new machine has come": func(machines.Spec) machines.Spec { return machines.Spec{} },
	} {
		t.Run(said, func(t *testing.T) {
			s := karpenter(t, "action: replace, allowDataLoss: true", successor)
			s.Fleet.Break(node, xid79)
			s.Run(time.Second)
			s.Fleet.Break("gpu-2", xid79)
			require.Contains(t, s.AwaitReason(node, api.RepairPlanFailed).Message, said)
			s.stays("gpu-2", api.ParallelLimitReached, 3*time.Hour)
			s.grant(node, api.VerbCancel)
			s.AwaitReason("gpu-2", api.AwaitingReplacement)
		})
	}
}

func TestANodeThatNamesAnothersMachineIsNotReplaced(t *testing.T) {
	s := karpenter(t, "action: replace, allowDataLoss: true", renamed)
	other := s.Fleet.ID("gpu-2")
	s.Cluster.EditNode(node, func(n *corev1.Node) { n.OwnerReferences[0].Name = other })
	s.Fleet.Break(node, xid79)
	s.stays(node, api.ManualRepairNeeded, time.Hour)
	require.Contains(t, s.Story(node), "is not this node's")
	require.Equal(t, names(3), s.Fleet.Names())
}

func TestAMachineThatCameWhileAPlanQueuedIsNotItsReplacement(t *testing.T) {
	made := 0
	s := karpenter(t, "action: replace, allowDataLoss: true", func(old machines.Spec) machines.Spec {
		if made++; made > 1 {
			return machines.Spec{}
		}
		return renamed(old)
	})
	for _, name := range names(3) {
		s.Fleet.Break(name, xid79)
		s.Run(time.Second)
	}
	s.Run(time.Hour)
	require.Equal(t, api.AwaitingReplacement, s.Status("gpu-2").Reason, s.Story("gpu-2"))
	require.Contains(t, s.Fleet.Names(), "gpu-3")
}

func TestAFailedReplacementOfTheSameNameCanBeReleased(t *testing.T) {
	s := karpenter(t, "action: replace, allowDataLoss: true", func(old machines.Spec) machines.Spec { old.GPUs = 0; return old })
	s.Fleet.Break(node, xid79)
	s.stays(node, api.AwaitingReplacement, 10*time.Minute)
	require.Contains(t, s.ask(node, api.Request{Verb: api.VerbRelease}).Message, "The machine is gone")
	s.AwaitReason(node, api.RepairPlanFailed)
	s.grant(node, api.VerbRelease)
	require.Empty(t, s.ends(node, api.Canceled).SlotPool)
}
