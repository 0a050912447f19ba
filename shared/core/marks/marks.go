// Package marks reads and writes what nodemend leaves on a Node. Each mark goes
// into the same write as the change that it explains, so a crash can't part them.
package marks

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/shared/api"
)

// Annotations on a Node.
const (
	// CordonedBy holds the id of the plan that cordoned the node.
	CordonedBy = "nodemend.io/cordoned-by"
	// ApprovedBy is set with an approval label to say who set it.
	ApprovedBy = "nodemend.io/approved-by"
	// ScaleDownDisabled is the cluster autoscaler's own.
	ScaleDownDisabled = "cluster-autoscaler.kubernetes.io/scale-down-disabled"
	// KarpenterKeep is Karpenter's own.
	KarpenterKeep = "karpenter.sh/do-not-disrupt"

	memoryKey     = "nodemend.io/devices"
	latchedKey    = "nodemend.io/gpu-faults"
	questionKey   = "nodemend.io/question"
	conditionsKey = "nodemend.io/conditions"
)

// OurCordon reports whether the node is cordoned, and by nodemend.
func OurCordon(node *corev1.Node) bool {
	return node.Spec.Unschedulable && node.Annotations[CordonedBy] != ""
}

// Cordon cordons the node for a plan.
func Cordon(node *corev1.Node, plan string) {
	node.Spec.Unschedulable = true
	metav1.SetMetaDataAnnotation(&node.ObjectMeta, CordonedBy, plan)
}

// Disown makes a cordon someone else's to lift.
func Disown(node *corev1.Node) { delete(node.Annotations, CordonedBy) }

// protections maps each annotation that keeps a node to the one that holds its value from before.
var protections = map[string]string{ScaleDownDisabled: "nodemend.io/scale-down-was", KarpenterKeep: "nodemend.io/do-not-disrupt-was"}

// Protect tells the cluster autoscaler and Karpenter to keep the node, which they would find empty.
func Protect(node *corev1.Node) {
	for key, before := range protections {
		if was := node.Annotations[key]; was != "true" {
			metav1.SetMetaDataAnnotation(&node.ObjectMeta, before, was)
			node.Annotations[key] = "true"
		}
	}
}

// Unprotect undoes Protect, and leaves a protection that someone else set.
func Unprotect(node *corev1.Node) {
	for key, before := range protections {
		was, ours := node.Annotations[before]
		if !ours {
			continue
		}
		delete(node.Annotations, before)
		delete(node.Annotations, key)
		if was != "" {
			node.Annotations[key] = was
		}
	}
}

// Question ties an approval label to one step of one plan, so that a label that
// was there before the question answers nothing.
type Question struct {
	Plan  string            `json:"plan"`
	Step  api.Step          `json:"step"`
	Label api.ApprovalLabel `json:"label"`
}

// Asked returns the question on the node, or the zero Question.
func Asked(node *corev1.Node) Question { return read[Question](node, questionKey) }

// Waiting reports whether the node carries this question, unanswered.
func (q Question) Waiting(node *corev1.Node) bool {
	_, labelled := node.Labels[q.Label.Key]
	return labelled && Asked(node) == q && !q.Granted(node)
}

// Granted reports whether a person has answered this question with yes.
func (q Question) Granted(node *corev1.Node) bool {
	return Asked(node) == q && node.Labels[q.Label.Key] == string(q.Label.Approved)
}

// Ask puts the question on the node, in place of any other.
func Ask(node *corev1.Node, q Question) {
	Unask(node)
	metav1.SetMetaDataLabel(&node.ObjectMeta, q.Label.Key, string(q.Label.Inquiring))
	write(node, questionKey, q)
}

// Unask removes the question and its answer.
func Unask(node *corev1.Node) {
	delete(node.Labels, Asked(node).Label.Key)
	delete(node.Annotations, questionKey)
	delete(node.Annotations, ApprovedBy)
}

// Raised is the identity of a Condition that nodemend set to True, for which the Condition has no room.
type Raised struct {
	Source  api.Source `json:"source"`
	BootID  string     `json:"bootID,omitempty"`
	EventID string     `json:"eventID,omitempty"`
	Reason  string     `json:"reason,omitempty"`
	// Changed is the lastTransitionTime written, in Unix seconds.
	Changed int64 `json:"changed"`
}

// Is reports whether the Condition still stands as nodemend wrote it.
func (r Raised) Is(condition *corev1.NodeCondition) bool {
	return r.Source != "" && condition != nil && condition.Status == corev1.ConditionTrue &&
		condition.LastTransitionTime.Unix() == r.Changed
}

// RaisedConditions returns nodemend's own Conditions by type.
func RaisedConditions(node *corev1.Node) map[string]Raised {
	return read[map[string]Raised](node, conditionsKey)
}

// SetRaisedConditions replaces them.
func SetRaisedConditions(node *corev1.Node, raised map[string]Raised) {
	if len(raised) == 0 {
		delete(node.Annotations, conditionsKey)
		return
	}
	write(node, conditionsKey, raised)
}

type annotated interface {
	Question | map[string]Raised | Memory | Latched | Probation | api.Checkup | []api.Dismissal | *api.Power
}

// read takes a damaged annotation for an absent one, which the next write replaces.
func read[T annotated](node *corev1.Node, key string) T {
	var value, zero T
	raw := node.Annotations[key]
	if raw == "" || json.Unmarshal([]byte(raw), &value) != nil {
		return zero
	}
	return value
}

func write[T annotated](node *corev1.Node, key string, value T) {
	raw, _ := json.Marshal(value) // Strings and integers always encode.
	metav1.SetMetaDataAnnotation(&node.ObjectMeta, key, string(raw))
}
