package stages

import (
	"fmt"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/actions"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/core/health"
	"github.com/nodemend/nodemend/shared/core/incidents"
	"github.com/nodemend/nodemend/shared/core/plans"
	"github.com/nodemend/nodemend/shared/core/triage"
	"github.com/nodemend/nodemend/shared/core/view"
)

func isHeld(p *api.Plan) bool { return p.Hold != nil }

func repairIsOver(v *view.View) bool {
	p := v.Plan()
	return !plans.Delegated(p) && (p.Ending != nil || p.Failure != "" || p.Milestones.Repaired != nil) && !health.Emptying(v)
}

// hasFailed leaves out a failed plan that a person has released, until its verification has taken too long as well.
func hasFailed(p *api.Plan) bool {
	return p.Failure != "" && p.Milestones.Verified == nil && (p.Ending == nil || p.Verify.WarnedAt != nil)
}

func personAsked(v *view.View) bool { return v.Plan().PersonAsked && v.ByHand() }

func prepared(v *view.View) bool { return preparation(v) == "" }

func emptied(v *view.View) bool {
	return v.Plan().Milestones.Drained != nil || v.Procedure().Drain.Skip
}

func rebooted(v *view.View) bool { return faults.NewBoot(v.Node, v.Plan().BootID) }

// othersRepair says what repair has been made that is not ours, or returns "".
func othersRepair(v *view.View) string {
	switch plan, phase := v.Plan(), faults.PhaseOf(v.RecordedFault()); {
	case plans.RepairBegun(plan) || plan.Ending != nil:
	case phase == faults.Executing:
		return "the cloud has started the work by itself"
	case phase == faults.Executed || phase == faults.Avoided:
		return "the cloud says that the work is done"
	case plan.EventID == "" && rebooted(v):
		return "the node has been rebooted"
	case plan.PersonAsked && v.Fault() == nil:
		return faults.Called(plan.Fault) + " is over"
	}
	return ""
}

// beforeRepair reports whether the plan still means to make its repair.
func beforeRepair(v *view.View) bool {
	return !plans.RepairBegun(v.Plan()) && v.Plan().Ending == nil && v.Plan().Milestones.Verified == nil
}

// afterRepair reports whether the repair has begun, and nothing has been concluded from it.
func afterRepair(v *view.View) bool {
	plan := v.Plan()
	return plans.RepairBegun(plan) && plan.Ending == nil && plan.Failure == "" && plan.Milestones.Verified == nil
}

// cameBack reports whether the fault is there in another boot than the one that the repair was to end.
func cameBack(v *view.View) bool {
	f := v.Fault()
	return afterRepair(v) && f != nil && f.State == api.Active && f.Event == nil && f.BootID != v.Plan().BootID
}

// keptWithoutPolicy reports whether the plan is set aside, as if held, until its policy is back or its node is well.
func keptWithoutPolicy(v *view.View) bool {
	return v.Plan().Cordon != "" && triage.Withdrawn(v) != "" && triage.KeptFor(v) != nil
}

// rebootWanted reports whether a reboot may follow the work on the running system, and is still called for.
func rebootWanted(v *view.View) bool {
	return v.Procedure().AllowReboot && v.Fault() != nil && triage.Withdrawn(v) == "" && !rebooted(v)
}

// isolated reports whether a plan for a fault that keeps returning has done all that it does. It drains
// only a node that is broken now, and leaves the cloud's events alone, since a hypernode's would drain its siblings too.
func isolated(v *view.View) bool {
	plan, p, f := v.Plan(), v.Procedure(), v.RecordedFault()
	if plan.Cordon == "" && !p.Cordon.Skip || f == nil || f.Dismissed {
		return false
	}
	return p.Drain.Skip || plan.Milestones.Drained != nil || f.State == api.Ended || f.Event != nil || plan.Repeat == nil && !triage.BrokenNow(v)
}

// oneTooMany reports whether a plan that began with a command has come to a reboot, and so to the incident that goes to a person.
func oneTooMany(v *view.View) bool {
	p := v.Plan()
	next := p.Stage == drained && p.Escalated && plans.Attempts(p) == 0
	others := p.Stage == verifying && afterRepair(v) && p.Cordon != "" && !p.PersonAsked && !p.Escalated && actions.Of(p.Action()).InPlace
	return (next || others) && p.Recurrence == "" && incidents.TooMany(v) != ""
}

// rebootLosesData says why the plan's reboot can never go ahead, or returns "".
func rebootLosesData(v *view.View) string {
	switch f := triage.PendingHardwareRepair(v); {
	case f == nil || v.Policy() == nil || !faults.PhaseOf(f).Waiting():
	case f.LeftToPerson:
		return fmt.Sprintf("%s proposes a hardware repair (%s) that was left to a person, and a reboot before it could lose data. Settle it in %[1]s's console", v.Catalogue().Of(f).Owner, f.Name)
	case !v.Handling(f).Acts():
		return fmt.Sprintf("%s proposes a hardware repair, and a reboot before it could lose data. Add a rule with faults: [%s] to the policy %s",
			v.Catalogue().Of(f).Owner, f.Name, v.Policy().Name)
	}
	return ""
}

// survived reports whether the plan's repair didn't cure its fault, and the rule has another.
func survived(v *view.View) bool {
	plan, f := v.Plan(), v.Fault()
	if plan.Procedure.Next == "" || len(plan.Calls) == 0 || plan.Ending != nil {
		return false
	}
	if f == nil || f.State != api.Active || !f.Due || f.LeftToPerson || triage.Withdrawn(v) != "" {
		return false
	}
	_, exists := above(v)
	return (plan.Failure != "" || hadItsTime(v)) && exists
}

func above(v *view.View) (api.Fault, bool) {
	p := v.Plan().Procedure
	return triage.Above(v, v.Fault(), p.Action, p.Rung, actions.Of(p.Action).Scoped || p.StopsNoPod)
}

// climb hands the fault to a plan with the next action.
func climb(v *view.View) {
	plan, f := v.Plan(), v.Fault()
	*f, _ = above(v)
	plans.Fail(v, faults.Called(f.Name)+" is still there")
	v.NotePlan(api.RepairEscalated, "The action %s didn't help (%s), so the next action is tried.", plan.Action(), plan.Failure)
	plan.Ending = &api.Ending{Outcome: api.Failed, Why: plan.Failure, Check: api.CheckFull}
}

// hadItsTime reports whether the repair is over, and a detector has had the time to say so.
func hadItsTime(v *view.View) bool {
	repaired, patience := v.Plan().Milestones.Repaired, v.Procedure().RebootAfter.Duration
	return repaired != nil && !health.AwaitsBoot(v) && v.Reached(repaired.Add(patience)) && v.Reached(faults.ReadySince(v.Node, v.Now).Add(patience))
}
