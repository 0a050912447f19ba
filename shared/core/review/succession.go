package review

import (
	"cmp"
	"fmt"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/actions"
	"github.com/nodemend/nodemend/shared/core/incidents"
	"github.com/nodemend/nodemend/shared/core/marks"
	"github.com/nodemend/nodemend/shared/core/plans"
	"github.com/nodemend/nodemend/shared/core/policy"
	"github.com/nodemend/nodemend/shared/core/triage"
	"github.com/nodemend/nodemend/shared/core/view"
	"github.com/nodemend/nodemend/shared/text"
)

// startNext opens a plan for the fault that most needs one, unless the open plan must go on.
func startNext(v *view.View) {
	f, procedure := triage.NextFault(v)
	old := v.Plan()
	switch {
	case f != nil && old == nil:
		begin(v, f, procedure, nil)
	case f != nil && givesWay(v, f, procedure):
		if tried := v.RecordedFault(); tried != nil && tried != f && triage.PlannedWork(tried) && old.Failure != "" {
			tried.State = api.Ended // Work that has failed is not run again unasked.
		}
		replaced := *old // Ending it frees its slot.
		plans.End(v, plans.OutcomeOf(old), handoverWords(v, f))
		begin(v, f, procedure, &replaced)
	case old == nil && marks.OurCordon(v.Node):
		plans.Open(v, &api.Plan{Procedure: policy.DefaultProcedure(), Ending: &api.Ending{
			Outcome: api.Canceled, Check: api.CheckFull, Why: "nodemend's cordon had outlived its plan",
		}})
		v.NotePlan(api.RepairPlanCreated, "The node carries nodemend's cordon and has no plan. It is verified and returned.")
	default:
		return
	}
	observe(v)
}

// givesWay reports whether the open plan ends in favour of one for f.
func givesWay(v *view.View, f *api.Fault, next api.Procedure) bool {
	plan := v.Plan()
	switch {
	case plan.Stage == api.StageHeld, plan.Stage == api.StageCalling, plan.Stage == api.StageCommitted, plans.Delegated(plan):
		return false
	case plan.Milestones.Verified != nil:
		return true
	case commandIsOver(plan) && f != v.RecordedFault() && triage.Outranks(v, f, next, v.RecordedFault(), plan.Procedure):
		return true // A command leaves nothing to see through, and the reboot after it could hide the new fault, or lose data.
	case plan.Failure == "" && (plan.Sent() || plan.CommittedTo != "" && plan.Milestones.Repaired != nil):
		return false
	case plan.Ending != nil, plan.Stage == api.StageWithdrawn:
		return true
	case f != v.RecordedFault():
		return triage.Outranks(v, f, next, v.RecordedFault(), plan.Procedure)
	case plan.Failure != "" || f.Event != nil && plans.RepairBegun(plan), lighterForm(next, plan.Procedure) && plan.Milestones.Repaired == nil:
		return false
	}
	// Someone else's reboot didn't cure it, or the rule now asks for another repair.
	survived := plan.Milestones.Repaired != nil && f.BootID != plan.BootID && !actions.First(plan.Procedure).ByHand
	return survived || next.Action != plan.Procedure.Action || next.Command != plan.Procedure.Command ||
		next.Job != plan.Procedure.Job || next.Service != plan.Procedure.Service
}

func commandIsOver(plan *api.Plan) bool {
	return plans.TakenInPlace(plan) != nil && (plan.Escalated || plan.Milestones.Repaired != nil)
}

func handoverWords(v *view.View, next *api.Fault) string {
	plan := v.Plan()
	why := "a plan for " + next.Name + " takes over"
	switch {
	case plan.Ending != nil:
		return plan.Ending.Why + ", and " + why
	case plan.Milestones.Verified != nil:
		return "the node has recovered from it, and " + why
	}
	return why
}

// begin opens a plan for a fault. Of the plan that it replaces it keeps the slot and the cordon, and no approval.
func begin(v *view.View, f *api.Fault, procedure api.Procedure, old *api.Plan) {
	plan := &api.Plan{
		Fault: f.Name, EventID: f.EventID(), FaultSince: f.Since.DeepCopy(), Recurrence: triage.Recurrence(v, f),
		HyperNode: triage.HyperNodeOf(f).DeepCopy(), Device: f.Device.DeepCopy(),
	}
	plans.Adopt(plan, f, procedure)
	f.Retried = false
	rule := fmt.Sprintf("By rule %d of the policy %s", procedure.Rule, v.Policy().Name)
	if procedure.Rule == 0 {
		rule = "By the defaults"
	}
	plans.Open(v, plan)
	if why := incidents.TooMany(v); why != "" {
		incidents.HandOver(v, why)
	}
	if plan.Recurrence != "" {
		v.NotePlan(api.RepairPlanCreated, "%s. It is isolated and not repaired, because %s.", triage.Describe(v, f), plan.Recurrence)
	} else {
		v.NotePlan(api.RepairPlanCreated, "%s. %s: %s.", triage.Describe(v, f), rule, triage.Steps(procedure))
	}
	if old == nil {
		return
	}
	plan.GPUs, plan.Expect, plan.MetUpgrade = max(plan.GPUs, old.GPUs), old.Expect, old.MetUpgrade
	plan.TakenOut = old.TakenOut && v.Node.Spec.Unschedulable
	if procedure.Cordon.Skip {
		plan.Procedure.Uncordon = old.Procedure.Uncordon
	}
	if old.Milestones.Verified == nil {
		plan.Procedure.ProofJob = cmp.Or(procedure.ProofJob, old.Procedure.ProofJob) // The node still owes that proof.
		plan.WorkedOn = plans.MayHaveActed(old)
	}
	alone := old.HyperNode == nil && plan.HyperNode == nil
	switch {
	case !old.Confirmed() || old.Milestones.Verified != nil || old.PoolKey() != plan.PoolKey() || !alone:
	case old.Sent() && v.Policy().Spec.Budgets.RepairsPerHour > 0:
		plans.Admit(v) // A further repair counts against the pool's budget, so the slot must be confirmed again.
	default:
		plan.Slot, plan.Milestones.Admitted, v.Status().SlotPool = old.Slot, v.Stamp(), plan.PoolKey()
	}
}

// finish ends a plan that has nothing left to do.
func finish(v *view.View) {
	plan := v.Plan()
	if plan == nil || !plans.Returnable(plan) || marks.OurCordon(v.Node) {
		return
	}
	why := "the node has recovered"
	if plan.Ending != nil {
		why = plan.Ending.Why
	}
	switch {
	case !v.Node.Spec.Unschedulable:
		why += ". The node is in service"
	case plan.Cordon == api.CordonOurs:
		why += ". The node stays cordoned, as its rule says"
	default:
		why += ". The node stays cordoned: someone else cordoned it"
	}
	if incidents.EarnsProbation(v) {
		why += ". It was put on probation for " + text.Duration(v.Policy().Probation())
	}
	plans.End(v, plans.OutcomeOf(plan), why)
}
