package marks

import (
	"strings"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/shared/api"
)

// maxCheckupBytes is several times what an agent writes for its limit of findings.
const maxCheckupBytes = 128 << 10

// Checkup returns what the node's agent last wrote, and false if there is no such thing. The node says this of itself, so none of it is clean.
func Checkup(node *corev1.Node) (api.Checkup, bool) {
	if len(node.Annotations[api.CheckupAnnotation]) > maxCheckupBytes {
		return api.Checkup{}, false
	}
	raw := node.Annotations[api.CheckupAnnotation]
	if raw == "" {
		return api.Checkup{}, false
	}
	last := lastRead.Load()
	if last == nil || last.raw != raw {
		last = &readCheckup{raw, read[api.Checkup](node, api.CheckupAnnotation)}
		lastRead.Store(last)
	}
	return *last.DeepCopy(), !last.At.IsZero()
}

// lastRead spares a review, which asks for one checkup many times, a fifth of its time.
var lastRead atomic.Pointer[readCheckup]

type readCheckup struct {
	raw string
	api.Checkup
}

// SetCheckup replaces it.
func SetCheckup(node *corev1.Node, checkup api.Checkup) { write(node, api.CheckupAnnotation, checkup) }

// MayHaveFindings is false for the checkup of a healthy node, and costs no parsing.
func MayHaveFindings(node *corev1.Node) bool {
	return strings.Contains(node.Annotations[api.CheckupAnnotation], `"findings"`)
}

// MayName is false if the checkup has no UUID or serial that is one of the ids, and costs no parsing either.
func MayName(node *corev1.Node, isID func(string) bool) bool {
	for _, field := range []string{`"uuid":"`, `"serial":"`} {
		for rest := range strings.SplitSeq(node.Annotations[api.CheckupAnnotation], field) {
			if id, _, _ := strings.Cut(rest, `"`); isID(id) {
				return true
			}
		}
	}
	return false
}

// Dismissals returns the findings that the node's agent is to end.
func Dismissals(node *corev1.Node) []api.Dismissal {
	return read[[]api.Dismissal](node, api.DismissedAnnotation)
}

// SetDismissals replaces them.
func SetDismissals(node *corev1.Node, all []api.Dismissal) {
	if delete(node.Annotations, api.DismissedAnnotation); len(all) > 0 {
		write(node, api.DismissedAnnotation, all)
	}
}
