// Package verify judges whether a node has recovered.
package verify

import (
	"context"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/events"
	"github.com/nodemend/nodemend/shared/step"
)

// New returns the function.
func New(env step.Env) events.Handler {
	return env.Handler(step.When(api.StepVerify, func(_ context.Context, p *step.Pass) error {
		p.Verify()
		return nil
	}))
}
