// Package stages moves a plan from stage to stage, by one table. Nothing else changes a plan's stage.
package stages

import (
	"fmt"
	"slices"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/actions"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/core/health"
	"github.com/nodemend/nodemend/shared/core/hypernodes"
	"github.com/nodemend/nodemend/shared/core/incidents"
	"github.com/nodemend/nodemend/shared/core/marks"
	"github.com/nodemend/nodemend/shared/core/plans"
	"github.com/nodemend/nodemend/shared/core/triage"
	"github.com/nodemend/nodemend/shared/core/view"
	"github.com/nodemend/nodemend/shared/text"
)

const (
	pending, admitted, draining, drained = api.StagePending, api.StageAdmitted, api.StageDraining, api.StageDrained
	committed, calling, awaiting         = api.StageCommitted, api.StageCalling, api.StageAwaiting
	awaitingPerson, verifying, failed    = api.StageAwaitingPerson, api.StageVerifying, api.StageFailed
	returning, held, withdrawn           = api.StageReturning, api.StageHeld, api.StageWithdrawn
)

// Transition is one way from some stages to another.
type Transition struct {
	From []api.Stage
	To   api.Stage
	// When is the guard, in words.
	When   string
	guard  func(*view.View) bool
	effect func(*view.View)
}

func from(stages ...api.Stage) []api.Stage { return stages }

// preparing are the stages before a call, with any others.
func preparing(others ...api.Stage) []api.Stage {
	return append([]api.Stage{pending, admitted, draining, drained}, others...)
}

func ofPlan(test func(*api.Plan) bool) func(*view.View) bool {
	return func(v *view.View) bool { return test(v.Plan()) }
}

func not(guard func(*view.View) bool) func(*view.View) bool {
	return func(v *view.View) bool { return !guard(v) }
}

// Table is every way in which a stage changes. The first row that applies is taken, until none does.
var Table = slices.Concat(byRecord, byNode)

// byRecord follows what a function, a person's request or another row's effect has written, and the hypernode's leader.
var byRecord = []Transition{
	{preparing(calling, awaiting, awaitingPerson, verifying, failed, returning, withdrawn), held, "a person holds the node", ofPlan(isHeld), nil},
	{from(held), pending, "the person gives it back", not(ofPlan(isHeld)), nil},
	{from(withdrawn), pending, "a policy is back, or no fault keeps the node", not(keptWithoutPolicy), nil},

	{from(drained), calling, "the intent to call is written", ofPlan((*api.Plan).Unsettled), nil},
	{from(calling), awaiting, "the call is taken", ofPlan(func(p *api.Plan) bool { return p.Sent() && p.LastCall().Outcome == api.CallAccepted }), nil},
	{from(calling), drained, "the call is refused, lost or given up", not(ofPlan((*api.Plan).Unsettled)), nil},
	{from(pending, failed), awaiting, "a Job or a service is still at work", ofPlan(plans.Delegated), nil},
	{from(drained), committed, "the node commits to its hypernode's leader", ofPlan(plans.Committed), nil},
	{from(committed), verifying, "the hypernode's repair has begun", hypernodes.HasBegun, func(v *view.View) {
		v.Progress("The repair of the hypernode %s has begun.", v.Plan().HyperNode.ID)
		plans.SpendReboot(v)
		plans.Repaired(v)
	}},
	{from(committed), drained, "the leader calls it off", hypernodes.CalledOff, func(v *view.View) {
		v.Plan().CommittedTo = ""
		hypernodes.Abort(v, v.Plan().HyperNode.Nodes[0]+" has called it off")
	}},

	{preparing(awaiting, awaitingPerson), verifying, "the repair has ended, failed or been given up", repairIsOver, nil},
	{from(verifying, failed), pending, "pods have the GPUs that its health check needs", health.Emptying, nil},
	{from(awaiting), drained, "a command has failed, and a reboot may follow", ofPlan(func(p *api.Plan) bool { return plans.Awaited(p) == nil }), nil},
	{from(verifying, failed), returning, "the node is verified, or a person wants it back", ofPlan(plans.Returnable), nil},
	{from(returning), verifying, "the node has joined again", not(ofPlan(plans.Returnable)), nil},
	{from(verifying), failed, "the repair or the verification has failed", ofPlan(hasFailed), nil},
	{from(failed), verifying, "a person releases or retries it", not(ofPlan(hasFailed)), nil},

	{preparing(), awaitingPerson, "a person is asked for the repair", personAsked, nil},
	{from(awaitingPerson), pending, "the rule no longer leaves it to a person", not(personAsked), nil},
	{from(pending), admitted, "its slot is confirmed", ofPlan((*api.Plan).Confirmed), nil},
	{from(admitted, draining, drained), pending, "it gives up its slot", not(ofPlan((*api.Plan).Confirmed)), nil},
	{from(admitted), draining, "the node is cordoned, and its machine fit", prepared, nil},
	{from(draining, drained), admitted, "the rule now asks for a cordon or an inspection", not(prepared), nil},
	{from(draining), drained, "no pod is left to wait for", emptied, nil},
	{from(drained), draining, "a pod has landed", not(emptied), nil},
}

// byNode answers to the Node, its faults, its policy and the time.
var byNode = []Transition{
	{from(calling), awaiting, "the call's effect shows", func(v *view.View) bool { return rebooted(v) || plans.EventTakenUp(v) }, plans.Accepted},
	{from(awaiting, held), failed, "a Job or a service gives no result in time", func(v *view.View) bool {
		p := v.Plan()
		return plans.Delegated(p) && v.Reached(actions.Deadline(p).Add(actions.Of(p.Action()).Grace))
	}, func(v *view.View) {
		p := v.Plan()
		plans.Repaired(v)
		plans.Fail(v, fmt.Sprintf("%s gave no result within %s", actions.Of(p.Action()).Agent(p), text.Duration(p.Procedure.RepairTimeout.Duration)))
	}},

	{preparing(failed), returning, "someone else repairs a node that is still in service", func(v *view.View) bool {
		return v.Plan().Cordon == "" && !v.Plan().PersonAsked && othersRepair(v) != ""
	}, func(v *view.View) { plans.GiveUp(v, api.CheckNone, othersRepair(v)) }},
	{preparing(awaitingPerson, failed, withdrawn), verifying, "someone else repairs the node", func(v *view.View) bool { return othersRepair(v) != "" }, func(v *view.View) {
		v.Progress("Nothing more is evicted or sent: %s.", othersRepair(v))
		plans.Repaired(v)
	}},

	{from(awaiting, verifying), failed, "the provider gives up its work", func(v *view.View) bool { return afterRepair(v) && health.EventEndedBadly(v) }, func(v *view.View) {
		plans.Fail(v, fmt.Sprintf("the cloud says that %s is %s, so the machine is not repaired", v.Plan().Fault, faults.PhaseOf(v.RecordedFault())))
	}},
	{from(verifying), pending, "a repair by hand didn't help", func(v *view.View) bool {
		return cameBack(v) && actions.First(v.Plan().Procedure).ByHand && v.Fault().Due
	}, func(v *view.View) {
		p := v.Plan()
		p.Milestones.Repaired, p.BootID, p.Verify, p.WorkedOn = nil, v.BootID(), api.VerifyProgress{}, true
	}},
	{preparing(awaiting, verifying), failed, "a GPU fault is back after the repair", func(v *view.View) bool { return cameBack(v) && v.Plan().Sent() && v.Fault().Latched }, func(v *view.View) {
		v.Plan().Recurrence = "it came back after the repair"
		plans.Fail(v, v.Plan().Recurrence)
	}},
	{preparing(awaitingPerson), verifying, "the reboot after a command is no longer called for", func(v *view.View) bool {
		return afterRepair(v) && v.Plan().Escalated && !rebootWanted(v)
	}, func(v *view.View) {
		v.Plan().Escalated = false
		plans.Repaired(v)
	}},
	{from(awaiting), verifying, "the node has a new boot, or a command is past its time", func(v *view.View) bool {
		p := v.Plan()
		return !plans.Delegated(p) && (rebooted(v) || plans.TakenInPlace(p) != nil && v.Reached(actions.Deadline(p).Add(actions.Of(p.Action()).Grace)))
	}, plans.Repaired},
	{from(drained, verifying), failed, "a reboot makes it one incident too many", oneTooMany, func(v *view.View) {
		incidents.HandOver(v, incidents.TooMany(v))
		plans.Fail(v, v.Plan().Recurrence)
	}},
	{from(verifying), drained, "a command hasn't healed the node, and a reboot may follow", func(v *view.View) bool {
		p := v.Plan()
		return afterRepair(v) && !p.Escalated && plans.TakenInPlace(p) != nil && rebootWanted(v) && v.Reached(p.Milestones.Repaired.Add(v.Procedure().RebootAfter.Duration))
	}, func(v *view.View) { plans.Escalate(v, "the command hasn't healed the node") }},
	{from(returning, withdrawn), verifying, "the node is unwell again before its uncordon", func(v *view.View) bool {
		return v.Plan().Milestones.Verified != nil && marks.OurCordon(v.Node) && (health.Unhealthy(v) != "" || health.ProofIsOld(v))
	}, func(v *view.View) { v.Plan().Milestones.Verified, v.Plan().Verify = nil, api.VerifyProgress{} }},

	{preparing(awaitingPerson, verifying, failed, withdrawn), returning, "someone uncordons the node before its repair", func(v *view.View) bool {
		p := v.Plan()
		return !plans.RepairBegun(p) && !plans.Returnable(p) && p.Cordon != "" && !v.Node.Spec.Unschedulable && !p.WorkedOn && !p.MetUpgrade
	}, func(v *view.View) {
		plans.LeaveToPerson(v)
		plans.GiveUp(v, api.CheckNone, "someone uncordoned the node, so the fault is left to them")
	}},
	{preparing(awaitingPerson, failed), returning, "its policy goes while the node is in service", func(v *view.View) bool {
		return beforeRepair(v) && v.Plan().Cordon == "" && triage.Withdrawn(v) != ""
	}, func(v *view.View) { plans.GiveUp(v, api.CheckNone, triage.Withdrawn(v)) }},
	{preparing(), verifying, "its policy goes, and the repair was only asked for", func(v *view.View) bool {
		return beforeRepair(v) && v.Plan().Fault == faults.Requested && triage.Withdrawn(v) != "" && !v.ByHand()
	}, func(v *view.View) {
		why := triage.Withdrawn(v)
		plans.LeaveToPerson(v) // Nothing is wrong with the node.
		plans.GiveUp(v, api.CheckFull, why)
	}},
	{preparing(awaitingPerson, failed, returning), withdrawn, "its policy goes while a fault keeps the node", keptWithoutPolicy, func(v *view.View) {
		v.Plan().Withdrawn = triage.Withdrawn(v)
		plans.FreeSlot(v)
	}},
	{preparing(), failed, "a fault that keeps returning is isolated", func(v *view.View) bool { return beforeRepair(v) && v.Plan().Recurrence != "" && isolated(v) },
		func(v *view.View) { plans.Fail(v, v.Plan().Recurrence) }},
	{preparing(awaitingPerson), verifying, "the fault ends before the repair", func(v *view.View) bool { return beforeRepair(v) && v.Fault() == nil },
		func(v *view.View) {
			plans.GiveUp(v, api.CheckFull, faults.Called(v.Plan().Fault)+" ended before the repair")
		}},
	{preparing(awaitingPerson), failed, "the provider says that its event failed", func(v *view.View) bool { return beforeRepair(v) && faults.PhaseOf(v.Fault()) == faults.Failed },
		func(v *view.View) { plans.Fail(v, "the cloud reports that "+v.Plan().Fault+" failed") }},
	{from(admitted, draining, drained), verifying, "another node of the hypernode drops out", func(v *view.View) bool { return beforeRepair(v) && len(hypernodes.Dropouts(v)) > 0 },
		func(v *view.View) { hypernodes.Abort(v, text.List(hypernodes.Dropouts(v), 3)+" dropped out") }},
	{preparing(awaitingPerson), failed, "its reboot could lose data", func(v *view.View) bool { return rebootLosesData(v) != "" }, func(v *view.View) { plans.Fail(v, rebootLosesData(v)) }},

	{from(verifying, failed), verifying, "the repair didn't help, and the rule has another", survived, climb},
	{from(draining), pending, "its slot was for no drain, and must be confirmed under the cap", not(ofPlan(plans.OutOfService)), plans.Admit},
}
