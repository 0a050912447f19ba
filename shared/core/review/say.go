package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/actions"
	"github.com/nodemend/nodemend/shared/core/drains"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/core/gate"
	"github.com/nodemend/nodemend/shared/core/health"
	"github.com/nodemend/nodemend/shared/core/plans"
	"github.com/nodemend/nodemend/shared/core/pods"
	"github.com/nodemend/nodemend/shared/core/triage"
	"github.com/nodemend/nodemend/shared/core/view"
	"github.com/nodemend/nodemend/shared/text"
)

// doing is how a task shows while it runs.
var doing = map[view.Task]struct {
	reason  api.Reason
	message string
	// findings are the reasons that only the task's own function can give or take back.
	findings []api.Reason
}{
	view.Inspect:    {api.Checking, "Checking whether the machine can be repaired.", []api.Reason{api.InstanceNotRepairable}},
	view.Queue:      {api.Queued, "Asking for a slot.", []api.Reason{api.ParallelLimitReached, api.LimiterUnavailable}},
	view.Cordon:     {api.Cordoning, "Cordoning the node.", []api.Reason{api.PlanUpdateFailed}},
	view.KeepCordon: {api.Cordoning, "Cordoning the node.", []api.Reason{api.PlanUpdateFailed}},
	view.Drain: {api.Draining, "Evicting the node's pods.", []api.Reason{
		api.Draining, api.DrainBlocked, api.DrainTimedOut, api.DoNotDisrupt, api.WaitingForPods, api.Checkpointing,
	}},
	view.Call:     {api.Repairing, "The repair is under way.", []api.Reason{api.InstanceNotRepairable, api.DoNotDisrupt}},
	view.Settle:   {api.RepairSettling, "Looking for the effect of a call that got no answer.", nil},
	view.Follow:   {api.Repairing, "The repair is under way.", nil},
	view.Uncordon: {api.Uncordoning, "Returning the node to service.", []api.Reason{api.PlanUpdateFailed}},
}

// sayWhy puts the review's findings into words. It looks at the last reason only so as not to unsay what a function found.
func sayWhy(v *view.View, newStep bool) {
	switch s, plan, block := v.Status(), v.Plan(), v.Block; {
	case v.Asking():
		ask(v, block)
	case block != nil && block.Reason == api.OutsideWindow && plan.Recurrence != "":
		v.Say(api.FaultRecurred, recurredWords(v)+" It is drained when a window opens.") // The page doesn't wait for one.
	case block != nil:
		v.Until, v.Then = block.Until, block.Then
		v.Say(block.Reason, block.Message)
	case v.Task == view.Verify:
		sayVerification(v)
	case v.Task == view.Settle && plan.LastCall().Doubt != "":
		v.Say(api.RepairUnconfirmed, plan.LastCall().Doubt)
	case v.Task == view.Follow && plans.Delegated(plan):
		v.Say(api.Repairing, "Waiting for "+actions.Of(plan.Action()).Agent(plan)+" to end.")
	case v.Task == "":
		sayWait(v)
	case newStep || !slices.Contains(doing[v.Task].findings, s.Reason):
		v.Say(doing[v.Task].reason, doing[v.Task].message)
	}
}

// ask tells people of a question only once its label is on the node, for them to answer, and then in words that stay.
func ask(v *view.View, block *view.Block) {
	switch label, waiting, said := block.Question.Label, block.Question.Waiting(v.Node), v.Status().Reason; {
	case waiting && said == api.ApprovalRequired, !waiting && said == api.ApprovalLabelFailed:
	case !waiting, v.Messenger:
		v.Say(cmp.Or(doing[v.Task].reason, api.HyperNodeWaiting), "Setting the label that asks for approval.")
	default:
		v.NotePlan(api.ApprovalLabelSet, "Set the label %s=%s.", label.Key, label.Inquiring)
		// The commands come before the list of pods, which is what a long message loses.
		how := fmt.Sprintf("To approve: nodemend approve %s (or: kubectl label node %s %s=%s --overwrite).", v.Name, v.Name, label.Key, label.Approved)
		v.Say(block.Reason, strings.Join(append([]string{block.Message, how}, risks(v, block.Question.Step)...), " "))
	}
}

// risks says which pods are stopped by the step, or by those that follow it unasked.
func risks(v *view.View, step api.Step) []string {
	if v.Pods == nil || step == api.StepUncordon || v.Procedure().StopsNoPod && !v.Procedure().AllowReboot {
		return nil
	}
	all, err := v.Pods()
	if err != nil {
		return []string{"Its pods couldn't be listed."}
	}
	running := pods.Sort(all, v.Node, &api.DrainProgress{Scope: v.Plan().Drain.Scope}, v.Now).Evict
	if len(running) == 0 {
		return nil
	}
	stopped := "The node runs %s."
	if v.Plan().Drain.Scope != nil {
		stopped = "The GPU is in use by %s."
	}
	return append([]string{fmt.Sprintf(stopped, text.Count(len(running), "pod"))}, pods.Risks(running)...)
}

func sayVerification(v *view.View) {
	switch progress := v.Plan().Verify; {
	case health.Proving(v) != nil:
		v.Say(api.HealthCheckRunning, "The node looks healthy, and must pass the Job "+health.Proving(v).Job+".")
		return
	case v.Plan().Stage == api.StageFailed:
		sayFailure(v)
		return
	case progress.HealthySince != nil:
		v.Until, v.Then = progress.HealthySince.Add(health.StableFor(v)), "the node counts as recovered, if it stays healthy"
	case progress.Since != nil:
		v.Until, v.Then = progress.Since.Add(v.Procedure().VerifyTimeout.Duration), "the plan fails, unless the node has recovered"
	}
	v.Say(api.Verifying, health.Words(v))
}

// sayWait is for the stages in which it is someone else's turn.
func sayWait(v *view.View) {
	switch plan := v.Plan(); plan.Stage {
	case api.StageHeld:
		v.Say(api.Held, heldWords(plan))
	case api.StageWithdrawn:
		v.Say(api.PolicyWithdrawn, triage.WithdrawnWords(v))
	case api.StageCommitted:
		v.Say(api.HyperNodeWaiting, "Ready for the repair. "+plan.HyperNode.Nodes[0]+" approves it for the whole hypernode once every node is.")
	case api.StageAwaiting:
		v.Until, v.Then = actions.Deadline(plan), "the plan fails, unless the service has answered"
		v.Say(api.ExternalRepair, fmt.Sprintf("Waiting for %s to answer for the plan %s, until %s.", actions.Of(plan.Action()).Agent(plan), plan.ID, view.Clock(v.Until)))
	default:
		v.Say(api.ManualRepairNeeded, manualWords(v)+drains.StuckWords(v))
	}
}

func sayFailure(v *view.View) {
	plan := v.Plan()
	if plan.Recurrence != "" {
		since := ""
		if plan.Failure != plan.Recurrence {
			since = "The plan has failed: " + plan.Failure + ". "
		}
		v.Say(api.FaultRecurred, since+recurredWords(v)+drains.StuckWords(v))
		return
	}
	v.Say(api.RepairPlanFailed, fmt.Sprintf("The plan has failed: %s.", plan.Failure)+drains.StuckWords(v))
}

func recurredWords(v *view.View) string {
	return fmt.Sprintf("%s is left to a person, because %s.", faults.Called(v.Plan().Fault), v.Plan().Recurrence)
}

func heldWords(plan *api.Plan) string {
	message := "Held by " + view.Someone(plan.Hold.By)
	if plan.Ticket != "" {
		message += " under the ticket " + plan.Ticket
	}
	if plan.Hold.Reason != "" {
		message += fmt.Sprintf(": %q", plan.Hold.Reason)
	}
	return message + ". The node stays cordoned until it is released."
}

func manualWords(v *view.View) string {
	plan := v.Plan()
	switch {
	case plan.EventID != "":
		return plan.Fault + " needs a repair by hand. nodemend verifies and returns the node when the cloud says that its event is over."
	case v.Fault() != nil && v.Fault().Upheld != nil && !faults.Dismissible(v.Fault()):
		return "The node is not Ready, and needs a repair by hand, as " + v.Fault().Upheld.Because + ". nodemend verifies and returns it after its next boot."
	case v.Fault() != nil && v.Fault().Upheld != nil:
		return fmt.Sprintf("%s needs a repair by hand, as %s. nodemend verifies and returns the node after its next boot, or when told that the fault is over: nodemend dismiss %s --fault %[1]s",
			plan.Fault, v.Fault().Upheld.Because, v.Name)
	case v.Fault() != nil && v.Fault().Source == api.FromAgent:
		return fmt.Sprintf("%s needs a repair by hand. nodemend verifies and returns the node once its agent no longer finds that, or when told that the fault is over: nodemend dismiss %s --fault %[1]s",
			plan.Fault, v.Name)
	case v.Fault() != nil && v.Fault().Source == api.FromBMC:
		return plan.Fault + " needs a repair by hand. nodemend verifies and returns the node once its BMC calls that part healthy."
	case plan.Fault == faults.Requested:
		return fmt.Sprintf("The node is ready for the work that was asked for, which a person must do. nodemend verifies and returns it after its next boot, or when told that the work is done: nodemend dismiss %s --fault %s",
			v.Name, plan.Fault)
	case plan.Fault == faults.Ready:
		return "The node is not Ready, and needs a repair by hand. nodemend verifies and returns it when it is Ready again."
	}
	return fmt.Sprintf("%s needs a repair by hand. nodemend verifies and returns the node after its next boot, or when told that the fault is over: nodemend dismiss %s --fault %s",
		plan.Fault, v.Name, plan.Fault)
}

// showNoPlan shows why a node with no open plan has none.
func showNoPlan(v *view.View) {
	s := v.Status()
	set := func(f *api.Fault, phase api.Phase, reason api.Reason, message string) {
		s.Fault, s.Phase, s.Step = f.Name, phase, ""
		v.SetReason(reason, message)
	}
	if f := v.FirstFault(func(f *api.Fault) bool { return f.State == api.Active && !f.Due && !triage.Explained(v, f) }); f != nil {
		threshold := v.Handling(f).For
		set(f, api.Pending, api.BelowThreshold, fmt.Sprintf("%s counts once it has lasted %s, at %s.", faults.Called(f.Name), text.Duration(threshold), view.Clock(f.Since.Add(threshold))))
		v.Until, v.Then = f.Since.Add(threshold), gate.FaultCounts
		return
	}
	if f := v.FirstFault(func(f *api.Fault) bool { return f.State == api.Active && f.Due && !f.LeftToPerson }); f != nil {
		if reason, message := triage.Inaction(v, f); reason != "" {
			set(f, api.Observed, reason, message)
		} else {
			set(f, api.Pending, api.BelowThreshold, fmt.Sprintf("%s counts at %s.", faults.Called(f.Name), view.Clock(f.Since.Add(v.Handling(f).For))))
			v.Until, v.Then = f.Since.Add(v.Handling(f).For), gate.FaultCounts
		}
		return
	}
	if s.Reason == api.RepairPlanCompleted && v.FirstFault(triage.Forsaken) == nil {
		return
	}
	switch f := v.FirstFault(func(*api.Fault) bool { return true }); {
	case f != nil && f.LeftToPerson:
		set(f, api.Canceled, api.RepairPlanCompleted, faults.Called(f.Name)+" is left to a person until it clears or they retry.")
	case f != nil:
		set(f, api.Observed, api.ReadingUnclear, triage.UnclearReading(f))
	case s.Reason != "":
		set(&api.Fault{Name: s.Fault}, api.Observed, api.FaultEnded, faults.Called(s.Fault)+" is over.")
	}
}
