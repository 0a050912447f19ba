package ingest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/http"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodemend/nodemend/shared/core/actions"
	"github.com/nodemend/nodemend/shared/core/parts"
	"github.com/nodemend/nodemend/shared/core/plans"
	"github.com/nodemend/nodemend/shared/core/view"
	"github.com/nodemend/nodemend/shared/events"
	"github.com/nodemend/nodemend/shared/pass"
	"github.com/nodemend/nodemend/shared/text"
)

// answer hands a repair service's result to the plan that asked for it.
func (in *ingester) answer(ctx context.Context, data []byte) ([]string, error) {
	const shape = `send data such as {"node":"gpu-1","plan":"<the request's>","outcome":"Succeeded","message":""}`
	var said events.RepairAnswer
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	switch err := decoder.Decode(&said); {
	case err != nil:
		return nil, malformed("data can't be read (%.200s); %s", text.JSONCause(err), shape)
	case said.Plan == "" || len(validation.IsDNS1123Subdomain(said.Node)) > 0:
		return nil, malformed("data needs the request's node and plan; %s", shape)
	case said.Outcome != events.Succeeded && said.Outcome != events.Failed && said.Outcome != events.InProgress:
		return nil, malformed(`data.outcome is %.20q; send "Succeeded" or "Failed", or "InProgress" with a ticket`, said.Outcome)
	case max(len(said.Ticket), len(said.Assignee)) > parts.MaxTextBytes:
		return nil, malformed("data.ticket and data.assignee may have %d bytes each", parts.MaxTextBytes)
	}
	var taken bool
	err := in.env.RunUntilSaved(ctx, said.Node, func(_ context.Context, p *pass.Pass) error {
		taken = serviceAnswered(p.View, said)
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case !taken:
		return nil, problem(http.StatusGone, "no plan %.64q on %s waits for an answer; it has had one, or has ended, so don't send this again", said.Plan, said.Node)
	}
	return []string{"recorded; follow it with: nodemend why " + said.Node}, nil
}

// serviceAnswered takes a service's answer, and reports whether that plan was waiting for one.
func serviceAnswered(v *view.View, said events.RepairAnswer) bool {
	plan := v.Plan()
	if v.Node == nil || plan == nil || plan.ID != said.Plan || !actions.Of(plan.Action()).Answers {
		return false
	}
	if plan.Unsettled() {
		plans.Accepted(v) // The answer has overtaken the reply to the request.
	}
	if !plans.Delegated(v.Plan()) {
		return false
	}
	plan.Ticket = cmp.Or(text.Clean(said.Ticket, parts.MaxTextBytes), plan.Ticket)
	plan.Assignee = cmp.Or(text.Clean(said.Assignee, parts.MaxTextBytes), plan.Assignee)
	if said.Outcome != events.InProgress {
		plans.CallEnded(v, actions.Delegated(plan, said.Outcome == events.Succeeded, said.Message))
	}
	return true
}
