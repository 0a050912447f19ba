package repair

import (
	"cmp"
	"context"
	"time"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/actions"
	"github.com/nodemend/nodemend/shared/core/claims"
	"github.com/nodemend/nodemend/shared/core/health"
	"github.com/nodemend/nodemend/shared/core/plans"
	"github.com/nodemend/nodemend/shared/core/power"
	"github.com/nodemend/nodemend/shared/core/review"
	"github.com/nodemend/nodemend/shared/events"
	"github.com/nodemend/nodemend/shared/pass"
	"github.com/nodemend/nodemend/shared/provider"
	"github.com/nodemend/nodemend/shared/text"
)

// saveAnswerWithin bounds the write of the cloud's answer, which outlives a canceled request.
const saveAnswerWithin = 10 * time.Second

var errTooLate = &provider.Error{Message: "not sent, because the pass was held up for too long", Effect: provider.Retry}

// call writes the intent, and only then calls: the cloud takes no idempotency
// token, so the one pass that wins that write is the one that may.
func call(ctx context.Context, p *pass.Pass) error {
	p.ReadClock()
	planID, intent := p.Plan().ID, Intend(p.View)
	p.Say(api.RepairSettling, "Making the call.")
	if err := p.Commit(ctx); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	ref, answer := "", error(errTooLate)
	var unmarked error
	if node := power.Marked(p.View, false); node != nil { // The Node must know too, lest the record be deleted while the machine is off.
		if unmarked = p.EditNode(ctx, node, ""); unmarked != nil {
			answer = &provider.Error{Message: "not sent: " + unmarked.Error(), Effect: provider.Retry}
		}
	}
	if left := intent.At.Add(callWindow(p.Procedure())).Sub(p.Env.Now()); left > 0 && unmarked == nil {
		callCtx, cancel := context.WithTimeout(ctx, left)
		defer cancel()
		action, c := callOf(p)
		ref, answer = action.Send(callCtx, c)
	}
	ctx, cancel := context.WithTimeout(ctx, saveAnswerWithin)
	defer cancel()
	return p.Amend(ctx, func(*api.RepairPlanStatus) { Answer(p.View, planID, intent, ref, answer) })
}

// callOf gives the open plan's action what it may go by.
func callOf(p *pass.Pass) (actions.Behaviour, actions.Call) {
	return actions.Of(p.Plan().Action()).Behaviour, actions.Call{
		Now: p.Now, Node: p.Node, Machine: p.Machine, Plan: p.Plan(), Procedure: p.Procedure(), Fault: p.Fault(),
		Claim:     func() events.Claim { return claims.Of(p.Record, p.Node, p.Catalogue(), p.Now) },
		Providers: p.Env.Providers, Jobs: p, Services: p.Env.Services, Successors: successors{p},
	}
}

func inspect(ctx context.Context, p *pass.Pass) provider.Inspection {
	action, c := callOf(p)
	return action.Inspect(ctx, c)
}

// settle judges a call that got no answer and has had its time. It takes positive evidence to send another.
func settle(ctx context.Context, p *pass.Pass) error {
	action, c := callOf(p)
	switch settled, err := action.Settle(ctx, c); {
	case err != nil:
		return err
	case settled.Taken:
		p.Plan().LastCall().Ref = cmp.Or(settled.Ref, p.Plan().LastCall().Ref)
		plans.Accepted(p.View)
	case settled.Lost != "":
		lost(p.View, settled.Lost)
	default:
		p.Plan().LastCall().Doubt = settled.Doubt
	}
	return nil
}

func follow(ctx context.Context, p *pass.Pass) error {
	action, c := callOf(p)
	taken := plans.TakenCall(p.Plan(), p.Plan().Action())
	outcome, err := action.Follow(ctx, c, taken.Ref)
	switch {
	case err != nil:
	case outcome.Ended:
		plans.CallEnded(p.View, outcome)
	case plans.Replacing(p.Plan()):
		taken.Output = text.Clean(outcome.Output, actions.MaxOutput)
	}
	return err
}

// successors is actions.Successors.
type successors struct{ *pass.Pass }

func (s successors) Unfit(ctx context.Context, name string) (string, error) {
	other, err := s.Env.Load(ctx, name)
	if err != nil {
		return "", err
	}
	if name == s.Name {
		other.Record = &api.RepairPlan{} // It is still the old machine's.
	}
	review.Review(other.View)
	return health.Unfit(other.View, s.Plan()), nil
}
