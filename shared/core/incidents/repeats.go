package incidents

import (
	"fmt"
	"slices"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/actions"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/core/view"
	"github.com/nodemend/nodemend/shared/text"
)

// TooMany says why the open plan's machine goes to a person in place of its repair, or returns "".
// The cloud's own repair is never withheld, nor is the rest of a ladder that has begun.
func TooMany(v *view.View) string {
	plan := v.Plan()
	if v.Policy() == nil || plan.EventID != "" || !isIncident(v) {
		return ""
	}
	count, within := v.Policy().Repeats()
	this := continued(v)
	begun := func(a api.Attempt) bool { return !actions.Of(a.Action).InPlace }
	if count == 0 || this != nil && (this.Retried || slices.ContainsFunc(this.Repairs, begun)) {
		return ""
	}
	began := plan.CreatedAt
	if this != nil {
		began = this.At
	}
	var before []string
	for _, past := range Own(v.Node, v.Status().Incidents) {
		if (this == nil || past.ID != this.ID) && began.Sub(past.At.Time) < within {
			before = append(before, Words(&past))
		}
	}
	if len(before)+1 < count {
		return ""
	}
	slices.Reverse(before)
	return fmt.Sprintf("the machine has had %d incidents within %s. Before this one: %s. For its vendor: nodemend claim %s",
		len(before)+1, text.Duration(within), text.List(before, 3), v.Name)
}

// HandOver makes the open plan isolate its node for that reason.
func HandOver(v *view.View, why string) {
	plan := v.Plan()
	plan.Recurrence, plan.Repeat, plan.Drain.Scope = why, &api.Repeat{}, nil
	if faults.IsReady(v.Node) {
		plan.Repeat.BootID = v.BootID()
	}
}

// Words sums an incident up.
func Words(incident *api.Incident) string {
	name := "a fault"
	if len(incident.Faults) > 0 {
		name = incident.Faults[0].Name
	}
	words := name + " on " + incident.At.UTC().Format("2 Jan")
	if last := len(incident.Repairs) - 1; last >= 0 {
		words += " (" + string(incident.Repairs[last].Action) + ")"
	}
	return words
}

// Retried notes that a person wants the open plan's incident repaired, however many came before.
func Retried(v *view.View) {
	incident := Current(v.Status())
	if v.Plan() == nil {
		incident = latest(v)
	}
	if incident != nil {
		incident.Retried = true
	}
}
