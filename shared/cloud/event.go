package cloud

import "time"

// Phase is where an ECS system event stands. It keeps ECS's word even when that
// is none of those below: such a phase is neither waiting nor final.
type Phase string

// The phases of an ECS system event.
const (
	Inquiring Phase = "Inquiring"
	Scheduled Phase = "Scheduled"
	Executing Phase = "Executing"
	Executed  Phase = "Executed"
	// Avoided is a success: someone did the work through the API first.
	Avoided  Phase = "Avoided"
	Canceled Phase = "Canceled"
	Failed   Phase = "Failed"
)

const finalOrder = 4

var phaseOrder = map[Phase]int{
	Inquiring: 1, Scheduled: 2, Executing: 3,
	Executed: finalOrder, Avoided: finalOrder, Canceled: finalOrder, Failed: finalOrder,
}

// Known reports whether the phase is a documented one.
func (p Phase) Known() bool { return p.Order() > 0 }

// Waiting reports whether ECS has yet to start the work.
func (p Phase) Waiting() bool { return p == Inquiring || p == Scheduled }

// Final reports whether the event has ended, well or badly.
func (p Phase) Final() bool { return p.Order() == finalOrder }

// Order is lower for an older phase. Final phases share the highest, and an
// unknown phase has 0.
func (p Phase) Order() int { return phaseOrder[p] }

// Event is an ECS system event.
type Event struct {
	ID, InstanceID, Type string
	Phase                Phase
	// NotBefore is when ECS starts by itself, and is zero if it has named no time.
	Published, NotBefore time.Time
	Reason               string
}

// Events is a listing of ECS system events.
type Events struct {
	Events []Event
	// Malformed has a sentence for each entry that couldn't be read.
	Malformed []string
}
