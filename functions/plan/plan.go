// Package plan looks at a node afresh, which opens, steers and ends its plan, and gets that plan a slot.
package plan

import (
	"context"
	"errors"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/decide"
	"github.com/nodemend/nodemend/shared/events"
	"github.com/nodemend/nodemend/shared/limits"
	"github.com/nodemend/nodemend/shared/step"
)

// New returns the function.
func New(env step.Env) events.Handler { return env.Handler(step.When(api.StepQueue, admit)) }

var errUnbuilt = errors.New("its count of the pool is lost, and hasn't been rebuilt yet")

func admit(ctx context.Context, p *step.Pass) error {
	plan := p.Plan()
	pool := p.Policy().Counted(plan.Pool)
	if plan.Slot == nil {
		verdict, err := limits.Take(ctx, p.Env.Redis, plan.PoolKey(), decide.Seats(p.Record), p.Policy().Spec.HyperNodeMayExceed)
		if verdict == limits.Unbuilt {
			err = errUnbuilt
		}
		switch {
		case err != nil:
			p.Say(api.LimiterUnavailable, "No repair starts while Redis can't admit it: "+err.Error()+".")
			return err
		case verdict == limits.Full:
			p.WaitForSlot(pool.Slots)
			return nil
		case verdict == limits.Tripped:
			return nil // The policy's status says so in a moment.
		}
	}
	if pool.Slots >= pool.Size {
		p.Confirm()
		return nil
	}
	return confirm(ctx, p)
}

// confirm checks Redis's word, since Redis can lose a write. The plan shows its
// admission first and counts afterwards, so of two that race, at least one sees the other.
func confirm(ctx context.Context, p *step.Pass) error {
	plan := p.Plan()
	p.Admit()
	if err := p.Commit(ctx); err != nil {
		return err
	}
	admitted, err := p.Env.Cluster.PlansInSlots(ctx, plan.PoolKey())
	if err != nil {
		return err
	}
	held := map[string]bool{}
	for i := range admitted {
		for _, seat := range decide.Seats(&admitted[i]) {
			held[seat] = true
		}
	}
	if err := p.ReadPolicies(ctx); err != nil {
		return err
	}
	if p.Review(); p.Plan() != plan || plan.Slot == nil || !p.Cleared(api.StepQueue) {
		return nil
	}
	if slots := p.Policy().Counted(plan.Pool).Slots; !decide.Fits(held, decide.Seats(p.Record), slots, p.Policy().Spec.HyperNodeMayExceed) {
		p.WaitForSlot(slots)
		return nil
	}
	p.Confirm()
	return nil
}
