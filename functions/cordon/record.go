package cordon

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/core/incidents"
	"github.com/nodemend/nodemend/shared/core/marks"
	"github.com/nodemend/nodemend/shared/core/view"
)

// Place edits a copy of the node for the cordon step, and returns whose cordon that is.
func Place(v *view.View, node *corev1.Node) api.Cordoner {
	marks.Protect(node)
	marks.SetLatchedFaults(node, faults.Latched(v.Status()))
	if plan := v.Plan(); plan.Cordon != api.CordonTheirs && (!node.Spec.Unschedulable || marks.OurCordon(node)) {
		marks.Cordon(node, plan.ID)
		return api.CordonOurs
	}
	node.Spec.Unschedulable = true
	marks.Disown(node)
	return api.CordonTheirs
}

// Placed records the cordon step.
func Placed(v *view.View, by api.Cordoner) {
	plan := v.Plan()
	switch {
	case plan.Cordon != "":
		v.Progress("Someone uncordoned the node before it was verified or released, so it is cordoned again.")
		return
	case by == api.CordonOurs:
		v.Progress("Cordoned.")
	default:
		v.Progress("Someone else had cordoned the node, so it will stay cordoned at the end.")
	}
	plan.Cordon, plan.Milestones.Cordoned = by, v.Stamp()
}

// Lift edits a copy of the node for the uncordon step. A rule that skips the step leaves the cordon to people.
func Lift(v *view.View, node *corev1.Node) {
	plan := v.Plan()
	asked := plan.Approved(api.StepUncordon) || plan.Ending != nil && plan.Ending.Check == api.CheckNone
	if asked || !v.Procedure().Uncordon.Skip {
		node.Spec.Unschedulable = false
	}
	incidents.BeginProbation(v, node)
	marks.Disown(node)
	marks.Unprotect(node)
	marks.SetLatchedFaults(node, nil)
}
