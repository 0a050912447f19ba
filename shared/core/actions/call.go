package actions

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/jobs"
	"github.com/nodemend/nodemend/shared/events"
	"github.com/nodemend/nodemend/shared/provider"
	"github.com/nodemend/nodemend/shared/text"
)

// Behaviour is how an action is carried out. It changes no record: the function repair does, by what it returns.
type Behaviour interface {
	// Inspect reads whether the call could be made now.
	Inspect(context.Context, Call) provider.Inspection
	// Send makes the call, and returns an id if there is something to follow. provider.EffectOf classes its error.
	Send(context.Context, Call) (id string, err error)
	// Settle judges a call that got no answer, and has had its time.
	Settle(context.Context, Call) (Settlement, error)
	// Follow reads how a call stands that was taken under that id.
	Follow(ctx context.Context, call Call, id string) (Outcome, error)
}

// Call is all that an action may go by.
type Call struct {
	Now time.Time
	// Node is nil once a replacement has removed it.
	Node    *corev1.Node
	Machine provider.Identity
	Plan    *api.Plan
	// Procedure is the one that the plan goes by. Fault is nil once it is over.
	Procedure api.Procedure
	Fault     *api.Fault
	Claim     func() events.Claim

	Providers  provider.Set
	Jobs       Jobs
	Services   Services
	Successors Successors
}

// Jobs runs Jobs on the call's node.
type Jobs interface {
	// ReadTemplate's error has the effect Refused if there is no such template, or no right to it.
	ReadTemplate(context.Context, api.JobTemplate) error
	// StartJob's error has the effect Refused if a person must mend something.
	StartJob(ctx context.Context, template api.JobTemplate, ref string, timeout time.Duration) error
	JobState(ctx context.Context, ref string) (jobs.State, error)
}

// Services are the user's repair services.
type Services interface {
	Has(name string) bool
	Ask(ctx context.Context, name string, request events.RepairRequest, now time.Time) error
}

// Settlement says what became of a call. With neither Taken nor Lost set, nothing shows.
type Settlement struct {
	Taken bool
	// Ref, if set, is what there is to follow of a call that was taken.
	Ref string
	// Lost is the evidence that it never arrived. It takes that to make another.
	Lost string
	// Doubt tells a person where to look.
	Doubt string
}

// Outcome is how a call stands that was taken.
type Outcome struct {
	Ended bool
	// Failure says why the repair failed, and News may say that it didn't.
	Failure, News string
	// Output and ExitCode are kept with the call.
	Output   string
	ExitCode *int
}

// MaxOutput bounds the output that is kept.
const MaxOutput = 500

// Delegated is the outcome of a delegated repair that has ended with those words.
func Delegated(plan *api.Plan, succeeded bool, said string) Outcome {
	agent, said := Of(plan.Action()).Agent(plan), text.Clean(said, MaxOutput)
	if !succeeded {
		return Outcome{Ended: true, Failure: fmt.Sprintf("%s failed: %q", agent, said), Output: said}
	}
	return Outcome{Ended: true, News: fmt.Sprintf("The repair by %s has ended: %q.", agent, said), Output: said}
}

// Deadline is when the plan's last call has run out of time.
func Deadline(plan *api.Plan) time.Time {
	return plan.LastCall().At.Add(plan.Procedure.RepairTimeout.Duration)
}
