package requests

import (
	"cmp"
	"fmt"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/core/health"
	"github.com/nodemend/nodemend/shared/core/plans"
	"github.com/nodemend/nodemend/shared/core/power"
	"github.com/nodemend/nodemend/shared/core/triage"
	"github.com/nodemend/nodemend/shared/core/view"
)

// refusalWithoutNode grants only what ends the plan.
func refusalWithoutNode(v *view.View, verb api.Verb) string {
	switch plan := v.Plan(); {
	case plan != nil && verb == api.VerbCancel, plans.MachineGone(v) && plan.Failure != "" && verb == api.VerbRelease:
		return ""
	case plans.MachineGone(v):
		return "The machine is gone, and its plan only waits for a healthy one to take its place. To end that wait: nodemend cancel " + v.Name
	}
	return "The Node doesn't exist."
}

// refusal says why a request about the plan would be refused now, or returns "".
func refusal(v *view.View, verb api.Verb) string {
	switch plan := v.Plan(); {
	case v.Node == nil, plans.MachineGone(v):
		return refusalWithoutNode(v, verb)
	case verb == api.VerbFence:
		return cmp.Or(triage.Unmanaged(v), power.Refusal(v))
	case plan != nil && plan.Unsettled() && (plan.LastCall().Doubt == "" || !v.Reached(plans.SettlesAt(v))):
		return fmt.Sprintf("A call has no answer yet, and could still take effect. Ask again after %s.", view.Clock(plans.SettlesAt(v)))
	case verb == api.VerbRetry:
		return retryRefusal(v)
	case verb == api.VerbCancel:
		return cancelRefusal(v)
	case verb == api.VerbRelease:
		return releaseRefusal(v)
	case verb != api.VerbHold:
		return "This version of nodemend doesn't know that request."
	case plan == nil:
		return triage.Unmanaged(v)
	}
	return ""
}

// ShowRefusals keeps alerts and commands from offering what would be refused. Only a record that waits for people has any to offer.
func ShowRefusals(v *view.View) {
	s, plan := v.Status(), v.Plan()
	s.Refuses = nil
	if plan == nil && retriable(v) == nil || plan != nil && !s.Reason.Told() && !plans.MachineGone(v) {
		return
	}
	for _, verb := range []api.Verb{api.VerbRetry, api.VerbCancel, api.VerbHold, api.VerbRelease} {
		if refusal(v, verb) != "" {
			s.Refuses = append(s.Refuses, verb)
		}
	}
	if plan != nil && len(plan.Drain.Stuck) > 0 && refusal(v, api.VerbFence) != "" {
		s.Refuses = append(s.Refuses, api.VerbFence)
	}
}

func retryRefusal(v *view.View) string {
	plan := v.Plan()
	switch {
	case triage.Unmanaged(v) != "":
		return triage.Unmanaged(v)
	case plan == nil && retriable(v) == nil:
		return "No fault on this node is left to a person. To ask for a repair: nodemend repair " + v.Name + " --action reboot"
	case plan == nil:
		return ""
	}
	switch f := v.Fault(); {
	case plan.Failure == "" && plan.Recurrence == "" && !plan.Unsettled() && plan.Hold == nil && (f == nil || !f.LeftToPerson) && (!plan.PersonAsked || plan.RuledOut == nil):
		return "The plan hasn't failed, and goes on."
	case plans.Delegated(v.Plan()), plan.Failure == "" && health.AwaitsBoot(v):
		return "The repair has been sent, and the node hasn't come back yet."
	case retriable(v) == nil && (!plan.Reboots() || f != nil && f.Event != nil):
		return "There is no fault left to repair. To see what the node waits for: nodemend why " + v.Name
	}
	return ""
}

func cancelRefusal(v *view.View) string {
	switch plan := v.Plan(); {
	case plan == nil:
		return "The node has no open plan."
	case plans.Delegated(v.Plan()), plan.Failure == "" && (health.AwaitsBoot(v) || plans.RepairBegun(plan) && triage.CloudWork(v) != nil):
		return "The repair is under way, and can't be called back. To keep the node out of service afterwards: nodemend hold " + v.Name
	}
	return ""
}

func releaseRefusal(v *view.View) string {
	plan := v.Plan()
	switch {
	case plan != nil && plan.Withdrawn != "" && triage.KeptFor(v) != nil:
		return triage.WithdrawnWords(v) + " To return it unverified: nodemend cancel " + v.Name
	case plan == nil || plan.Hold == nil && plan.Failure == "" && !plan.PersonAsked && !plan.Unsettled():
		return "The node isn't held, and doesn't wait for a repair by hand."
	}
	f := unrepaired(v)
	if f == nil || !v.Catalogue().Stands(f, v.Node) || plan.Hold != nil && plan.Failure == "" && !f.LeftToPerson {
		return ""
	}
	why := "The node still has " + faults.Called(f.Name) + "."
	if faults.Dismissible(f) {
		why += fmt.Sprintf(" If it is over: nodemend dismiss %s --fault %s.", v.Name, f.Name)
	}
	if retryRefusal(v) == "" {
		why += " For another repair: nodemend retry " + v.Name
	}
	return why
}
