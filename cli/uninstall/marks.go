package uninstall

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/core/marks"
)

func marked(node *corev1.Node) bool {
	return !equality.Semantic.DeepEqual(node, withoutMarks(withoutConditions(node)))
}

// withoutMarks leaves the labels that people set for nodemend, such as the one that exempts a node.
func withoutMarks(node *corev1.Node) *corev1.Node {
	node = node.DeepCopy()
	marks.Unprotect(node)
	marks.ForgetProbation(node)
	marks.Unask(node)
	marks.Unfence(node)
	maps.DeleteFunc(node.Annotations, func(key, _ string) bool { return strings.HasPrefix(key, api.GroupVersion.Group+"/") })
	maps.DeleteFunc(node.Labels, func(key, _ string) bool { return strings.HasPrefix(key, api.ApprovalLabelPrefix) })
	return node
}

// withoutConditions drops those that nodemend raised, and those that it has
// cleared, which only their reason tells from a detector's.
func withoutConditions(node *corev1.Node) *corev1.Node {
	node = node.DeepCopy()
	raised := marks.RaisedConditions(node)
	node.Status.Conditions = slices.DeleteFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		cleared := c.Status == corev1.ConditionFalse && string(c.Type) != faults.Ready &&
			(c.Reason == string(api.FaultEnded) || faults.Phase(c.Reason).Final() && fromCloud(c))
		return cleared || c.Reason == api.AgentReason || raised[string(c.Type)].Is(&c)
	})
	return node
}

// fromCloud goes by the name, since ECS may have types that the catalogue lacks. All of them have a dot.
func fromCloud(c corev1.NodeCondition) bool {
	return strings.Contains(string(c.Type), ".") && !strings.Contains(string(c.Type), "/")
}
