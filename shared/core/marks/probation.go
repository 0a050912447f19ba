package marks

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/shared/api"
)

const probationKey = "nodemend.io/probation-after"

// Probation is the note that makes the label and the taint nodemend's own.
type Probation struct {
	// Plan returned the node, at Since in Unix seconds.
	Plan  string `json:"plan"`
	Since int64  `json:"since"`
}

// ProbationOf returns the node's note, which may be empty.
func ProbationOf(node *corev1.Node) Probation { return read[Probation](node, probationKey) }

func probationTaint(taint corev1.Taint) bool {
	return taint.Key == api.ProbationKey && taint.Effect == corev1.TaintEffectPreferNoSchedule
}

// OnProbation reports whether the node has both the label and the taint.
func OnProbation(node *corev1.Node) bool {
	return node.Labels[api.ProbationKey] != "" && slices.ContainsFunc(node.Spec.Taints, probationTaint)
}

// BeginProbation sets the label, the taint and the note.
func BeginProbation(node *corev1.Node, note Probation) {
	metav1.SetMetaDataLabel(&node.ObjectMeta, api.ProbationKey, "true")
	if !slices.ContainsFunc(node.Spec.Taints, probationTaint) {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: api.ProbationKey, Value: "true", Effect: corev1.TaintEffectPreferNoSchedule})
	}
	write(node, probationKey, note)
}

// EndProbation removes the label and the taint. The note stays, so that they aren't set again.
func EndProbation(node *corev1.Node) {
	delete(node.Labels, api.ProbationKey)
	node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, probationTaint)
}

// ForgetProbation removes all three, and leaves a label or a taint that someone else set.
func ForgetProbation(node *corev1.Node) {
	if _, ours := node.Annotations[probationKey]; ours {
		EndProbation(node)
		delete(node.Annotations, probationKey)
	}
}
