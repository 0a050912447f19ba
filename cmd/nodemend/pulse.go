package main

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/nodemend/nodemend/cli/explain"
	"github.com/nodemend/nodemend/shared/kube"
)

const checkEvery = 5 * time.Second

// pulse is what a mirror can't say of itself, as it reconnects in silence.
type pulse struct {
	healer explain.Healer
	// trouble says why the cluster can't be read, and readAt is when it last could.
	trouble error
	readAt  time.Time
}

// next looks again.
func (p pulse) next(ctx context.Context, client *kube.Client) pulse {
	policies, now, err := client.DatedPolicies(ctx)
	if err == nil {
		err = client.Check(ctx)
	}
	if err != nil {
		return pulse{explain.UnknownHealer("the cluster can't be read"), err, p.readAt}
	}
	return pulse{healer: explain.HealerOf(policies, now), readAt: time.Now()}
}

func takePulse(ctx context.Context, client *kube.Client) pulse {
	return pulse{readAt: time.Now()}.next(ctx, client)
}

// followPulse returns the latest pulse, until ctx ends.
func followPulse(ctx context.Context, client *kube.Client) func() pulse {
	var latest atomic.Pointer[pulse]
	latest.Store(new(takePulse(ctx, client)))
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(checkEvery):
			}
			latest.Store(new(latest.Load().next(ctx, client)))
		}
	}()
	return func() pulse { return *latest.Load() }
}
