package gate

import (
	"time"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/drains"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/core/hypernodes"
	"github.com/nodemend/nodemend/shared/core/plans"
	"github.com/nodemend/nodemend/shared/core/triage"
	"github.com/nodemend/nodemend/shared/core/view"
	"github.com/nodemend/nodemend/shared/text"
)

const defaultTakes = 30 * time.Minute

// Deadline is when the cloud starts an event by itself.
type Deadline struct {
	Fault string
	At    time.Time
	// Takes is the time that the repair is expected to need, and AtWorst adds the longest drain.
	Takes, AtWorst time.Duration
	// Chosen is true if the rule has nodemend choose the moment, and false if the repair starts as soon as it can.
	Chosen bool
}

// FirstDeadline is the earliest of the open plan's fault and of those behind it.
func FirstDeadline(v *view.View) Deadline {
	if v.Policy() == nil || plans.RepairBegun(v.Plan()) {
		return Deadline{}
	}
	earliest := deadlineOf(v, v.Fault(), v.Procedure())
	for f, p := range triage.QueuedBehind(v) {
		if d := deadlineOf(v, f, p); earliest.At.IsZero() || !d.At.IsZero() && d.At.Before(earliest.At) {
			earliest = d
		}
	}
	return earliest
}

// deadlineOf is zero unless the cloud has given the fault a date.
func deadlineOf(v *view.View, f *api.Fault, p api.Procedure) Deadline {
	if faults.PhaseOf(f) != faults.Scheduled || f.Event.NotBefore == nil {
		return Deadline{}
	}
	d := Deadline{Fault: f.Name, At: f.Event.NotBefore.Time, Takes: p.Scheduled.Takes.Or(defaultTakes)}
	d.Chosen = p.Scheduled != (api.ScheduledRule{}) || keepsToWindows(v, p)
	d.AtWorst = d.Takes + p.DrainTimeout.Duration + v.Policy().MaxCheckpoint()
	if p.WaitFor != nil {
		d.AtWorst += p.WaitFor.Timeout.Or(0)
	}
	return d
}

func keepsToWindows(v *view.View, p api.Procedure) bool {
	return len(v.Policy().Spec.Windows) > 0 && !p.Urgent
}

// momentCome keeps a repair to the policy's windows, and a busy node at work until its
// scheduled event is near. The plan waits only as long as every fault behind it can.
func momentCome(v *view.View) *view.Block {
	plan := v.Plan()
	asked := v.FirstFault(func(f *api.Fault) bool { return f.Name == faults.Requested }) != nil
	begun := plan.WorkedOn && plan.Slot != nil
	if asked || begun || plan.Hurried || hypernodes.Admitted(v) {
		return nil
	}
	block := momentFor(v, v.Fault(), v.Procedure())
	for f, p := range triage.QueuedBehind(v) {
		switch other := momentFor(v, f, p); {
		case block == nil || other == nil:
			return nil
		case other.OnPods && (!block.OnPods || other.Until.Before(block.Until)):
			block = other
		}
	}
	return block
}

func momentFor(v *view.View, f *api.Fault, p api.Procedure) *view.Block {
	var opens time.Time
	if keepsToWindows(v, p) {
		var closes time.Time
		if opens, closes = v.Policy().Window(v.Now); !opens.IsZero() && v.Reached(opens) && !v.Reached(closes) {
			return nil
		}
	}
	switch deadline := deadlineOf(v, f, p); {
	case deadline.Chosen:
		return awaitMoment(v, deadline, p.Scheduled.Lead.Or(0), opens)
	case !keepsToWindows(v, p):
		return nil
	case opens.IsZero():
		return blockFor(api.OutsideWindow, "No window of the policy %s ever opens. Its status says why.", v.Plan().Policy)
	}
	return blockUntil(opens, goesOn, api.OutsideWindow, "The repair waits for the maintenance window that opens at %s.", view.Clock(opens))
}

func awaitMoment(v *view.View, deadline Deadline, lead time.Duration, opens time.Time) *view.Block {
	start := deadline.At.Add(-max(deadline.AtWorst, lead))
	if work := v.Plan().Work; work == nil || !work.Busy || v.Reached(start) {
		return nil
	}
	if !opens.IsZero() && opens.Before(start) {
		start = opens
	}
	return momentAt(start, "The cloud does the work at %s. The repair starts when the node is idle, or at %s, or sooner if the queue needs it.",
		view.Clock(deadline.At), view.Clock(start))
}

func momentAt(start time.Time, format string, args ...any) *view.Block {
	block := blockUntil(start, goesOn, api.AwaitingMoment, format, args...)
	block.OnPods = true
	return block
}

func nothingProtected(v *view.View) *view.Block {
	switch work := v.Plan().Work; {
	case work == nil || v.Procedure().IgnoreDoNotDisrupt:
	case len(work.Protected) > 0:
		return &view.Block{Reason: api.DoNotDisrupt, Message: drains.ProtectedWords(text.List(work.Protected, drains.MaxNamed)), OnPods: true}
	case len(work.Fragile) > 0 && drains.SparesFragile(v):
		message := drains.FragileWords(text.List(work.Fragile, drains.MaxNamed))
		if deadline := FirstDeadline(v); !deadline.At.IsZero() { // That ends the wait, so nobody need be woken.
			start := deadline.At.Add(-deadline.AtWorst)
			return momentAt(start, "%s For the cloud's date, it starts by %s in any case.", message, view.Clock(start))
		}
		return &view.Block{Reason: api.DoNotDisrupt, Message: message, OnPods: true}
	}
	return nil
}
