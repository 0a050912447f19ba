package watch

import (
	"context"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"

	"github.com/nodemend/nodemend/shared/events"
	"github.com/nodemend/nodemend/shared/provider"
	"github.com/nodemend/nodemend/shared/redis/directory"
)

// pace is how the wait before an event is repeated grows.
type pace struct {
	first, longest time.Duration
	factor         int
}

var (
	stepPace  = pace{200 * time.Millisecond, 30 * time.Second, 2}
	pollPace  = pace{200 * time.Millisecond, 5 * time.Second, 2}
	cloudPace = pace{time.Second, 15 * time.Second, 2}
	alertPace = pace{2 * time.Second, 5 * time.Minute, 4}
)

// alertRepeats is how often notify hears of one entry.
const alertRepeats = 5

// lane sends one event at a time, and repeats it while its cause lasts.
type lane struct {
	// key names the cause. A new one is sent at once.
	key  string
	busy bool
	// wait is the pause after the delivery that ended at last.
	wait      time.Duration
	last      time.Time
	succeeded int
	// finished is a key that needs no more events.
	finished string
}

// offer reports whether to send now, or else when to offer again. An empty key is no cause.
func (l *lane) offer(key string, pace pace, now time.Time) (send bool, again time.Time) {
	switch at := l.last.Add(l.wait); {
	case l.busy:
		return false, time.Time{}
	case key == "":
		l.key = ""
		return false, time.Time{}
	case key != l.key:
		l.key, l.wait, l.succeeded = key, pace.first, 0
	case now.Before(at):
		return false, at
	default:
		l.wait = min(l.wait*time.Duration(pace.factor), pace.longest)
	}
	l.busy = true
	return true, time.Time{}
}

func (l *lane) done(err error, now time.Time) {
	l.busy, l.last = false, now
	if err == nil {
		l.succeeded++
	}
}

// flight is an event on its way.
type flight struct {
	lane  *lane
	claim claim
}

// ticker sends one event at a time, at an interval.
type ticker struct {
	at   time.Time
	busy bool
}

func (t *ticker) due(now time.Time, interval time.Duration) bool {
	if t.busy || now.Before(t.at) {
		return false
	}
	t.busy, t.at = true, now.Add(interval)
	return true
}

func (t *ticker) next() time.Time {
	if t.busy {
		return time.Time{}
	}
	return t.at
}

func (w *Watch) ticks(ctx context.Context) []event.Event {
	var due []event.Event
	if w.poll.due(w.now, w.options.PollInterval) {
		w.publishDirectory(ctx)
		due = append(due, w.newEvent(events.TickPoll, ""))
	}
	if w.summary.due(w.now, w.options.SummaryInterval) {
		due = append(due, w.newEvent(events.TickSummary, ""))
	}
	return due
}

// publishDirectory may fail: a poll without it lists the nodes itself.
func (w *Watch) publishDirectory(ctx context.Context) {
	entries := make([]provider.Entry, 0, len(w.nodes))
	for _, t := range w.nodes {
		if t.listed != nil {
			entries = append(entries, *t.listed)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, writePatience)
	defer cancel()
	if err := directory.Publish(ctx, w.env.Redis, entries); err != nil {
		w.env.Log.Warn("the directory of nodes could not be written to Redis", "error", err)
	}
}
