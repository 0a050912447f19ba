package watch

import (
	"context"
	"sync"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"

	"github.com/nodemend/nodemend/shared/cluster"
	"github.com/nodemend/nodemend/shared/events"
)

const (
	// sendTimeout bounds one delivery. Knative's default broker answers only when the function has.
	sendTimeout = time.Minute
	// Events in flight. Those that may wait on the cloud or on a receiver have places of their own.
	maxQuick, maxSlow, maxAlerts = 32, 32, 8
)

// Run sends events until ctx ends. It returns an error only if it can't begin to watch.
func (w *Watch) Run(ctx context.Context, watcher cluster.Watcher, sink events.Sender) error {
	if err := watcher.Watch(ctx, w); err != nil {
		return err
	}
	var sending sync.WaitGroup
	defer sending.Wait()
	quick, slow, alerts := make(chan struct{}, maxQuick), make(chan struct{}, maxSlow), make(chan struct{}, maxAlerts)
	for ctx.Err() == nil {
		for _, due := range w.Due(ctx) {
			places := quick
			switch events.Type(due.Type()) {
			case events.PlanUpdated, events.TickSummary:
				places = alerts
			case events.StepPreflight, events.StepRepair, events.StepDiagnose, events.TickPoll:
				places = slow
			default:
			}
			sending.Go(func() { w.Done(due, send(ctx, sink, due, places)) })
		}
		select {
		case <-ctx.Done():
		case <-w.bell:
		case <-time.After(w.Next().Sub(w.env.Now())):
		}
	}
	return nil
}

func send(ctx context.Context, sink events.Sender, due event.Event, places chan struct{}) error {
	select {
	case places <- struct{}{}:
		defer func() { <-places }()
	case <-ctx.Done():
		return ctx.Err()
	}
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	return sink.Send(ctx, due)
}
