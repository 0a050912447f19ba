package review

import (
	"maps"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/core/health"
	"github.com/nodemend/nodemend/shared/core/incidents"
	"github.com/nodemend/nodemend/shared/core/marks"
	"github.com/nodemend/nodemend/shared/core/view"
)

// Remarked returns the node with the marks that its plan calls for, or nil if it has them.
func Remarked(v *view.View) *corev1.Node {
	if v.Node == nil {
		return nil
	}
	node, plan := v.EditableNode(), v.Plan()
	switch asked := marks.Asked(node); {
	case v.Asking() && !v.Block.Question.Waiting(node):
		marks.Ask(node, v.Block.Question)
	case asked == marks.Question{}:
	case plan == nil || asked.Plan != plan.ID || plan.Approved(asked.Step) || asked.Step != v.Status().Step || v.Task != "" && v.Block == nil:
		marks.Unask(node)
	}
	switch {
	case plan == nil:
		marks.Disown(node)
		marks.Unprotect(node)
		marks.SetLatchedFaults(node, nil)
		if v.Enforcing() {
			marks.Remember(node, health.Memory(v))
		}
	case marks.OurCordon(node):
		marks.Cordon(node, plan.ID)
		marks.Protect(node)
		if latched := faults.Latched(v.Status()); !maps.Equal(latched, marks.LatchedFaults(node)) {
			marks.SetLatchedFaults(node, latched)
		}
	case node.Annotations[marks.CordonedBy] != plan.ID:
		marks.Disown(node) // Or the next cordon that someone places would pass for ours.
	}
	incidents.MarkProbation(v, node)
	if !v.DryRun && node.Annotations[api.CheckupAnnotation] != "" {
		marks.SetDismissals(node, v.Catalogue().Dismissals(v.Status(), node))
		if word := v.Status().Baseline; word != nil {
			node.Annotations[api.BaselineAnnotation] = word.ID
		}
	}
	if maps.Equal(node.Labels, v.Node.Labels) && maps.Equal(node.Annotations, v.Node.Annotations) && len(node.Spec.Taints) == len(v.Node.Spec.Taints) {
		return nil
	}
	return node
}

// Mirrored returns the node with the Conditions that its record calls for, or nil if it has them.
func Mirrored(v *view.View) *corev1.Node {
	if v.Node == nil {
		return nil
	}
	node := v.EditableNode()
	faults.Mirror(node, v.Status(), v.Enforcing(), v.Now)
	if maps.Equal(node.Annotations, v.Node.Annotations) {
		return nil // A Condition of ours never changes without its annotation.
	}
	return node
}
