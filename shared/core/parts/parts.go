// Package parts says which machines wait for parts or for someone's hands, who has each, and what the wait has cost.
package parts

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/text"
)

// MaxTextBytes bounds a ticket, a name and a reason.
const MaxTextBytes = 256

// Keeper is the kind of party that has a machine.
type Keeper string

// The keepers.
const (
	// Nobody has taken the machine, though only a person can mend it.
	Nobody Keeper = "Nobody"
	// Person has held it.
	Person Keeper = "Person"
	// Service is the user's repair service.
	Service Keeper = "Service"
	// Cloud is repairing the hardware.
	Cloud Keeper = "Cloud"
)

// Wait is a machine that is out of service until someone has worked on it. Each string is safe to show on one line.
type Wait struct {
	Node   string `json:"node"`
	Fault  string `json:"fault,omitempty"`
	Keeper Keeper `json:"keeper"`
	// Who names the person or the service, and Assignee whoever has the service's ticket.
	Who      string `json:"who,omitempty"`
	Assignee string `json:"assignee,omitempty"`
	// Why is the reason that a person gave.
	Why string `json:"why,omitempty"`
	// Ticket is the one that was given. Failing that, it is the id by which the service or the cloud knows the repair.
	Ticket string `json:"ticket,omitempty"`
	// Since is when the node went out of service, under this plan or those that it has taken over from.
	Since time.Time `json:"since"`
	GPUs  int64     `json:"gpus"`
	// GPUHours is the time since then, multiplied by the GPUs and rounded down.
	GPUHours int64 `json:"gpuHours"`
}

// WaitOf returns nil for a node that doesn't wait so.
func WaitOf(record *api.RepairPlan, now time.Time) *Wait {
	status := &record.Status
	plan := status.OpenPlan()
	if plan == nil {
		return nil
	}
	w := Wait{Node: record.Name, Fault: plan.Fault, Ticket: plan.Ticket}
	switch {
	case plan.Hold != nil:
		w.Keeper, w.Who, w.Why = Person, plan.Hold.By, plan.Hold.Reason
	case plan.Stage == api.StageAwaiting && plan.Action() == api.ActionExternal:
		w.Keeper, w.Who, w.Assignee, w.Ticket = Service, plan.Procedure.Service, plan.Assignee, cmp.Or(plan.Ticket, plan.ID)
	case plan.Procedure.ErasesDisks && faults.PhaseOf(status.FindFault(plan.Fault, plan.EventID)) == faults.Executing:
		w.Keeper, w.Ticket = Cloud, cmp.Or(plan.Ticket, plan.EventID)
	case plan.Stage == api.StageAwaitingPerson, plan.Stage == api.StageFailed:
		w.Keeper = Nobody
	default:
		return nil
	}
	w.Since, w.GPUs = outage(status)
	w.GPUHours = int64(max(now.Sub(w.Since), 0).Hours() * float64(w.GPUs))
	for _, field := range []*string{&w.Node, &w.Fault, &w.Who, &w.Assignee, &w.Why, &w.Ticket} {
		*field = text.Clean(*field, MaxTextBytes)
	}
	return &w
}

// outage goes back through the plans that handed the node on cordoned. A later one may have seen fewer GPUs, or none.
func outage(status *api.RepairPlanStatus) (since time.Time, gpus int64) {
	plan := status.Plan
	began := plan.CreatedAt.Time
	since, gpus = cmp.Or(plan.Milestones.Cordoned, &plan.CreatedAt).Time, max(plan.GPUs, 0)
	for _, past := range slices.Backward(status.History) {
		if past.EndedAt.Time.Before(began) || past.Milestones.Cordoned == nil {
			break
		}
		began, since, gpus = past.CreatedAt.Time, past.Milestones.Cordoned.Time, max(gpus, past.GPUs)
	}
	return since.UTC(), gpus
}

// ByCost orders waits with the dearest first, then the longest.
func ByCost(a, b Wait) int {
	return cmp.Or(cmp.Compare(b.GPUHours, a.GPUHours), a.Since.Compare(b.Since), cmp.Compare(a.Node, b.Node))
}

// Keeping says who has the machine, and under which ticket: `held by alice ("GPU 3"), ticket OPS-1`.
func (w Wait) Keeping() string {
	var words string
	switch w.Keeper {
	case Person:
		words = "held by " + cmp.Or(w.Who, "a person")
		if w.Why != "" {
			words += ` ("` + w.Why + `")`
		}
	case Service:
		words = "with the service " + w.Who
		if w.Assignee != "" {
			words += " (" + w.Assignee + ")"
		}
	case Cloud:
		words = "with the cloud"
	case Nobody:
		words = "nobody has taken it"
	}
	return strings.TrimSuffix(words+", ticket "+w.Ticket, ", ticket ")
}

// Cost says what the wait has cost: "out of service for 3d2h, 592 GPU-hours so far".
func (w Wait) Cost(now time.Time) string {
	out := max(now.Sub(w.Since), 0)
	if out >= time.Minute {
		out = out.Truncate(time.Minute)
	}
	words := "out of service for " + text.Duration(out.Truncate(time.Second))
	if w.GPUHours > 0 {
		words += fmt.Sprintf(", %s so far", text.Count(int(w.GPUHours), "GPU-hour"))
	}
	return words
}
