package decide

import (
	"fmt"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/faults"
	"github.com/nodemend/nodemend/shared/policy"
	"github.com/nodemend/nodemend/shared/text"
)

// answerRequests answers people in order, and reports whether there was anything to answer.
func (v *View) answerRequests() bool {
	if v.bound() && v.Node != nil {
		return false // The leader sees the request and aborts, unless it has approved.
	}
	s, requests := v.Status(), v.Record.Unanswered()
	for _, request := range requests {
		request.By = text.Clean(request.By, 256)
		granted, message := v.answer(request)
		s.Answers = append(s.Answers, api.Answer{ID: request.ID, At: *v.stamp(), Accepted: granted, Message: text.Clean(message, maxMessage)})
		asked := fmt.Sprintf("%s, asked by %s", request.Verb, someone(request.By))
		if request.Reason != "" {
			asked += fmt.Sprintf(" (%q)", request.Reason)
		}
		if !granted {
			asked += ", was refused"
		}
		v.Note(api.TopicPlan, api.RequestAnswered, s.Fault, asked+". "+message)
	}
	return len(requests) > 0
}

func (v *View) answer(r api.Request) (granted bool, message string) {
	s, plan := v.Status(), v.Plan()
	switch {
	case r.Plan != "" && (s.Plan == nil || s.Plan.ID != r.Plan || s.Plan.Machine.NodeUID != s.Machine.NodeUID):
		return false, "The node has another plan than the one that you saw. Look again with: nodemend why " + v.Name
	case v.Node == nil && plan != nil && r.Verb == api.VerbCancel:
		v.end(api.Canceled, someone(r.By)+" canceled it")
		return true, "The plan is canceled."
	case v.Node == nil:
		return false, "The Node doesn't exist."
	case r.Verb == api.VerbDismiss:
		return v.dismiss(r)
	case r.Verb == api.VerbRepair:
		return v.requestRepair(r)
	case plan != nil && plan.Unsettled() && s.Reason != api.RepairUnconfirmed:
		return false, fmt.Sprintf("A call to the cloud has no answer yet, and could still take effect. Ask again after %s.", clock(v.settlesAt()))
	}
	handle := map[api.Verb]func(api.Request) (bool, string){
		api.VerbRetry: v.retry, api.VerbCancel: v.cancel, api.VerbHold: v.hold, api.VerbRelease: v.release,
	}[r.Verb]
	if handle == nil {
		return false, "This version of nodemend doesn't know that request."
	}
	if granted, message = handle(r); granted && plan != nil && plan.Unsettled() {
		plan.LastCall().Outcome = api.CallAbandoned
		v.spendReboot()
	}
	return granted, message
}

// unmanaged says why nodemend may not take the node out of service, or returns "".
func (v *View) unmanaged() string {
	switch {
	case v.Policy() == nil:
		return "nodemend leaves this node alone: " + v.owner.Why + "."
	case v.DryRun:
		return "nodemend runs with --dry-run."
	case !v.Enforcing():
		return "The policy " + v.Policy().Name + " is in Observe mode."
	}
	return ""
}

func (v *View) dismiss(r api.Request) (bool, string) {
	f := v.findFault(func(f *api.Fault) bool { return f.Name == r.Fault })
	switch {
	case f == nil:
		return false, fmt.Sprintf("The node has no fault %q.", r.Fault)
	case f.Source == api.FromCloud && v.Catalogue().Shown(f, v.Node):
		return false, "Only the cloud can end its event. To leave it alone: nodemend cancel " + v.Name
	case f.Name == faults.Ready:
		return false, "Only the kubelet can say that the node is Ready. To take it over: nodemend hold " + v.Name
	}
	v.Catalogue().Dismiss(f, v.Node)
	return true, r.Fault + " is taken to be over."
}

func (v *View) requestRepair(r api.Request) (bool, string) {
	plan := v.Plan()
	switch {
	case v.unmanaged() != "":
		return false, v.unmanaged()
	case plan != nil && (plan.Hold != nil || plan.Failure != ""):
		return false, fmt.Sprintf("The node waits on a person. Use nodemend retry %s, or release it first.", v.Name)
	case v.findFault(func(f *api.Fault) bool { return f.Name == faults.Requested }) != nil:
		return false, "A repair has already been asked for."
	}
	return true, "When its turn comes, nodemend will " + Steps(v.handling(v.raiseRequested(r, r.Action)).Procedure) + "."
}

func (v *View) raiseRequested(r api.Request, action api.Action) *api.Fault {
	return faults.Raise(v.Status(), api.Fault{
		Name: faults.Requested, Source: api.FromRequest, Since: *v.stamp(), BootID: v.bootID(), Action: action, Message: r.Reason,
	})
}

func (v *View) retry(r api.Request) (bool, string) {
	plan := v.Plan()
	if why := v.unmanaged(); why != "" {
		return false, why
	}
	if plan == nil {
		f := v.findFault(func(f *api.Fault) bool { return f.LeftToPerson })
		if f == nil {
			return false, "No fault on this node is left to a person. To ask for a repair: nodemend repair " + v.Name
		}
		f.LeftToPerson, f.Retried = false, true
		return true, "A new plan starts for " + f.Name + "."
	}
	f := v.Fault()
	switch {
	case plan.Failure == "" && !plan.Unsettled() && plan.Hold == nil && (f == nil || !f.LeftToPerson):
		return false, "The plan hasn't failed, and goes on."
	case v.delegated(), plan.Failure == "" && v.awaitsBoot():
		return false, "The repair has been sent, and the node hasn't come back yet."
	case f != nil && f.State == api.Active && (f.Event == nil || phaseOf(f).Waiting()):
		f.LeftToPerson, f.Retried = false, true
	case plan.Reboots() && (f == nil || f.Event == nil):
		f = v.raiseRequested(r, api.ActionReboot)
	default:
		return false, "There is no fault left to repair. To verify and return the node: nodemend release " + v.Name
	}
	if plan.Sent() {
		v.Fail("it was given up for another attempt")
	}
	plan.Hold, plan.Verify, plan.Milestones.Verified = nil, api.VerifyProgress{}, nil
	plan.Ending = &api.Ending{Outcome: outcomeOf(plan), Why: someone(r.By) + " asked for another attempt", Check: api.CheckFull}
	return true, "A new plan starts for " + f.Name + "."
}

func (v *View) cancel(r api.Request) (bool, string) {
	plan := v.Plan()
	switch {
	case plan == nil:
		return false, "The node has no open plan."
	case v.delegated(), plan.Failure == "" && (v.awaitsBoot() || touched(plan) && v.cloudWork() != nil):
		return false, "The repair is under way, and can't be called back. To keep the node out of service afterwards: nodemend hold " + v.Name
	}
	v.leaveToPerson()
	v.approve(api.StepUncordon, r.By)
	plan.Hold = nil
	v.giveUp(api.CheckNone, someone(r.By)+" canceled it")
	return true, "The plan is canceled, and nodemend lifts its own cordon without verifying the node."
}

func (v *View) hold(r api.Request) (bool, string) {
	if v.Plan() == nil {
		if why := v.unmanaged(); why != "" {
			return false, why
		}
		v.open(&api.Plan{Procedure: policy.DefaultProcedure()}, "A person takes the node.")
	}
	plan := v.Plan()
	plan.Hold = &api.Holder{By: r.By, Reason: text.Clean(r.Reason, 256)}
	plan.Ending, plan.Milestones.Verified, plan.Verify = nil, nil, api.VerifyProgress{}
	v.ReleaseSlot()
	return true, "The node is yours, and stays cordoned. To give it back: nodemend release " + v.Name
}

func (v *View) release(r api.Request) (bool, string) {
	plan := v.Plan()
	if plan == nil || plan.Hold == nil && plan.Failure == "" && !plan.PersonAsked && !plan.Unsettled() {
		return false, "The node isn't held, and doesn't wait for a repair by hand."
	}
	message := "The node is verified, and then returned."
	switch f := v.Fault(); {
	case f == nil || plan.Failure == "" && v.awaitsBoot():
	case !v.Catalogue().Shown(f, v.Node):
		v.Catalogue().Dismiss(f, v.Node)
	case plan.Hold == nil || plan.Failure != "" || f.LeftToPerson:
		return false, fmt.Sprintf("%s still shows on the node. If it is over: nodemend dismiss %s --fault %s. For another repair: nodemend retry %s", f.Name, v.Name, f.Name, v.Name)
	default:
		message = f.Name + " still shows on the node, so nodemend takes it up again."
	}
	outcome := api.Canceled
	if v.Fault() == nil && plan.Fault != "" || plan.Sent() {
		outcome = api.Succeeded
	}
	v.approve(api.StepUncordon, r.By)
	plan.Hold, plan.Verify = nil, api.VerifyProgress{}
	plan.Ending = &api.Ending{Outcome: outcome, Why: someone(r.By) + " released the node", Check: api.CheckFull}
	return true, message
}
