package watch

import (
	"context"
	"sync"
	"time"

	"github.com/nodemend/nodemend/shared/events"
)

const (
	// Events in flight. Those that may wait on the cloud or on a receiver have places of their own.
	maxQuick, maxSlow, maxAlerts = 32, 32, 8
	// maxYield is the longest that a step waits for a storm's cordons.
	maxYield = time.Minute
)

// places bounds the events in flight. While more cordons are due than fit, other steps
// yield to them: each moment that a broken node is schedulable, a job may land on it.
type places struct {
	quick, slow, alerts chan struct{}

	mutex   sync.Mutex
	cordons int
	// calm is nil, or closes when the cordons fit again.
	calm chan struct{}
}

func newPlaces() *places {
	return &places{quick: make(chan struct{}, maxQuick), slow: make(chan struct{}, maxSlow), alerts: make(chan struct{}, maxAlerts)}
}

// take waits for a place for an event. Unless ctx has ended, the place must be given back.
func (p *places) take(ctx context.Context, kind events.Type) (giveBack func(), err error) {
	lane, cordons := p.quick, 0
	switch kind {
	case events.PlanUpdated, events.TickSummary:
		lane = p.alerts
	case events.StepCordon:
		cordons = 1
	case events.StepPreflight, events.StepRepair, events.StepDiagnose, events.TickPoll:
		lane = p.slow
	default:
	}
	if calm := p.count(cordons); calm != nil && cordons == 0 && lane != p.alerts {
		select {
		case <-calm:
		case <-time.After(maxYield):
		case <-ctx.Done():
		}
	}
	select {
	case lane <- struct{}{}:
		return func() { <-lane; p.count(-cordons) }, nil
	case <-ctx.Done():
		p.count(-cordons)
		return nil, ctx.Err()
	}
}

func (p *places) count(cordons int) (calm <-chan struct{}) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	switch p.cordons += cordons; {
	case p.cordons > maxQuick && p.calm == nil:
		p.calm = make(chan struct{})
	case p.cordons <= maxQuick && p.calm != nil:
		close(p.calm)
		p.calm = nil
	}
	return p.calm
}
