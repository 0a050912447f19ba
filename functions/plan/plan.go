// Package plan looks at a node afresh, which opens, steers and ends its plan, and gets that plan a slot.
package plan

import (
	"context"
	"errors"
	"slices"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/drains"
	"github.com/nodemend/nodemend/shared/core/gate"
	"github.com/nodemend/nodemend/shared/core/hypernodes"
	"github.com/nodemend/nodemend/shared/core/plans"
	"github.com/nodemend/nodemend/shared/core/review"
	"github.com/nodemend/nodemend/shared/core/view"
	"github.com/nodemend/nodemend/shared/events"
	"github.com/nodemend/nodemend/shared/pass"
	"github.com/nodemend/nodemend/shared/redis/limits"
)

// New returns the function.
func New(env pass.Env) events.Handler { return env.Handler(queue) }

// queue looks at the node's pods before it asks for a slot, since they can put the plan off.
func queue(ctx context.Context, p *pass.Pass) error {
	// A hypernode's other nodes go by this one's survey, whatever it waits for itself.
	if p.Task != view.Queue || p.Block != nil && !gate.AwaitsSurvey(p.View) && p.Plan().HyperNode == nil {
		return nil
	}
	running, err := p.Env.Cluster.Pods(ctx, p.Name)
	if err != nil {
		return err
	}
	if _, err := drains.Rescope(p.View, running); err != nil {
		return err
	}
	plan := p.Plan()
	before, blocked := plan.Work, !p.May(view.Queue)
	unseen := before == nil
	if protected := Survey(p.View, running); p.Policy() != nil && (unseen || !slices.Equal(before.Protected, plan.Work.Protected)) {
		p.WarnOfAnnotations(ctx, protected)
	}
	if review.Review(p.View); p.Plan() != plan || !p.May(view.Queue) {
		return nil
	}
	if blocked || unseen && (len(plan.Work.Gangs) > 0 || plan.HyperNode != nil) {
		return nil // The pool's count must learn who may go, and with whom, before it says whose turn it is.
	}
	return admit(ctx, p)
}

var errUnbuilt = errors.New("its count of the pool is lost, and hasn't been rebuilt yet")

func admit(ctx context.Context, p *pass.Pass) error {
	plan := p.Plan()
	pool := p.Policy().Counted(plan.Pool)
	if plan.Slot == nil {
		verdict, err := limits.Take(ctx, p.Env.Redis, limits.Claim{
			Pool: plan.PoolKey(), Node: p.Name, Seats: plans.Seats(p.Record), MayExceed: p.Policy().Spec.HyperNodeMayExceed, Now: p.Now,
		})
		if verdict == limits.Unbuilt {
			err = errUnbuilt
		}
		switch {
		case err != nil:
			p.Say(api.LimiterUnavailable, "No repair starts while Redis can't admit it: "+err.Error()+".")
			return err
		case verdict == limits.Full:
			WaitForSlot(p.View, pool.Slots)
			return nil
		case verdict != limits.Taken:
			return nil // The policy's status or the record says why in a moment, or watch puts Redis right.
		}
	}
	// Redis knows no cap, and grants a slot that is held already. An admission that can't be confirmed would be written again and again.
	if plan.Slot == nil && pool.OutOfService+len(plans.Seats(p.Record)) > pool.OutOfServiceLimit {
		room, err := roomOutOfService(ctx, p, pool.OutOfServiceLimit)
		if err != nil {
			return err
		}
		if !room {
			WaitForSlot(p.View, pool.Slots)
			return nil
		}
	}
	if protected, err := siblingProtected(ctx, p); err != nil || protected {
		return err // It is that node's turn too, so it is about to say so.
	}
	return confirm(ctx, p)
}

// siblingProtected looks at the pods of a hypernode's other nodes, whose slots are taken with this one, since their surveys may be old.
func siblingProtected(ctx context.Context, p *pass.Pass) (bool, error) {
	for _, sibling := range plans.Seats(p.Record) {
		if sibling == p.Name {
			continue
		}
		if other := hypernodes.Sibling(p.View, sibling); other != nil && other.PersonAsked {
			continue // Its drain is over, so it would never say that it waits.
		}
		running, err := p.Env.Cluster.Pods(ctx, sibling)
		if err != nil {
			return false, err
		}
		if protects(p.View, running) {
			return true, nil
		}
	}
	return false, nil
}

// confirm checks Redis's word, since Redis can lose a write. The plan shows its
// admission first and counts afterwards, so of two that race, at least one sees the other.
// Even a limit of 100% can be exceeded, since a hypernode keeps the slot of a node that leaves the pool.
func confirm(ctx context.Context, p *pass.Pass) error {
	plan := p.Plan()
	plans.Admit(p.View)
	if err := p.Commit(ctx); err != nil {
		return err
	}
	generation, limit := p.Policy().Generation, p.Policy().Counted(plan.Pool).OutOfServiceLimit
	records, err := rivals(ctx, p)
	if err != nil {
		return err
	}
	room, err := roomOutOfService(ctx, p, limit)
	if err != nil {
		return err
	}
	held := map[string]bool{}
	for i := range records {
		if records[i].Status.SlotPool != plan.PoolKey() {
			continue
		}
		for _, seat := range plans.Seats(&records[i]) {
			held[seat] = true
		}
	}
	if err := p.ReadPolicies(ctx); err != nil {
		return err
	}
	if review.Review(p.View); p.Plan() != plan || plan.Slot == nil || !p.May(view.Queue) || p.Policy().Generation != generation ||
		p.Policy().Counted(plan.Pool).OutOfServiceLimit != limit {
		return nil
	}
	if slots := p.Policy().Counted(plan.Pool).Slots; !room || !plans.Fits(held, plans.Seats(p.Record), slots, p.Policy().Spec.HyperNodeMayExceed) || !withinRepairBudget(p.View, records) {
		WaitForSlot(p.View, slots)
		return nil
	}
	Confirm(p.View)
	return nil
}

// roomOutOfService is the same check for the pool's cap on drained nodes.
func roomOutOfService(ctx context.Context, p *pass.Pass, limit int) (bool, error) {
	if limit == 0 || !gate.NeedsRoom(p.View) {
		return true, nil
	}
	records, err := p.Env.Cluster.PlansOutOfService(ctx, p.Plan().PoolKey(), p.Record.ResourceVersion)
	out := map[string]bool{}
	for i := range records {
		for _, seat := range plans.OutSeats(&records[i]) {
			out[seat] = true
		}
	}
	return plans.Fits(out, plans.Seats(p.Record), limit, false), err
}

// rivals lists the plans in the pool's slots or, since a budget also counts plans that have ended, all records.
func rivals(ctx context.Context, p *pass.Pass) ([]api.RepairPlan, error) {
	if p.Policy().Spec.Budgets.RepairsPerHour > 0 {
		return p.Env.Cluster.Plans(ctx)
	}
	return p.Env.Cluster.PlansInSlots(ctx, p.Plan().PoolKey(), p.Record.ResourceVersion)
}
