// Package gate is the one place that says whether a task may run now. It changes no record.
package gate

import (
	"fmt"
	"slices"
	"time"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/health"
	"github.com/nodemend/nodemend/shared/core/marks"
	"github.com/nodemend/nodemend/shared/core/plans"
	"github.com/nodemend/nodemend/shared/core/policy"
	"github.com/nodemend/nodemend/shared/core/power"
	"github.com/nodemend/nodemend/shared/core/triage"
	"github.com/nodemend/nodemend/shared/core/view"
)

// What follows the end of a wait.
const (
	goesOn      = "the plan goes on"
	FaultCounts = "the fault counts, unless it has cleared"
)

func blockFor(reason api.Reason, format string, args ...any) *view.Block {
	return &view.Block{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

func blockUntil(until time.Time, then string, reason api.Reason, format string, args ...any) *view.Block {
	return &view.Block{Reason: reason, Message: fmt.Sprintf(format, args...), Until: until, Then: then}
}

// disruptive are the tasks that take work from a node, or take the slot to do so.
var disruptive = []view.Task{view.Queue, view.Cordon, view.Drain, view.Call}

// guards is the gate. The first no wins. The plan's stage has already seen to the slot, the cordon, the drain and the
// verification. KeepCordon, Follow and Verify have no guard: they keep a node out of service, or only read.
var guards = []struct {
	tasks []view.Task
	guard func(*view.View) *view.Block
}{
	{append([]view.Task{view.Inspect}, disruptive...), policyStands},
	{[]view.Task{view.Inspect, view.Queue}, hyperNodeWhole},
	{disruptive, faultIsTrue},
	{disruptive, notPaused},
	{disruptive, nobodyElseAtWork},
	{[]view.Task{view.Queue, view.Call}, notSwitchedOff},
	{[]view.Task{view.Queue, view.Cordon}, fuseClosed},
	{[]view.Task{view.Queue}, quietPeriodOver},
	{[]view.Task{view.Queue}, requeued},
	{[]view.Task{view.Queue, view.Drain, view.Call}, rebootBudgetLeft},
	{[]view.Task{view.Queue}, momentCome},
	{[]view.Task{view.Queue}, nothingProtected},
	{[]view.Task{view.Queue}, repairBudgetLeft},
	{disruptive, hyperNodeReady},
	{[]view.Task{view.Queue}, roomOutOfService},
	{[]view.Task{view.Drain, view.Call}, cordonIsThisPlans},
	{[]view.Task{view.Drain}, agentHadItsSay},
	{[]view.Task{view.Uncordon}, nothingStands},
	{[]view.Task{view.Call}, diagnosisDone},
	{[]view.Task{view.Cordon, view.Drain, view.Call, view.Uncordon}, approved},
	{[]view.Task{""}, committedStaysApproved},
	{[]view.Task{view.Call}, siblingsAtBarrier},
	{[]view.Task{view.Call}, refusalPassed},
	{[]view.Task{view.Settle}, callHadItsTime},
}

// Ask says what blocks the view's task, or returns nil.
func Ask(v *view.View) *view.Block {
	for _, row := range guards {
		if slices.Contains(row.tasks, v.Task) {
			if block := row.guard(v); block != nil {
				return block
			}
		}
	}
	return nil
}

// AwaitsSurvey reports whether the gate blocks a plan in the queue that a fresh look at its pods could move.
func AwaitsSurvey(v *view.View) bool {
	return v.Task == view.Queue && (v.Block != nil && v.Block.OnPods || v.Plan().HyperNode != nil && v.Plan().Work == nil)
}

func policyStands(v *view.View) *view.Block {
	if len(v.Owner.Rivals) > 0 {
		return blockFor(api.PolicyConflict, "The plan waits: %s.", v.Owner.Why)
	}
	if why := triage.Withdrawn(v); why != "" {
		return blockFor(api.PolicyWithdrawn, "The plan does no more: %s.", why)
	}
	return nil
}

func faultIsTrue(v *view.View) *view.Block {
	switch f := v.Fault(); {
	case health.Emptying(v):
	case f == nil:
		return blockFor(api.FaultEnded, "%s is over.", v.Plan().Fault)
	case f.State != api.Active || f.Event != nil && f.Event.UnclearSince != nil:
		return blockFor(api.ReadingUnclear, "%s", triage.UnclearReading(f))
	case !triage.Lasted(v, f):
		at := f.Since.Add(v.Handling(f).For)
		return blockUntil(at, FaultCounts, api.BelowThreshold, "%s counts at %s.", f.Name, view.Clock(at))
	}
	return nil
}

func notPaused(v *view.View) *view.Block {
	switch reason, until, set := v.Policy().Pause(); {
	case set && until.IsZero():
		return blockFor(api.Paused, "The policy %s is paused: %q.", v.Policy().Name, reason)
	case set && !v.Reached(until):
		return blockUntil(until, "the pause ends", api.Paused, "The policy %s is paused until %s: %q.", v.Policy().Name, view.Clock(until), reason)
	}
	return nil
}

func nobodyElseAtWork(v *view.View) *view.Block {
	if policy.Leaving(v.Node) {
		return blockFor(api.NodeLeaving, "The node is being deleted or scaled down, so the plan waits.")
	}
	// A cordon gets in no upgrade's way, and keeps jobs off a broken node.
	if state := triage.DriverUpgrade(v); state != "" && (v.Task != view.Cordon || v.Node.Spec.Unschedulable || !triage.BrokenNow(v)) {
		return blockFor(api.DriverUpgrade, "The GPU operator is upgrading the driver (%s=%s).", triage.DriverUpgradeLabel, state)
	}
	if f := triage.CloudWork(v); f != nil {
		return blockFor(api.CloudAtWork, "The cloud is carrying out %s, so the plan waits.", f.Name)
	}
	if f := triage.PendingHardwareRepair(v); f != nil && v.Task != view.Cordon {
		return blockFor(api.CloudAtWork, "%s proposes a hardware repair (%s), and a reboot before it could lose data.", v.Catalogue().Of(f).Owner, f.Name)
	}
	return nil
}

// notSwitchedOff keeps a repair from bringing the power back under a fence.
func notSwitchedOff(v *view.View) *view.Block {
	if power.HoldsUp(v) {
		return blockFor(api.SwitchedOff, "The plan waits: %s.", power.Words(v.Status().Power))
	}
	return nil
}

// agentHadItsSay gives a node's agent a moment to name the GPU of a fault that a detector was quicker to report.
func agentHadItsSay(v *view.View) *view.Block {
	const moment = 3 * time.Second
	if f := v.Fault(); f != nil && f.Device == nil && v.Catalogue().Of(f).Resets && v.Node.Annotations[api.CheckupAnnotation] != "" && !v.Reached(v.Plan().CreatedAt.Add(moment)) {
		return blockFor(api.Draining, "Waiting for the node's agent to name the GPU.")
	}
	return nil
}

// cordonIsThisPlans waits for the node to name this plan. That write makes a late uncordon by an earlier plan fail.
func cordonIsThisPlans(v *view.View) *view.Block {
	if plan := v.Plan(); plan.Cordon == api.CordonOurs && marks.OurCordon(v.Node) && v.Node.Annotations[marks.CordonedBy] != plan.ID {
		return blockFor(api.Cordoning, "Taking over the cordon.")
	}
	return nil
}

// nothingStands keeps the cordon for a fault that came during the plan, and has none of its own yet.
func nothingStands(v *view.View) *view.Block {
	f := triage.KeptFor(v)
	if f == nil {
		return nil
	}
	if reason, why := triage.Inaction(v, f); reason != "" {
		return blockFor(reason, "The node stays cordoned. %s", why)
	}
	at := f.Since.Add(v.Handling(f).For)
	return blockUntil(at, FaultCounts, api.BelowThreshold, "The node stays cordoned for %s, which counts at %s.", f.Name, view.Clock(at))
}

func callHadItsTime(v *view.View) *view.Block {
	if at := plans.SettlesAt(v); !v.Reached(at) {
		return blockUntil(at, "the call is made again if it surely had no effect; otherwise a person is asked",
			api.RepairSettling, "The call has no answer yet. Its effect has until %s to show.", view.Clock(at))
	}
	return nil
}

func refusalPassed(v *view.View) *view.Block {
	plan := v.Plan()
	if at := plans.RetryAt(plan); !v.Reached(at) {
		return blockUntil(at, "the call is made again", api.RepairRefused, "The call was turned away, and is made again at %s: %s", view.Clock(at), plan.LastCall().Error)
	}
	return nil
}
