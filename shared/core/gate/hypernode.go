package gate

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/hypernodes"
	"github.com/nodemend/nodemend/shared/core/plans"
	"github.com/nodemend/nodemend/shared/core/view"
	"github.com/nodemend/nodemend/shared/text"
)

// inStep is how long children may take to catch up with each other before that is told.
const inStep = 30 * time.Second

// hyperNodeReady lets children queue, and then go on, only all together.
func hyperNodeReady(v *view.View) *view.Block {
	plan := v.Plan()
	switch {
	case plan.HyperNode == nil, v.Task == view.Cordon && !plan.Confirmed():
		return nil
	case v.Task != view.Queue:
		return awaitSiblings(v, "take their slots", func(_ string, other *api.Plan) bool {
			return other == nil || !other.Confirmed() && !plans.RepairBegun(other) && !other.PersonAsked
		})
	}
	if why := hyperNodeUnfit(v); why != "" {
		return unfit(v, why)
	}
	return awaitSiblings(v, "join the queue", func(name string, other *api.Plan) bool {
		return hypernodes.DroppedOut(other) || other.Slot == nil && !other.PersonAsked && (hypernodes.RecordOf(v, name).Status.Step != api.StepQueue || other.Work == nil || other.PutOff)
	})
}

// PutsOffSiblings reports whether a blocked child keeps the others out of the queue. Its pods do that even while another guard gives the reason.
func PutsOffSiblings(v *view.View) bool {
	return v.Plan().HyperNode != nil && v.Block != nil && (v.Block.PutsOff || v.Task == view.Queue && nothingProtected(v) != nil)
}

func hyperNodeWhole(v *view.View) *view.Block {
	if group := v.Plan().HyperNode; group != nil && group.Size > len(group.Nodes) {
		return unfit(v, fmt.Sprintf("it has %s outside the cluster or the policy", text.Count(group.Size-len(group.Nodes), "machine")))
	}
	return nil
}

func unfit(v *view.View, why string) *view.Block {
	return blockFor(api.HyperNodeUnfit, "Nothing is drained, because the hypernode %s can't be repaired whole: %s.", v.Plan().HyperNode.ID, why)
}

func hyperNodeUnfit(v *view.View) string {
	plan, p := v.Plan(), v.Policy()
	group := plan.HyperNode
	if slots := p.Counted(plan.Pool).Slots; group.Size > slots && !p.Spec.HyperNodeMayExceed {
		return fmt.Sprintf("it has %d nodes and maxParallel allows %d; raise maxParallel, or set hyperNodeMayExceed", group.Size, slots)
	}
	if limit := p.Counted(plan.Pool).OutOfServiceLimit; limit > 0 && group.Size > limit && !p.Spec.HyperNodeMayExceed {
		return fmt.Sprintf("it has %d nodes and maxOutOfService allows %d; raise maxOutOfService, or set hyperNodeMayExceed", group.Size, limit)
	}
	elsewhere := hypernodes.SiblingsWhere(v, func(name string, other *api.Plan) bool {
		status := hypernodes.RecordOf(v, name).Status
		return other != nil && other.PoolKey() != plan.PoolKey() || status.Phase == api.Observed && status.Fault == plan.Fault
	})
	if len(elsewhere) > 0 {
		return "the same policy and pool must also repair " + text.List(elsewhere, 3)
	}
	crowdedOut := hypernodes.SiblingsWhere(v, func(name string, other *api.Plan) bool {
		return plan.TakenOut && other == nil && hypernodes.RecordOf(v, name).Status.Reason == api.TooManyOutOfService
	})
	if len(crowdedOut) > 0 { // This node holds the room that they wait for.
		return "maxOutOfService leaves no room for the repair that must come first on " + text.List(crowdedOut, 3) + "; raise it"
	}
	left := hypernodes.SiblingsWhere(v, func(name string, _ *api.Plan) bool {
		status := hypernodes.RecordOf(v, name).Status
		other := status.OpenPlan()
		return other != nil && (other.Hold != nil || other.Failure != "") ||
			slices.ContainsFunc(status.Faults, func(f api.Fault) bool { return f.Name == plan.Fault && f.State != api.Ended && f.LeftToPerson })
	})
	if len(left) > 0 {
		return "a person must first retry or release " + text.List(left, 3)
	}
	return ""
}

func siblingsAtBarrier(v *view.View) *view.Block {
	plan := v.Plan()
	if plan.HyperNode == nil || !hypernodes.Leads(v) || v.ByHand() {
		return nil
	}
	return awaitSiblings(v, "be drained and approved", func(name string, other *api.Plan) bool {
		return other == nil || other.CommittedTo != plan.ID || lacksApproval(v, hypernodes.RecordOf(v, name))
	})
}

// lacksApproval reports whether an edit of the policy has made a sibling need a yes that it didn't when it committed.
func lacksApproval(v *view.View, sibling *api.RepairPlan) bool {
	theirs := *v
	theirs.Record, theirs.Node = sibling, nil
	return NeedsApproval(&theirs, api.StepRepair) && !theirs.Plan().Approved(api.StepRepair)
}

// committedStaysApproved has that sibling ask for it.
func committedStaysApproved(v *view.View) *view.Block {
	if !plans.Committed(v.Plan()) {
		return nil
	}
	return approved(v)
}

func awaitSiblings(v *view.View, to string, behind func(string, *api.Plan) bool) *view.Block {
	names, plan := hypernodes.SiblingsWhere(v, behind), v.Plan()
	if len(names) == 0 {
		return nil
	}
	block := blockFor(api.HyperNodeWaiting, "The hypernode %s is repaired whole. Waiting for the others to %s: %s.", plan.HyperNode.ID, to, text.List(names, 4))
	// Children always queue a moment apart, which isn't worth telling.
	if v.Task != view.Call && !v.Reached(cmp.Or(plan.Milestones.Admitted, &plan.CreatedAt).Add(inStep)) {
		block.Reason = api.Queued
	}
	return block
}
