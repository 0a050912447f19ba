package verify

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/actions"
	"github.com/nodemend/nodemend/shared/core/devices"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/core/health"
	"github.com/nodemend/nodemend/shared/core/jobs"
	"github.com/nodemend/nodemend/shared/core/plans"
	"github.com/nodemend/nodemend/shared/core/pods"
	"github.com/nodemend/nodemend/shared/core/triage"
	"github.com/nodemend/nodemend/shared/core/view"
)

// makeRoom settles what becomes of a check while pods have the node's GPUs, and reports whether it starts now.
func makeRoom(v *view.View, onNode []corev1.Pod) bool {
	plan := v.Plan()
	proof := plan.Verify.Proof
	switch crowded := slices.ContainsFunc(onNode, func(pod corev1.Pod) bool { return !pods.Stays(&pod) && devices.MayUseGPU(&pod) }); {
	case !crowded:
		return true
	case plan.Fault == "" && plan.Milestones.Drained == nil && !plans.MayHaveActed(plan) && !faults.NewBoot(v.Node, plan.BootID):
		plan.HandedBack = false
		v.Progress("The node gets no health check: it had no fault and no reboot, and its pods still use its GPUs.")
	case health.MayEmpty(v):
		plan.Verify.Empties, plan.Drain, plan.Work = true, api.DrainProgress{}, nil
		v.Progress("The health check needs the node's GPUs, so the node is drained first.")
	default:
		proof.Crowded = true
		return true
	}
	plan.Verify.Proof = nil
	v.Status().CheckJobs = slices.DeleteFunc(v.Status().CheckJobs, func(job string) bool { return job == proof.Job })
	return false
}

// proofEnded records a check's result. One that failed stands until the next boot, or until a person releases the node.
func proofEnded(v *view.View, state jobs.State) {
	plan := v.Plan()
	proof := plan.Verify.Proof
	if state.Succeeded {
		proof.Phase = api.Succeeded
		return
	}
	why := fmt.Sprintf("the health check %s didn't pass: %s", proof.Job, state.Said)
	f, procedure := v.RecordedFault(), v.Procedure()
	// A check that never ran, or ran beside other pods, is no evidence for a heavier repair.
	climbs := state.Ran && !proof.Crowded && f != nil && f.Event == nil && f.Source != api.FromRequest && plan.Sent() && plan.Ending == nil && plan.Repeat == nil && triage.Withdrawn(v) == ""
	if climbs && actions.ThenReboots(procedure) && !plan.Escalated && plan.Failure == "" && !faults.NewBoot(v.Node, plan.BootID) {
		triage.UpholdAfterCheck(v, f)
		proof.Phase = api.Failed
		v.Progress("The command hasn't healed the node: %s.", why)
		return
	}
	if climbs && procedure.Next != "" {
		triage.UpholdAfterCheck(v, f)
	}
	proof.Phase, plan.Verify.WarnedAt, plan.Failure = api.Failed, v.Stamp(), why
}
