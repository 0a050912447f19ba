package notify

import (
	"time"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/parts"
)

const day = 24 * time.Hour

// never is later than any reminder.
var never = time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC)

// pace is how a request is repeated. It counts from the start of the wait, so it needs no memory.
type pace struct {
	every time.Duration
	// backsOff doubles the wait's age from one reminder to the next.
	backsOff bool
}

// paceOf backs off for a machine that waits for parts, unless it keeps a slot from others.
func paceOf(record *api.RepairPlan, now time.Time, every time.Duration) pace {
	return pace{every, parts.WaitOf(record, now) != nil && record.Status.SlotPool == ""}
}

// nextReminder returns the first after now, for a wait that began at since.
func (r *Receiver) nextReminder(p pace, since, now time.Time) time.Time {
	if channels[r.Kind].holdsState {
		return now.Add(refreshEvery)
	}
	age := max(now.Sub(since), 0)
	if p.backsOff {
		for next := p.every; next < day; next *= 2 {
			if next > age {
				return since.Add(next)
			}
		}
		if r.wantsTopic(api.TopicSummary) {
			return never
		}
		p.every = max(p.every, day)
	}
	return since.Add(age.Truncate(p.every) + p.every)
}
