package incidents

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/shared/core/marks"
	"github.com/nodemend/nodemend/shared/core/view"
)

// EarnsProbation reports whether the node is put on probation if its open plan returns it now.
func EarnsProbation(v *view.View) bool {
	current := Current(v.Status())
	return current != nil && current.Repaired && v.Enforcing() && v.Policy().Probation() > 0
}

// BeginProbation marks a copy of a node that is about to be uncordoned, so that no pod finds it unmarked.
func BeginProbation(v *view.View, node *corev1.Node) {
	if EarnsProbation(v) {
		marks.BeginProbation(node, marks.Probation{Plan: v.Plan().ID, Since: v.Now.Unix()})
	}
}

// probation returns the note that the node should carry, until when, and whether with the label and the taint.
// A person who removes either of those ends the probation.
func probation(v *view.View) (note marks.Probation, until time.Time, marked bool) {
	if v.Node == nil || !v.Enforcing() {
		return note, until, false
	}
	note, length := marks.ProbationOf(v.Node), v.Policy().Probation()
	marked = marks.OnProbation(v.Node)
	// This is for a node that nodemend didn't uncordon. The margin keeps a function whose clock is behind from marking it again.
	if last := latest(v); last != nil && last.Repaired && last.EndedAt != nil && last.Plan != note.Plan && v.Now.Sub(last.EndedAt.Time) < length-min(length/2, time.Hour) {
		note, marked = marks.Probation{Plan: last.Plan, Since: last.EndedAt.Unix()}, true
	}
	if until = time.Unix(note.Since, 0).Add(length); note.Plan == "" || v.Reached(until) {
		return marks.Probation{}, time.Time{}, false
	}
	return note, until, marked
}

// ShowProbation keeps the record's word on it true.
func ShowProbation(v *view.View) {
	v.Status().ProbationUntil = nil
	if _, until, marked := probation(v); marked {
		v.Status().ProbationUntil = new(metav1.NewMicroTime(until))
	}
}

// MarkProbation gives a copy of the node the marks that it should have.
func MarkProbation(v *view.View, node *corev1.Node) {
	switch note, _, marked := probation(v); {
	case marked:
		marks.BeginProbation(node, note)
	case note.Plan != "":
		marks.EndProbation(node)
	default:
		marks.ForgetProbation(node)
	}
}
