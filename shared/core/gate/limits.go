package gate

import (
	"slices"
	"time"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/actions"
	"github.com/nodemend/nodemend/shared/core/drains"
	"github.com/nodemend/nodemend/shared/core/health"
	"github.com/nodemend/nodemend/shared/core/hypernodes"
	"github.com/nodemend/nodemend/shared/core/plans"
	"github.com/nodemend/nodemend/shared/core/view"
	"github.com/nodemend/nodemend/shared/text"
)

func fuseClosed(v *view.View) *view.Block {
	plan, p := v.Plan(), v.Policy()
	if plan.Confirmed() || v.Task == view.Cordon && !p.HasFuse() {
		return nil
	}
	switch pool := p.Counted(plan.Pool); {
	case pool == nil:
		return blockFor(api.Queued, "Waiting for the pool to be counted.")
	case pool.Fuse == api.FuseTripped && v.Reached(p.FuseOverriddenUntil()):
		block := blockFor(api.FuseOpen, "More than %s in the pool %s became faulty, so no new repair starts there. The fuse closes after %s within that limit.",
			text.Count(pool.FuseLimit, "node"), plan.PoolName(), text.Duration(p.FuseCooldown()))
		if pool.CalmSince != nil {
			block.Until, block.Then = pool.CalmSince.Add(p.FuseCooldown()), "the fuse closes, if the pool stays within it"
		}
		if len(pool.CommonCause) > 0 {
			block.Message += " Unlike most healthy nodes, the faulty ones share " + text.List(pool.CommonCause, len(pool.CommonCause)) + "."
		}
		return block
	}
	return nil
}

// QuietUntil is the end of the time in which the node gets no slot, or zero, and the fault whose repair began it.
func QuietUntil(v *view.View) (end time.Time, after string) {
	if plan := v.Plan(); plan != nil && plan.Recurrence != "" {
		return end, "" // It gets no repair to be spared.
	}
	for _, past := range slices.Backward(v.Status().History) {
		if actions.Of(past.Action).Scoped && v.Plan() != nil && !past.Device.Is(v.Plan().Device) {
			continue // It was one other GPU's repair.
		}
		if past.Outcome == api.Succeeded && past.Machine.NodeUID == v.Node.UID {
			return past.EndedAt.Add(v.Policy().QuietPeriod()), past.Fault
		}
	}
	return end, ""
}

func quietPeriodOver(v *view.View) *view.Block {
	if end, after := QuietUntil(v); !v.Reached(end) {
		return blockUntil(end, "the plan asks for a slot", api.QuietPeriod, "The node was just repaired for %s, and is spared another repair until %s.", after, view.Clock(end))
	}
	return nil
}

func requeued(v *view.View) *view.Block {
	if plan := v.Plan(); plan.RequeueAt != nil && !v.Reached(plan.RequeueAt.Time) {
		return blockUntil(plan.RequeueAt.Time, "the plan asks for a slot again", api.DrainReleased, "The drain timed out, so the plan gave up its slot. It stays cordoned, and queues again at %s. %s",
			view.Clock(plan.RequeueAt.Time), drains.BlockerWords(&plan.Drain))
	}
	return nil
}

func rebootBudgetLeft(v *view.View) *view.Block {
	reboots, budget := v.Status().Reboots, v.Policy().Spec.Budgets.RebootsPerDay
	if budget == 0 || len(reboots) < budget || !v.Plan().Reboots() || v.ByHand() || v.Plan().Recurrence != "" || health.Emptying(v) {
		return nil
	}
	if frees := reboots[len(reboots)-budget].Add(plans.RebootSpan); !v.Reached(frees) {
		block := blockUntil(frees, goesOn, api.RebootBudgetSpent, "The machine has had the %s that a day allows, and gets no other until %s.", text.Count(budget, "reboot"), view.Clock(frees))
		block.PutsOff = true
		return block
	}
	return nil
}

// repairBudgetLeft goes by the pool's count, which spares the plans that wait a count of their own.
func repairBudgetLeft(v *view.View) *view.Block {
	plan := v.Plan()
	pool := v.Policy().Counted(plan.Pool)
	if pool == nil || pool.BudgetSpentUntil == nil || hypernodes.Admitted(v) {
		return nil
	}
	return blockUntil(pool.BudgetSpentUntil.Time, "the next repair in the queue may start", api.RepairBudgetSpent, "The pool %s has started the %s that an hour allows.", plan.PoolName(), text.Count(v.Policy().Spec.Budgets.RepairsPerHour, "repair"))
}

// NeedsRoom reports whether the open plan must fit under its pool's cap to get a slot.
func NeedsRoom(v *view.View) bool {
	plan := v.Plan()
	lifted := plan.HyperNode != nil && v.Policy().Spec.HyperNodeMayExceed
	return !v.Procedure().Drain.Skip && !plan.TakenOut && !lifted && !hypernodes.Admitted(v)
}

// roomOutOfService holds a plan for which only a person can make room. Room that a repair will make is waited for in the queue.
func roomOutOfService(v *view.View) *view.Block {
	plan := v.Plan()
	pool := v.Policy().Counted(plan.Pool)
	if pool == nil || pool.OutOfServiceLimit == 0 || !NeedsRoom(v) {
		return nil
	}
	wanted := slices.DeleteFunc(slices.Clone(plans.Seats(v.Record)), func(name string) bool { return hypernodes.RecordOf(v, name).Status.OutOfServicePool != "" })
	if pool.LeftToPeople+len(wanted) <= pool.OutOfServiceLimit {
		return nil
	}
	block := blockFor(api.TooManyOutOfService, "The pool %s may have %s out of service, and those that wait for people leave no room for this drain.",
		plan.PoolName(), text.Count(pool.OutOfServiceLimit, "node"))
	block.AtCap = true
	return block
}
