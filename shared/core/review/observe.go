package review

import (
	"slices"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/actions"
	"github.com/nodemend/nodemend/shared/core/health"
	"github.com/nodemend/nodemend/shared/core/incidents"
	"github.com/nodemend/nodemend/shared/core/marks"
	"github.com/nodemend/nodemend/shared/core/plans"
	"github.com/nodemend/nodemend/shared/core/power"
	"github.com/nodemend/nodemend/shared/core/requests"
	"github.com/nodemend/nodemend/shared/core/stages"
	"github.com/nodemend/nodemend/shared/core/triage"
	"github.com/nodemend/nodemend/shared/core/view"
)

// observe notes in the open plan what others have done (people, detectors and the provider), and moves it on.
func observe(v *view.View) {
	plan := v.Plan()
	if plan == nil {
		return
	}
	if f := v.RecordedFault(); f != nil && f.Source == api.FromAgent && f.Device != nil {
		plan.Device = f.Device.DeepCopy() // The agent may have named it only since.
	}
	if f := v.Fault(); f != nil && f.RuledOut == nil && plan.Ending == nil {
		f.RuledOut = slices.Clone(plan.RuledOut)
	}
	lighten(v)
	health.Expect(v)
	adoptCordon(v)
	noteUpgrade(v)
	plan.TakenOut = plan.TakenOut || plan.Drain.StartedAt != nil || plan.Milestones.Drained != nil
	requests.CollectApproval(v)
	stages.Move(v)
	incidents.Note(v)
	switch plan.Stage {
	case api.StageHeld, api.StageCalling, api.StageCommitted:
		return
	case api.StageWithdrawn:
		plan.Withdrawn = triage.Withdrawn(v)
	default:
	}
	if triage.Parked(v) || triage.AwaitsParts(v) || power.HoldsUp(v) && v.Status().Power.Route == nil && !plans.RepairBegun(plan) && plan.HyperNode == nil {
		plans.FreeSlot(v)
		stages.FollowRecord(v)
	}
	if plan.Slot == nil && !plans.RepairBegun(plan) && !plans.Returnable(plan) {
		followPool(v)
	}
}

// followPool keeps a plan that has no slot with its node's pool and hypernode.
func followPool(v *view.View) {
	plan := v.Plan()
	if v.Policy() != nil && v.Policy().Name == plan.Policy {
		plan.Pool = v.Policy().PoolOf(v.Node)
	}
	if f := v.Fault(); plan.HyperNode != nil && f != nil && triage.HyperNodeOf(f) != nil {
		plan.HyperNode = triage.HyperNodeOf(f).DeepCopy()
	}
}

// noteUpgrade remembers a driver upgrade, at whose end the GPU operator lifts any cordon that came after its start.
func noteUpgrade(v *view.View) {
	switch plan := v.Plan(); {
	case triage.DriverUpgrade(v) != "":
		plan.MetUpgrade = plan.Cordon == api.CordonOurs
	case v.Node.Spec.Unschedulable:
		plan.MetUpgrade = false
	}
}

// adoptCordon takes up a cordon that an earlier plan left, or that a pass placed and didn't live to record.
func adoptCordon(v *view.View) {
	plan := v.Plan()
	if plan.Cordon != api.CordonOurs && (marks.OurCordon(v.Node) || v.Node.Annotations[marks.CordonedBy] == plan.ID) {
		plan.Cordon, plan.Milestones.Cordoned = api.CordonOurs, v.Stamp()
		if v.Node.Annotations[marks.CordonedBy] == plan.ID {
			v.Progress("Cordoned.")
		}
	}
}

// lighten turns a reboot into a reset once the fault's GPU is named, unless something has been done or approved for the reboot.
func lighten(v *view.View) {
	plan, f := v.Plan(), v.Fault()
	live, _ := v.LiveProcedure()
	untouched := plan.Drain.StartedAt == nil && plan.Milestones.Drained == nil && !plans.MayHaveActed(plan) && len(plan.Calls)+len(plan.Approvals) == 0
	if f != nil && untouched && plan.Ending == nil && plan.Recurrence == "" && lighterForm(live, plan.Procedure) {
		plans.Adopt(plan, f, live)
		plan.Device, plan.Milestones.Checked = f.Device.DeepCopy(), nil
	}
}

func lighterForm(light, heavy api.Procedure) bool {
	return actions.Of(light.Action).Scoped && light.Next == heavy.Action
}
