package decide

import (
	"slices"
	"time"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/cloud"
	"github.com/nodemend/nodemend/shared/faults"
)

const defaultTakes = 30 * time.Minute

// Deadline is when the cloud starts a plan's event by itself.
type Deadline struct {
	At time.Time
	// Takes is the time that the repair is expected to need, and AtWorst adds the longest drain.
	Takes, AtWorst time.Duration
}

// Deadline is zero unless the policy has the open plan choose its moment.
func (v *View) Deadline() Deadline {
	f, p := v.Fault(), v.Procedure()
	if phaseOf(f) != cloud.Scheduled || f.Event.NotBefore == nil || v.Policy() == nil || touched(v.Plan()) {
		return Deadline{}
	}
	if p.Scheduled == (api.ScheduledRule{}) && !v.keepsToWindows() {
		return Deadline{}
	}
	d := Deadline{At: f.Event.NotBefore.Time, Takes: p.Scheduled.Takes.Or(defaultTakes)}
	d.AtWorst = d.Takes + p.DrainTimeout.Duration + v.Policy().MaxCheckpoint()
	if p.WaitFor != nil {
		d.AtWorst += p.WaitFor.Timeout.Or(0)
	}
	return d
}

func (v *View) keepsToWindows() bool {
	return len(v.Policy().Spec.Windows) > 0 && !v.Procedure().Urgent
}

// hurry ends the wait for a better moment once the pool's count says that the queue needs all the time that is left.
func (v *View) hurry() {
	plan, deadline := v.Plan(), v.Deadline()
	if plan.Hurried || deadline.At.IsZero() {
		return
	}
	pool := v.Policy().Counted(plan.Pool)
	plan.Hurried = pool != nil && pool.DueThrough != nil && !deadline.At.After(pool.DueThrough.Time) || v.reached(deadline.At.Add(-deadline.AtWorst))
}

// momentCome keeps a repair to the policy's windows, and a busy node at work until its scheduled event is near.
func (v *View) momentCome() *hold {
	plan, deadline := v.Plan(), v.Deadline()
	asked := v.findFault(func(f *api.Fault) bool { return f.Name == faults.Requested }) != nil
	if asked || plan.Hurried || v.siblingConfirmed() || deadline.At.IsZero() && !v.keepsToWindows() {
		return nil
	}
	var opens time.Time
	if v.keepsToWindows() {
		var closes time.Time
		if opens, closes = v.Policy().Window(v.Now); !opens.IsZero() && v.reached(opens) && !v.reached(closes) {
			return nil
		}
	}
	switch {
	case !deadline.At.IsZero():
		return v.awaitMoment(deadline, opens)
	case opens.IsZero():
		return holdFor(api.OutsideWindow, "No window of the policy %s ever opens. Its status says why.", plan.Policy)
	}
	return holdUntil(opens, api.OutsideWindow, "The repair waits for the maintenance window that opens at %s.", clock(opens))
}

func (v *View) awaitMoment(deadline Deadline, opens time.Time) *hold {
	start := deadline.At.Add(-max(deadline.AtWorst, v.Procedure().Scheduled.Lead.Or(0)))
	if work := v.Plan().Work; work == nil || !work.Busy || v.reached(start) {
		return nil
	}
	if !opens.IsZero() && opens.Before(start) {
		start = opens
	}
	return holdUntil(start, api.AwaitingMoment, "The cloud does the work at %s. The repair starts when the node is idle, or at %s, or sooner if the queue needs it.",
		clock(deadline.At), clock(start))
}

// tellIfLate warns once that the cloud may get to the node before nodemend has drained it.
func (v *View) tellIfLate(held *hold) {
	s, plan, deadline := v.Status(), v.Plan(), v.Deadline()
	if plan.LateTold || deadline.At.IsZero() || plan.Ending != nil {
		return
	}
	pool := v.Policy().Counted(plan.Pool)
	var why string
	switch {
	case pool != nil && slices.Contains(pool.LateNodes, v.Name):
		why = "The pool's limits don't let the queue finish in time. Raise maxParallel or the budget."
	case held != nil && held.reason != api.AwaitingMoment && held.until.After(deadline.At.Add(-deadline.Takes)),
		plan.Hurried && (s.Reason.NeedsPerson() || held != nil && held.until.IsZero() && held.reason.Told()):
		why = s.Message
	default:
		return
	}
	plan.LateTold = true
	v.notePlan(api.DeadlineAtRisk, "The cloud starts %s by itself at %s, and the node may not be drained by then. %s", plan.Fault, clock(deadline.At), why)
}
