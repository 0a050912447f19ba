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
	// trouble says why the cluster can't be read.
	trouble error
}

func noPulse(err error) pulse { return pulse{explain.UnknownHealer("the cluster can't be read"), err} }

func takePulse(ctx context.Context, client *kube.Client) pulse {
	policies, now, err := client.DatedPolicies(ctx)
	if err != nil {
		return noPulse(err)
	}
	return pulse{healer: explain.HealerOf(policies, now)}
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
			if err := client.Check(ctx); err != nil {
				latest.Store(new(noPulse(err)))
			} else {
				latest.Store(new(takePulse(ctx, client)))
			}
		}
	}()
	return func() pulse { return *latest.Load() }
}
