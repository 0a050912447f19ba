// Package requests answers people.
package requests

import (
	"cmp"
	"fmt"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/devices"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/core/health"
	"github.com/nodemend/nodemend/shared/core/incidents"
	"github.com/nodemend/nodemend/shared/core/marks"
	"github.com/nodemend/nodemend/shared/core/plans"
	"github.com/nodemend/nodemend/shared/core/power"
	"github.com/nodemend/nodemend/shared/core/triage"
	"github.com/nodemend/nodemend/shared/core/view"
	"github.com/nodemend/nodemend/shared/text"
)

// AnswerAll answers people in order, and reports whether there was anything to answer.
func AnswerAll(v *view.View) bool {
	if plans.Committed(v.Plan()) && v.Node != nil {
		return false // The leader sees the request and aborts, unless it has approved.
	}
	s, requests := v.Status(), v.Record.Unanswered()
	for _, request := range requests {
		request.By = text.Clean(request.By, 256)
		granted, message := answer(v, request)
		s.Answers = append(s.Answers, api.Answer{ID: request.ID, At: *v.Stamp(), Accepted: granted, Message: text.Clean(message, view.MaxMessage)})
		asked := fmt.Sprintf("%s, asked by %s", request.Verb, view.Someone(request.By))
		if request.Reason != "" {
			asked += fmt.Sprintf(" (%q)", request.Reason)
		}
		if request.Ticket != "" {
			asked += " under the ticket " + request.Ticket
		}
		if !granted {
			asked += ", was refused"
		}
		v.Note(api.TopicPlan, api.RequestAnswered, s.Fault, asked+". "+message)
	}
	return len(requests) > 0
}

func answer(v *view.View, r api.Request) (granted bool, message string) {
	s, plan := v.Status(), v.Plan()
	switch {
	case r.Plan != "" && (s.Plan == nil || s.Plan.ID != r.Plan || s.Plan.Machine.NodeUID != s.Machine.NodeUID):
		return false, "The node has another plan than the one that you saw. Look again with: nodemend why " + v.Name
	case v.Node == nil && refusal(v, r.Verb) != "":
		return false, refusal(v, r.Verb)
	case v.Node == nil:
		plans.End(v, api.Canceled, view.Someone(r.By)+" canceled it")
		return true, "The plan is canceled."
	case r.Verb == api.VerbDismiss:
		return dismiss(v, r)
	case r.Verb == api.VerbRepair:
		return requestRepair(v, r)
	case r.Verb == api.VerbFence:
		if why := refusal(v, r.Verb); why != "" {
			return false, why
		}
		return power.TakeWord(v, r)
	case r.Verb == api.VerbRebaseline:
		return rebaseline(v)
	}
	if why := refusal(v, r.Verb); why != "" {
		return false, why
	}
	message = map[api.Verb]func(*view.View, api.Request) string{api.VerbRetry: retry, api.VerbCancel: cancel, api.VerbHold: hold, api.VerbRelease: release}[r.Verb](v, r)
	if plan != nil && plan.Unsettled() {
		plan.LastCall().Outcome = api.CallAbandoned
		plans.SpendReboot(v)
	}
	return true, message
}

func dismiss(v *view.View, r api.Request) (bool, string) {
	f := v.FirstFault(func(f *api.Fault) bool { return f.Name == r.Fault })
	switch {
	case f == nil:
		return false, fmt.Sprintf("The node has no fault %q.", r.Fault)
	case f.Source == api.FromCloud && v.Catalogue().Shown(f, v.Node):
		return false, "Only the cloud can end its event. To leave it alone: nodemend cancel " + v.Name
	case !faults.Dismissible(f):
		return false, "Only the kubelet can say that the node is Ready. To take it over: nodemend hold " + v.Name
	}
	for ; f != nil; f = v.FirstFault(func(like *api.Fault) bool { return like.Name == r.Fault && like.Event == nil }) { // on any device
		v.Catalogue().Dismiss(f, v.Node)
	}
	return true, r.Fault + " is taken to be over."
}

func retry(v *view.View, r api.Request) string {
	plan, f := v.Plan(), retriable(v)
	incidents.Retried(v)
	if f == nil {
		f = raiseRequested(v, requested(v, r, api.ActionReboot))
	} else {
		f.LeftToPerson, f.Retried = false, true
	}
	if plan == nil || v.ByHand() {
		f.RuledOut = nil // A BMC or a Job may have been set up since.
	}
	if plan != nil {
		if plan.Sent() {
			plans.Fail(v, "it was given up for another attempt")
		}
		plan.Hold, plan.Verify, plan.Milestones.Verified = nil, api.VerifyProgress{}, nil
		plan.Ending = &api.Ending{Outcome: plans.OutcomeOf(plan), Why: view.Someone(r.By) + " asked for another attempt", Check: api.CheckFull}
	}
	return "A new plan starts for " + faults.Called(f.Name) + "."
}

// retriable returns the fault that another attempt would be for, or nil.
func retriable(v *view.View) *api.Fault {
	if v.Plan() == nil {
		return v.FirstFault(func(f *api.Fault) bool { return f.LeftToPerson })
	}
	if f := v.Fault(); f != nil && f.State == api.Active && (f.Event == nil || faults.PhaseOf(f).Waiting()) {
		return f
	}
	return nil
}

func cancel(v *view.View, r api.Request) string {
	plans.LeaveToPerson(v)
	approve(v, api.StepUncordon, r.By)
	v.Plan().Hold = nil
	plans.GiveUp(v, api.CheckNone, view.Someone(r.By)+" canceled it")
	return "The plan is canceled, and nodemend lifts its own cordon without verifying the node."
}

func hold(v *view.View, r api.Request) string {
	if v.Plan() == nil {
		plans.Open(v, &api.Plan{Procedure: v.Policy().HoldProcedure()})
		v.NotePlan(api.RepairPlanCreated, "A person takes the node.")
	}
	plan := v.Plan()
	reason := text.Clean(r.Reason, 256)
	if plan.Hold != nil {
		reason = cmp.Or(reason, plan.Hold.Reason) // Whoever adds a ticket needn't say it again.
	}
	plan.Hold, plan.Ticket = &api.Holder{By: r.By, Reason: reason}, cmp.Or(text.Clean(r.Ticket, 256), plan.Ticket)
	plan.Ending, plan.Milestones.Verified, plan.Verify = nil, nil, api.VerifyProgress{}
	plans.FreeSlot(v)
	return "The node is yours, and stays cordoned. To give it back: nodemend release " + v.Name
}

func release(v *view.View, r api.Request) string {
	plan, message := v.Plan(), "The node is verified, and then returned."
	switch f := unrepaired(v); {
	case f == nil:
	case !v.Catalogue().Stands(f, v.Node):
		incidents.Released(v)
		v.Catalogue().Dismiss(f, v.Node)
	case triage.Withdrawn(v) != "" && !plans.RepairBegun(plan):
		plan.Hold = nil
		return fmt.Sprintf("The node still has %s, so it stays cordoned. No repair is made: %s.", faults.Called(f.Name), triage.Withdrawn(v))
	default:
		message = "The node still has " + faults.Called(f.Name) + ", so nodemend takes it up again."
	}
	outcome := api.Canceled
	if v.Fault() == nil && plan.Fault != "" || plan.Sent() {
		outcome = api.Succeeded
	}
	approve(v, api.StepUncordon, r.By)
	plan.Hold, plan.HandedBack, plan.Verify = nil, true, api.VerifyProgress{}
	plan.Ending = &api.Ending{Outcome: outcome, Why: view.Someone(r.By) + " released the node", Check: api.CheckFull}
	return message
}

// unrepaired returns the open plan's fault, unless that is over or its reboot is under way.
func unrepaired(v *view.View) *api.Fault {
	if v.Plan().Failure == "" && health.AwaitsBoot(v) {
		return nil
	}
	return v.Fault()
}

func rebaseline(v *view.View) (bool, string) {
	plan := v.Plan()
	counts, err := health.Allocatable(v)
	switch {
	// An agent remembers the machine in Observe too.
	case plan == nil && triage.Unmanaged(v) != "" && (v.Policy() == nil || v.DryRun || v.Node.Annotations[api.CheckupAnnotation] == ""):
		return false, triage.Unmanaged(v)
	case health.LacksStatedDevices(v):
		return false, "The policy states what the node must offer. Change its expectDevices: kubectl edit repairpolicy " + v.Policy().Name
	case !faults.IsReady(v.Node) || plan != nil && plan.Failure == "" && health.AwaitsBoot(v):
		return false, "The node isn't up, so what it shows is not what it has. Ask again when it is Ready."
	case err != nil:
		return false, "The node's ResourceSlices can't be read: " + err.Error()
	}
	offered := devices.Offered(counts)
	v.Status().Baseline = &api.Baseline{ID: v.NewID(), Devices: offered}
	if plan != nil {
		plan.Expect.Devices, plan.Expect.Source = offered, api.Accepted
	}
	return true, "From now on the node is whole with " + devices.Words(offered) + "."
}

// CollectApproval records a yes to this plan's question. The label goes once that is saved.
func CollectApproval(v *view.View) {
	plan, asked := v.Plan(), marks.Asked(v.Node)
	if asked.Plan == plan.ID && asked.Granted(v.Node) && !plan.Approved(asked.Step) {
		by := text.Clean(v.Node.Annotations[marks.ApprovedBy], 256)
		approve(v, asked.Step, by)
		v.Progress("The step %s was approved by %s.", asked.Step, view.Someone(by))
	}
}

func approve(v *view.View, step api.Step, by string) {
	if plan := v.Plan(); !plan.Approved(step) {
		plan.Approvals = append(plan.Approvals, api.Approval{Step: step, At: *v.Stamp(), By: by})
	}
}
