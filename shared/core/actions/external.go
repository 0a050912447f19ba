package actions

import (
	"context"
	"fmt"
	"time"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/events"
	"github.com/nodemend/nodemend/shared/provider"
)

// External asks a service of the user's, and waits for its answer.
var External = register(Action{
	Name: api.ActionExternal, Delegated: true, Answers: true, Behaviour: external{},
	Suits: func(d *faults.Definition, _ api.RepairRule) bool { return d.Event == "" }, // Only the provider's own call settles its event.
	Prepare: func(p *api.Procedure, _ *faults.Definition, rule api.Rule) {
		p.Service, p.KeepsBoot, p.RepairTimeout.Duration = rule.Repair.Service, rule.Repair.KeepsBoot, rule.Repair.Timeout.Or(24*time.Hour)
	},
	Ref:   func(plan *api.Plan) string { return plan.ID },
	Words: func(p api.Procedure) string { return "ask the service " + p.Service + " for the repair" },
	Deed:  func(p api.Procedure) string { return "ask the service " + p.Service + " to repair it" },
	Agent: func(plan *api.Plan) string { return "the service " + plan.Procedure.Service },
})

type external struct{}

func (external) Inspect(_ context.Context, c Call) provider.Inspection {
	if service := c.Plan.Procedure.Service; !c.Services.Has(service) {
		return provider.Obstacle("nodemend knows no service %s. Start it with --repair-service %[1]s=URL", service)
	}
	return provider.Inspection{}
}

func (external) Send(ctx context.Context, c Call) (string, error) {
	plan := c.Plan
	return "", c.Services.Ask(ctx, plan.Procedure.Service, events.RepairRequest{
		Node: c.Node.Name, ProviderID: plan.Machine.ProviderID, BootID: plan.BootID, Plan: plan.ID,
		Fault: plan.Fault, Message: c.Fault.Message, Deadline: Deadline(plan).UTC(), Claim: c.Claim(),
	}, c.Now)
}

func (external) Settle(_ context.Context, c Call) (Settlement, error) {
	return Settlement{Doubt: fmt.Sprintf(
		"The request %s to the service %s got no reply, and may have arrived. Look at that service before it is asked again.", c.Plan.ID, c.Plan.Procedure.Service)}, nil
}

// Follow learns nothing, as the answer comes through ingest.
func (external) Follow(context.Context, Call, string) (Outcome, error) { return Outcome{}, nil }
