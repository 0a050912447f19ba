package triage

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/actions"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/core/view"
	"github.com/nodemend/nodemend/shared/text"
)

// maxCrossings is how often a fault may pass its threshold within the recurrence window before a person is asked.
const maxCrossings = 3

// Recurrence says why another repair of this fault is not worth trying, or returns "".
func Recurrence(v *view.View, f *api.Fault) string {
	if f.Retried || f.Source == api.FromRequest {
		return ""
	}
	window := v.Policy().RecurrenceWindow()
	for _, past := range slices.Backward(v.Status().History) {
		switch {
		case past.Fault != f.Name || past.EventID != f.EventID() || past.Machine.NodeUID != v.Node.UID:
		case past.Device != nil && f.Device != nil && !past.Device.Is(f.Device) && (actions.Of(past.Action).Scoped || f.Since.Before(past.Milestones.Repaired)): // That repair wasn't for it.
		case past.Outcome == api.Failed && !past.EndedAt.Before(&f.Since):
			return "an earlier repair of it failed"
		case past.Outcome == api.Succeeded && f.Event == nil && f.Since.Sub(past.EndedAt.Time) < window:
			return fmt.Sprintf("it came back within %s of its last repair", text.Duration(window))
		}
	}
	if len(f.Crossings) == maxCrossings && within(f.Crossings, window) {
		return fmt.Sprintf("it has come %d times within %s", maxCrossings, text.Duration(window))
	}
	return ""
}

func within(times []metav1.MicroTime, window time.Duration) bool {
	return times[len(times)-1].Sub(times[0].Time) < window
}

// Above returns the fault as it stands once that action, on that rung, has been tried, and whether its rule has another.
// A light action may share its rung with the next, so it is ruled out instead.
func Above(v *view.View, f *api.Fault, tried api.Action, rung int, light bool) (api.Fault, bool) {
	higher := *f
	if higher.Rung, higher.Retried = rung+1, true; light {
		higher.Rung, higher.RuledOut = rung, append(slices.Clone(f.RuledOut), tried)
	}
	h := v.Handling(&higher)
	return higher, v.Enforcing() && !f.Test && h.Acts() && h.Procedure.Rung >= higher.Rung && f.Action != tried
}

// climbIfReturned is for a fault that has just become due.
func climbIfReturned(v *view.View, f *api.Fault) {
	if plan := v.Plan(); v.Policy() == nil || plan != nil && plan.Fault == f.Name {
		return
	}
	for _, past := range slices.Backward(v.Status().History) {
		if past.Fault != f.Name || past.Machine.NodeUID != v.Node.UID || past.Outcome != api.Succeeded || actions.Of(past.Action).Scoped && f.Device != nil && !past.Device.Is(f.Device) {
			continue
		}
		higher, exists := Above(v, f, past.Action, past.Rung, actions.Of(past.Action).Scoped)
		if past.RepairSent && f.Since.Sub(past.EndedAt.Time) < v.Policy().RecurrenceWindow() && exists {
			*f = higher
			v.Note(api.TopicPlan, api.RepairEscalated, f.Name, faults.Called(f.Name)+" came back after the action "+string(past.Action)+", so the rule's next action is tried.")
		}
		return
	}
}
