package simcloud

import (
	"cmp"
	"net/http"
	"slices"
	"time"
)

// Call is a correctly signed request that arrived.
type Call struct {
	At     time.Time
	Action string
	// Target is the machine or hypernode that the call is about, even if the
	// request names it by one of its events. It is empty for a list.
	Target   string
	Mutating bool
	// Performed is false for a refusal, and for a repeat of an idempotency token.
	Performed bool
}

// Failure is a way for a call to go wrong.
type Failure struct {
	// Status and Code default to 500 and InternalError.
	Status int
	Code   string
	// AfterEffect has the call performed all the same.
	AfterEffect bool
	// Drop breaks the connection instead of replying.
	Drop bool
}

type plannedFailure struct {
	Failure
	times int
}

// Moment is a point in the handling of a call.
type Moment string

// The moments at which a call can be intercepted.
const (
	Before Moment = "Before"
	After  Moment = "After"
)

// Calls returns every call so far, oldest first.
func (c *Cloud) Calls() []Call {
	defer c.enter()()
	return slices.Clone(c.calls)
}

// Performed counts the calls of an action that took effect on a target, or on
// any if target is empty.
func (c *Cloud) Performed(action, target string) int {
	defer c.enter()()
	count := 0
	for _, call := range c.calls {
		if call.Performed && call.Action == action && (target == "" || call.Target == target) {
			count++
		}
	}
	return count
}

// Fail makes the next calls of an action fail, after any failures already
// planned for it. A negative times has no end, and zero cancels them all.
func (c *Cloud) Fail(action string, times int, failure Failure) {
	defer c.enter()()
	if times == 0 {
		delete(c.failures, action)
		return
	}
	failure.Status = cmp.Or(failure.Status, http.StatusInternalServerError)
	failure.Code = cmp.Or(failure.Code, "InternalError")
	c.failures[action] = append(c.failures[action], plannedFailure{failure, times})
}

func (c *Cloud) nextFailure(action string) (Failure, bool) {
	planned := c.failures[action]
	if len(planned) == 0 {
		return Failure{}, false
	}
	if planned[0].times--; planned[0].times == 0 {
		c.failures[action] = planned[1:]
	}
	return planned[0].Failure, true
}

// Intercept sets the one function that sees each call before and after its
// effect; nil removes it. It runs without the lock held. A call dropped Before
// never arrived, and one dropped After loses its reply.
func (c *Cloud) Intercept(intercept func(Call, Moment) (drop bool)) {
	defer c.enter()()
	c.intercept = intercept
}
