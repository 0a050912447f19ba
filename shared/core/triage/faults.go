// Package triage says what a node's faults call for under its policy: which count, which goes first, and why one gets no plan.
package triage

import (
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/actions"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/core/marks"
	"github.com/nodemend/nodemend/shared/core/plans"
	"github.com/nodemend/nodemend/shared/core/view"
)

// Lasted reports whether a fault has reached its threshold, by this function's clock or by that of the one that found it due.
// One whose clock is behind would otherwise give back the slot that the other takes, again and again.
func Lasted(v *view.View, f *api.Fault) bool {
	at := f.Since.Add(v.Handling(f).For)
	return f.Upheld != nil || f.Due && len(f.Crossings) > 0 && !f.Crossings[len(f.Crossings)-1].Time.Before(at) || v.Reached(at)
}

// Explained reports whether the fault is only a node being down for work that is under way.
func Explained(v *view.View, f *api.Fault) bool {
	if v.Catalogue().Of(f).Owner != faults.ByKubelet {
		return false
	}
	plan := v.Plan()
	if plan != nil && plan.Failure != "" && v.RecordedFault() != nil && PlannedWork(v.RecordedFault()) {
		return true // A person has it, and may have switched it off.
	}
	power := v.Status().Power
	return CloudWork(v) != nil || power != nil && power.Route != nil && (plan == nil || plan.Fault != f.Name) || plan != nil && plan.Fault != f.Name && plan.Failure == "" && (plans.RepairBegun(plan) || plan.PersonAsked)
}

// CloudWork returns an event that the cloud is carrying out on the machine, or nil.
func CloudWork(v *view.View) *api.Fault {
	return v.FirstFault(func(f *api.Fault) bool { return faults.PhaseOf(f) == faults.Executing || f.Name == faults.SpotReclaim })
}

// contenders yields each fault that calls for a plan, with its rule.
func contenders(v *view.View) iter.Seq2[*api.Fault, api.Procedure] {
	return func(yield func(*api.Fault, api.Procedure) bool) {
		for i := range v.Status().Faults {
			f := &v.Status().Faults[i]
			if f.State != api.Active || !f.Due || f.LeftToPerson || !Lasted(v, f) {
				continue
			}
			if reason, _ := Inaction(v, f); reason == "" && !yield(f, v.Handling(f).Procedure) {
				return
			}
		}
	}
}

// QueuedBehind yields the faults that wait for the open plan to end.
func QueuedBehind(v *view.View) iter.Seq2[*api.Fault, api.Procedure] {
	return func(yield func(*api.Fault, api.Procedure) bool) {
		contenders(v)(func(f *api.Fault, p api.Procedure) bool { return f == v.RecordedFault() || yield(f, p) })
	}
}

// NextFault returns the fault that most needs a plan, or nil: the highest, then the oldest.
func NextFault(v *view.View) (*api.Fault, api.Procedure) {
	var best *api.Fault
	var procedure api.Procedure
	for f, p := range contenders(v) {
		if best == nil || Outranks(v, f, p, best, procedure) || !Outranks(v, best, procedure, f, p) && f.Since.Before(&best.Since) {
			best, procedure = f, p
		}
	}
	return best, procedure
}

// Outranks reports whether a's repair goes before b's. One command doesn't do another's work, so there a fault that stops pods goes first.
func Outranks(v *view.View, a *api.Fault, forA api.Procedure, b *api.Fault, forB api.Procedure) bool {
	if b != nil && PlannedWork(a) != PlannedWork(b) {
		return PlannedWork(b)
	}
	if actions.Of(forA.Action).InPlace && actions.Of(forB.Action).InPlace && b != nil {
		return !v.Catalogue().Of(a).CanWait && v.Catalogue().Of(b).CanWait
	}
	// A hypernode's repair waits for every member, so members that each had their own first could fill the cap while they wait.
	return forA.Rank > forB.Rank || forA.Rank == forB.Rank && b != nil && HyperNodeOf(a) != nil && b.Event == nil
}

// PlannedWork reports whether a person has asked for more than any boot gives. It goes behind real faults, and outlasts their repairs.
func PlannedWork(f *api.Fault) bool {
	return f.Action != "" && f.Action != api.ActionReboot && f.Action != api.ActionManual
}

// BrokenNow reports whether the open plan, or a fault behind it, is for something that stops workloads.
func BrokenNow(v *view.View) bool {
	for f := range contenders(v) {
		if !v.Catalogue().Of(f).CanWait {
			return true
		}
	}
	f := v.RecordedFault()
	return f != nil && !v.Catalogue().Of(f).CanWait
}

func Describe(v *view.View, f *api.Fault) string {
	description := fmt.Sprintf("%s (%s)", faults.Called(f.Name), v.Catalogue().Of(f).Summary)
	if f.Device != nil {
		description += " on " + f.Device.String()
	}
	if f.Test {
		description = "A test of " + description
	}
	if f.Message != "" {
		description += fmt.Sprintf(": %q", f.Message)
	}
	if f.Upheld != nil {
		description += ", and " + f.Upheld.Because
	}
	return description
}

func HyperNodeOf(f *api.Fault) *api.HyperNode {
	if f.Event == nil || f.Event.HyperNode == nil || len(f.Event.HyperNode.Nodes) == 0 {
		return nil
	}
	return f.Event.HyperNode
}

// PendingHardwareRepair returns the proposed repair that the plan's reboot must not get ahead of, or nil.
func PendingHardwareRepair(v *view.View) *api.Fault {
	plan := v.Plan()
	if !plan.Reboots() || plan.Procedure.ErasesDisks {
		return nil
	}
	return v.FirstFault(func(f *api.Fault) bool {
		d := v.Catalogue().Of(f)
		return d.Event == faults.Proposed && d.ErasesDisks
	})
}

// ProbablyUpgrading reports whether the open plan's fault stands, and is UnderOthersCordon.
func ProbablyUpgrading(v *view.View) bool { return v.Fault() != nil && UnderOthersCordon(v, v.Fault()) }

// UnderOthersCordon reports a system fault on a node that someone else cordoned.
func UnderOthersCordon(v *view.View, f *api.Fault) bool {
	d := v.Catalogue().Of(f)
	return (d.Family == api.FamilySystem || d.Owner == faults.ByKubelet) && v.Node != nil && v.Node.Spec.Unschedulable && !marks.OurCordon(v.Node)
}

// DriverUpgradeLabel is the NVIDIA GPU operator's.
const DriverUpgradeLabel = "nvidia.com/gpu-driver-upgrade-state"

// An upgrade that is only due, or has failed, isn't under way.
var driverAtRest = []string{"", "upgrade-done", "upgrade-required", "upgrade-failed"}

// DriverUpgrade returns the state of the upgrade that is under way, or "".
func DriverUpgrade(v *view.View) string {
	if state := v.Node.Labels[DriverUpgradeLabel]; !slices.Contains(driverAtRest, state) {
		return state
	}
	return ""
}

// QueuedSince orders the plan among those of its rank.
func QueuedSince(v *view.View) time.Time {
	plan := v.Plan()
	if plan.RequeueAt != nil {
		return plan.RequeueAt.Time
	}
	if f := v.Fault(); f != nil {
		return f.Since.Time
	}
	return plan.CreatedAt.Time
}
