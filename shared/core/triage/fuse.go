package triage

import (
	"cmp"
	"time"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/core/plans"
	"github.com/nodemend/nodemend/shared/core/policy"
	"github.com/nodemend/nodemend/shared/core/view"
)

// ParkedInFuse is how long a parked node counts toward its pool's fuse.
const ParkedInFuse = time.Hour

// Parked leaves out a repair of nodemend's that has failed, which keeps its slot.
func Parked(v *view.View) bool {
	plan := v.Plan()
	if plan.Verify.Empties && plan.Milestones.Drained == nil {
		return false
	}
	return plan.PersonAsked && v.ByHand() || plan.Recurrence != "" && plan.Failure != "" && (plan.Repeat != nil || !plans.MayHaveActed(plan))
}

// AwaitsParts reports whether the cloud has been at the plan's hardware repair for so long that it may take days.
func AwaitsParts(v *view.View) bool {
	plan := v.Plan()
	call := plans.TakenCall(plan, plan.Action())
	return call != nil && plan.Procedure.ErasesDisks && faults.PhaseOf(v.Fault()) == faults.Executing && v.Reached(call.At.Add(ParkedInFuse))
}

// LongParked reports whether the node no longer counts toward its pool's fuse.
func LongParked(v *view.View) bool {
	plan := v.Plan()
	return AwaitsParts(v) || Parked(v) && v.Reached(cmp.Or(plan.Milestones.Drained, plan.Milestones.Admitted, &plan.CreatedAt).Add(ParkedInFuse))
}

// Faulty returns the name under which the node counts toward its pool's fuse, and the fault for which it does. Both are empty if it doesn't.
func Faulty(v *view.View) (string, *api.Fault) {
	if plan := v.Plan(); v.Policy() == nil || plan != nil && (plan.Hold != nil || LongParked(v)) || v.Status().Machine.NeverReady || policy.Leaving(v.Node) {
		return "", nil
	}
	counts := func(f *api.Fault) bool {
		announced := f.Source == api.FromRequest || v.Catalogue().Of(f).Event == faults.Announced
		// Every node is short of GPUs for a moment when the device plugin is rolled out.
		believed := f.State == api.Active && (f.Due || f.Source != api.FromResources) || f.State == api.Unclear && (f.Due || f.Event != nil)
		return believed && (f.Event == nil || f.Event.Phase != "") && !f.Test && !announced && !Explained(v, f) && v.Handling(f).Acts()
	}
	if f := v.FirstFault(func(f *api.Fault) bool { return HyperNodeOf(f) != nil && counts(f) }); f != nil {
		return "hypernode " + HyperNodeOf(f).ID, f
	}
	if f := v.FirstFault(counts); f != nil {
		return v.Name, f
	}
	return "", nil
}
