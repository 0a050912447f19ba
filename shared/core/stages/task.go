package stages

import (
	"cmp"
	"time"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/actions"
	"github.com/nodemend/nodemend/shared/core/plans"
	"github.com/nodemend/nodemend/shared/core/triage"
	"github.com/nodemend/nodemend/shared/core/view"
)

var stepOf = map[view.Task]api.Step{
	view.Inspect: api.StepPreflight, view.Queue: api.StepQueue, view.Cordon: api.StepCordon, view.KeepCordon: api.StepCordon, view.Drain: api.StepDrain,
	view.Call: api.StepRepair, view.Settle: api.StepRepair, view.Follow: api.StepRepair, view.Verify: api.StepVerify, view.Uncordon: api.StepUncordon,
}

var taskOf = map[api.Stage]view.Task{draining: view.Drain, drained: view.Call, calling: view.Settle, verifying: view.Verify, failed: view.Verify, returning: view.Uncordon}

// Next is the open plan's task, if it needs one, and the step that people see.
func Next(v *view.View) (view.Task, api.Step) {
	p := v.Plan()
	task := taskOf[p.Stage]
	switch follows := !actions.Of(p.Action()).Answers; {
	case cordonsAgain(v):
		task = view.KeepCordon
	case p.Stage == pending, p.Stage == admitted:
		task = preparation(v)
	case follows && (p.Stage == awaiting || p.Stage == held && plans.Delegated(p)): // A Job is followed to its end.
		task = view.Follow
	case p.Stage == held, p.Stage == withdrawn:
		return "", api.StepHold
	}
	return task, cmp.Or(stepOf[task], api.StepRepair)
}

// PhaseOf sums a stage up.
func PhaseOf(p *api.Plan) api.Phase {
	switch {
	case hasFailed(p):
		return api.Failed
	case (p.Stage == pending || p.Stage == withdrawn) && !plans.RepairBegun(p) && !p.PersonAsked:
		return api.Pending
	}
	return api.Running
}

// inspectionLasts is how old the machine's inspection may be when the drain is about to begin.
const inspectionLasts = 10 * time.Minute

// preparation is the task that stands between the plan and its drain, or "".
func preparation(v *view.View) view.Task {
	plan, procedure := v.Plan(), v.Procedure()
	done := plan.Milestones
	uncordoned := !procedure.Cordon.Skip && done.Cordoned == nil
	switch {
	case uncordoned && cordonsEarly(v):
		return view.Cordon
	case plan.Slot != nil && !plan.Confirmed():
		return view.Queue
	case !actions.First(procedure).ByHand && !plan.Verify.Empties && plan.Recurrence == "" && (done.Checked == nil || plan.Confirmed() && done.Admitted.Sub(done.Checked.Time) > inspectionLasts):
		return view.Inspect
	case !plan.Confirmed():
		return view.Queue
	case uncordoned:
		return view.Cordon
	}
	return ""
}

// cordonsAgain reports whether the node has lost a cordon that must stand.
// GPU driver pods uncordon a node as they start.
func cordonsAgain(v *view.View) bool {
	plan := v.Plan()
	if plan.Hold != nil {
		return plan.Cordon == "" || !v.Node.Spec.Unschedulable
	}
	return plan.Cordon != "" && !v.Node.Spec.Unschedulable && !plans.Returnable(plan) && (plans.RepairBegun(plan) || plan.WorkedOn || plan.MetUpgrade || plans.Committed(v.Plan()))
}

func cordonsEarly(v *view.View) bool {
	for _, p := range triage.QueuedBehind(v) {
		if p.EarlyCordon && !p.Cordon.Approval {
			return true
		}
	}
	return v.Procedure().EarlyCordon || v.Plan().Recurrence != "" || triage.ProbablyUpgrading(v)
}
