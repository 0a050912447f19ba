package plans

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/actions"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/core/view"
	"github.com/nodemend/nodemend/shared/text"
)

// MaxAttempts bounds the calls for one action. With the waits between them they span about eight minutes.
const MaxAttempts = 10

// SettlesAt is when a call with no answer has had its time to show an effect.
func SettlesAt(v *view.View) time.Time {
	call, settle := v.Plan().LastCall(), v.Procedure().Settle.Duration
	if actions.Of(call.Action).Repeatable {
		settle = min(settle, time.Minute)
	}
	return call.At.Add(settle)
}

// TakenCall returns the plan's call for that action that was taken, or nil.
func TakenCall(plan *api.Plan, action api.Action) *api.Call {
	if i := slices.IndexFunc(plan.Calls, func(c api.Call) bool { return c.Action == action && c.Outcome == api.CallAccepted }); i >= 0 {
		return &plan.Calls[i]
	}
	return nil
}

// TakenInPlace returns the plan's call for work on the running system, unless a reboot has been taken since.
func TakenInPlace(plan *api.Plan) *api.Call {
	if !actions.Of(plan.Procedure.Action).InPlace || plan.Escalated && TakenCall(plan, plan.Action()) != nil {
		return nil
	}
	return TakenCall(plan, plan.Procedure.Action)
}

// Awaited returns the call that the cloud has taken and is still carrying out, or nil.
func Awaited(plan *api.Plan) *api.Call {
	if plan.Milestones.Repaired == nil {
		return TakenCall(plan, plan.Action())
	}
	return nil
}

// Delegated reports whether the plan's Job or service is at work.
func Delegated(plan *api.Plan) bool {
	return actions.Of(plan.Action()).Delegated && Awaited(plan) != nil
}

// Replacing reports whether the machine's owner may be removing it.
func Replacing(plan *api.Plan) bool {
	return plan != nil && actions.Of(plan.Action()).Replaces && (plan.Sent() || plan.Unsettled())
}

// MachineGone reports whether the open plan's replacement has removed its Node. One of the same name is another machine's.
func MachineGone(v *view.View) bool {
	plan := v.Plan()
	return Replacing(plan) && (v.Node == nil || v.Node.UID != plan.Machine.NodeUID)
}

// Attempts counts the calls for the plan's present action.
func Attempts(plan *api.Plan) int {
	n := 0
	for _, call := range plan.Calls {
		if call.Action == plan.Action() {
			n++
		}
	}
	return n
}

// RetryAt is when a call that the cloud turned away may be made again, or zero.
func RetryAt(plan *api.Plan) time.Time {
	call := plan.LastCall()
	if call == nil || call.Outcome != api.CallRefused || call.Action != plan.Action() {
		return time.Time{}
	}
	return call.At.Add(min(time.Second<<Attempts(plan), 2*time.Minute))
}

// Accepted settles the last call as one that the cloud took.
func Accepted(v *view.View) {
	plan := v.Plan()
	call := plan.LastCall()
	call.Outcome = api.CallAccepted
	SpendReboot(v)
	switch action := actions.Of(call.Action); {
	case action.Delegated:
		v.Progress("The repair is in the hands of %s.", action.Agent(plan))
	case action.Taken != nil:
		reason, news := action.Taken(plan, target(v))
		v.NotePlan(reason, "%s", news)
	case v.Node != nil && faults.NewBoot(v.Node, plan.BootID):
		v.Progress("The node has a new boot ID, so the %s took effect, and is not sent again.", call.Action)
	case plan.Route != nil:
		v.Progress("The %s is in the hands of %s.", call.Action, plan.Route.Provider)
	default:
		v.Progress("The cloud has accepted the %s.", call.Action)
	}
	if call.Ref == "" {
		Repaired(v)
	}
}

// target is the id of what the plan's call is for.
func target(v *view.View) string {
	if group := v.Plan().HyperNode; group != nil {
		return group.ID
	}
	return v.Machine.ID
}

// Repaired leaves only the verification.
func Repaired(v *view.View) {
	if m := &v.Plan().Milestones; m.Repaired == nil {
		m.Repaired = v.Stamp()
	}
}

// RepairFailed fails the plan, unless a reboot may follow a command.
func RepairFailed(v *view.View, why string) {
	if actions.Of(v.Plan().Action()).InPlace && v.Procedure().AllowReboot {
		Escalate(v, why)
		return
	}
	Fail(v, why)
}

// Escalate has a reboot follow in the same plan.
func Escalate(v *view.View, why string) {
	plan := v.Plan()
	plan.Escalated, plan.Milestones.Repaired, plan.Verify = true, nil, api.VerifyProgress{}
	v.Progress("A reboot is next: %s.", why)
}

// CallEnded records the outcome of the awaited call.
func CallEnded(v *view.View, outcome actions.Outcome) {
	plan, f := v.Plan(), v.Fault()
	call, inOwnTime := Awaited(plan), Delegated(plan)
	if actions.Of(plan.Action()).Replaces {
		plan.Milestones.Repaired, plan.Milestones.Verified, plan.Failure = v.Stamp(), v.Stamp(), ""
		v.NotePlan(api.NodeRecovered, "%s", outcome.News)
		End(v, api.Succeeded, "a healthy machine has taken the node's place")
		return
	}
	call.Output, call.ExitCode = text.Tail(outcome.Output, actions.MaxOutput), outcome.ExitCode
	if outcome.Failure == "" || inOwnTime {
		Repaired(v)
	}
	if outcome.Failure != "" {
		RepairFailed(v, outcome.Failure)
		return
	}
	if outcome.News != "" {
		v.Progress("%s", outcome.News)
	}
	if f != nil && f.Name == faults.Requested && actions.Of(plan.Action()).InPlace {
		f.State = api.Ended
	}
	if !inOwnTime || plan.Reboots() || f == nil {
		return
	}
	// The built-in reset tells the agent itself, which goes on looking.
	leftToAgent := func(f *api.Fault) bool { return actions.Of(plan.Action()).Scoped && f.Source == api.FromAgent }
	if !leftToAgent(f) {
		v.Catalogue().Mended(f, v.Node)
	}
	// What else is known of that device goes with it, unless it calls for more.
	for i := range v.Status().Faults {
		other := &v.Status().Faults[i]
		companion := other != f && (other.Source == api.FromAgent || other.Source == api.FromReport) && other.State == api.Active && other.Device.Is(f.Device) && !other.Since.After(plan.LastCall().At.Time)
		if h := v.Handling(other); companion && !leftToAgent(other) && (!h.Acts() || h.Procedure.Action == plan.Action()) && v.Catalogue().Of(other).Action != api.ActionManual {
			v.Catalogue().Mended(other, v.Node)
		}
	}
}

// EventTakenUp reports whether the provider has moved the plan's event past the phase that its call answers.
func EventTakenUp(v *view.View) bool {
	return faults.PhaseOf(v.RecordedFault()).Past(actions.Of(v.Plan().Action()).WaitsIn)
}

// The spans of the budgets. Both are kept whether or not a budget is set, so that a new one holds at once.
const (
	RebootSpan = 24 * time.Hour
	RepairSpan = time.Hour
	// MaxKept bounds each list, and is more reboots than a budget can allow.
	MaxKept = 32
)

// SpendReboot counts a reboot that the plan has had made, or may have.
func SpendReboot(v *view.View) {
	if s := v.Status(); v.Plan().Reboots() {
		s.Reboots = slices.DeleteFunc(s.Reboots, func(at metav1.MicroTime) bool { return v.Now.Sub(at.Time) > RebootSpan })
		s.Reboots = append(s.Reboots[max(0, len(s.Reboots)+1-MaxKept):], *v.Stamp())
	}
}
