// Package review brings a node's record up to date, by asking the rest of the core in turn, and says the result.
package review

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/drains"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/core/gate"
	"github.com/nodemend/nodemend/shared/core/incidents"
	"github.com/nodemend/nodemend/shared/core/plans"
	"github.com/nodemend/nodemend/shared/core/policy"
	"github.com/nodemend/nodemend/shared/core/power"
	"github.com/nodemend/nodemend/shared/core/requests"
	"github.com/nodemend/nodemend/shared/core/stages"
	"github.com/nodemend/nodemend/shared/core/triage"
	"github.com/nodemend/nodemend/shared/core/view"
)

// Limits on what a record keeps.
const (
	keepEndedFaults = 24 * time.Hour
	keepRequests    = 7 * 24 * time.Hour
	// KeepHistory and MaxHistory bound the summaries of past plans.
	KeepHistory = 100 * 24 * time.Hour
	MaxHistory  = 50
	// keepAfterNode lets receivers hear the last entries of a node that is gone.
	keepAfterNode = time.Hour
)

// Review brings the record up to date with the node, the policies and the time,
// and decides the next step. A second Review of the same View changes nothing.
func Review(v *view.View) {
	v.Findings = view.Findings{}
	if v.Node != nil {
		v.Owner = policy.OwnerOf(v.Policies, v.Node)
	}
	migrate(v)
	power.Track(v)
	switch {
	case plans.MachineGone(v):
		awaitReplacement(v)
	case v.Node == nil:
		reviewAbsent(v)
	default:
		reviewPresent(v)
	}
	incidents.Close(v)
	incidents.ShowProbation(v)
	requests.ShowRefusals(v)
	plans.ShowOutOfService(v)
	showConditions(v)
	prune(v)
}

func reviewPresent(v *view.View) {
	identify(v)
	incidents.Inherit(v)
	incidents.Close(v)
	triage.Track(v)
	observe(v)
	if requests.AnswerAll(v) {
		triage.MarkDue(v)
		observe(v)
	}
	startNext(v)
	finish(v)
	if v.Plan() != nil {
		advance(v)
	} else {
		showNoPlan(v)
	}
}

// migrate opens a plan that the first release stored, which has no stage. It is the one place that knows that form.
func migrate(v *view.View) {
	s, plan := v.Status(), v.Plan()
	if plan == nil || plan.Stage != "" {
		return
	}
	if plan.Confirmed() {
		plan.Slot.ForDrain = !plan.Procedure.Drain.Skip
	}
	switch {
	case s.Reason == api.RepairUnconfirmed && plan.Unsettled():
		plan.LastCall().Doubt = s.Message
	case s.Reason == api.InstanceNotRepairable && s.Step == api.StepRepair:
		plan.UnfitSince = s.Since
	}
	if f := v.Fault(); f != nil && v.Node != nil && v.Machine.Provider == "" { // Only a cloud could reboot, and a ladder had no rung for what couldn't be done.
		f.RuledOut, plan.RuledOut = []api.Action{api.ActionReboot, api.ActionPowerCycle}, []api.Action{api.ActionReboot, api.ActionPowerCycle}
		if next := *f; f.Rung > 0 && v.Handling(f).Procedure.Action != plan.Procedure.Action {
			next.Rung++
			f.Rung = v.Handling(&next).Procedure.Rung
		}
	}
	plan.Stage = stages.FirstStage(plan)
}

// advance chooses the open plan's task, asks the gate, and shows the result.
func advance(v *view.View) {
	plan, before := v.Plan(), v.Status().Step
	triage.LongParked(v) // The pool is counted again when that comes true.
	task, step := stages.Next(v)
	v.Task = task
	v.Show(stages.PhaseOf(plan), step)
	deadline := gate.FirstDeadline(v)
	hurry(v, deadline)
	v.Block = gate.Ask(v)
	if plan.Slot != nil && !plan.Confirmed() && !v.May(view.Queue) {
		plans.FreeSlot(v) // An admission that can't be confirmed now must not keep others out.
	}
	if !v.May(view.Call) {
		plan.UnfitSince = nil
	}
	plan.PutOff = gate.PutsOffSiblings(v)
	drains.Time(v)
	sayWhy(v, step != before)
	if step != api.StepHold {
		tellIfPoolBlocked(v)
		tellIfLate(v, deadline)
	}
}

// hurry ends the wait for a better moment once the pool's count says that the queue needs all the time that is left.
func hurry(v *view.View, deadline gate.Deadline) {
	plan := v.Plan()
	switch {
	case deadline.At.IsZero():
		plan.Date, plan.Hurried, plan.LateTold = nil, false, false
		return
	case plan.Date == nil || !plan.Date.Time.Equal(deadline.At):
		plan.Date, plan.Hurried, plan.LateTold = new(metav1.NewTime(deadline.At)), false, false
	case plan.Hurried:
		return
	}
	pool := v.Policy().Counted(plan.Pool)
	plan.Hurried = pool != nil && pool.DueThrough != nil && !deadline.At.After(pool.DueThrough.Time) || v.Reached(deadline.At.Add(-deadline.AtWorst))
}

// Expired reports whether the stored record has outlived its Node for long enough.
func Expired(v *view.View) bool {
	s := v.Status()
	if v.Node != nil || v.Messenger || v.Record.ResourceVersion == "" || v.Plan() != nil || s.Power != nil || len(s.History) > 0 || len(s.Incidents) > 0 {
		return false
	}
	return len(s.Timeline) == 0 || v.Reached(s.Timeline[len(s.Timeline)-1].At.Add(keepAfterNode))
}

func prune(v *view.View) {
	s := v.Status()
	plan := v.Plan()
	s.Faults = slices.DeleteFunc(s.Faults, func(f api.Fault) bool {
		inUse := plan != nil && plan.Fault == f.Name
		last := f.Since.Time
		if f.Event != nil {
			last = f.Event.PhaseSince.Time
		}
		// A dismissed Condition may still be True, and would be raised again if it were forgotten.
		remembered := (f.Dismissed || f.Source == api.FromAgent) && v.Node != nil && v.Catalogue().Shown(&f, v.Node)
		// So would an alert that still fires.
		remembered = remembered || v.Node != nil && f.Source == api.FromReport && f.Reading != nil || f.NodeGone || v.Node != nil && len(f.Onsets) > 0
		// And status counts the planned work that is done.
		remembered = remembered || f.Name == faults.Requested && v.Now.Sub(last) < keepRequests
		return f.State == api.Ended && !inUse && !remembered && v.Now.Sub(last) > keepEndedFaults
	})
	s.History = slices.DeleteFunc(s.History, func(past api.Summary) bool { return v.Now.Sub(past.EndedAt.Time) > KeepHistory })
	s.History = s.History[max(0, len(s.History)-MaxHistory):]
	incidents.Prune(v)
	s.Answers = slices.DeleteFunc(s.Answers, func(a api.Answer) bool {
		return !slices.ContainsFunc(v.Record.Spec.Requests, func(r api.Request) bool { return r.ID == a.ID })
	})
}
