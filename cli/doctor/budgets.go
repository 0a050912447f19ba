package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/shared/core/pods"
	"github.com/nodemend/nodemend/shared/text"
)

// maxBudgets bounds the lists of pods that are asked for, as each training job may have such a budget.
const maxBudgets = 200

// budgets looks for disruption budgets that allow no eviction even when all their pods are well.
// Stock Knative has three: 80% of one replica is one.
func (e *exam) budgets(ctx context.Context) {
	all, err := list[policyv1.PodDisruptionBudget](ctx, e.Cluster, "/apis/policy/v1/poddisruptionbudgets", "")
	if err != nil {
		e.unreadable("PodDisruptionBudgets", err)
		return
	}
	all = slices.DeleteFunc(all, func(b policyv1.PodDisruptionBudget) bool {
		return b.Spec.Selector == nil || b.Status.ExpectedPods == 0 || b.Status.DesiredHealthy < b.Status.ExpectedPods
	})
	// Knative's come first, since nobody chose them.
	theirs := slices.DeleteFunc(slices.Clone(all), ofKnative)
	all = append(slices.DeleteFunc(all, func(b policyv1.PodDisruptionBudget) bool { return !ofKnative(b) }), theirs...)

	drained := map[string]bool{}
	for p, nodes := range e.managed {
		for _, node := range nodes {
			drained[node.Name] = !p.Spares(node)
		}
	}
	var blocking, blocked []string
	for _, budget := range text.First(all, maxBudgets) {
		name := budget.Namespace + "/" + budget.Name
		nodes, err := e.nodesUnder(ctx, budget)
		if err != nil {
			e.unreadable("the pods of "+name, err)
			return
		}
		switch nodes = slices.DeleteFunc(nodes, func(node string) bool { return !drained[node] }); {
		case len(nodes) == 0:
		case ofKnative(budget):
			patch := fmt.Sprintf(`kubectl -n %s patch pdb %s --type=merge -p '{"spec":{"minAvailable":null,"maxUnavailable":1}}'`, budget.Namespace, budget.Name)
			e.note(Warning, "run `"+patch+"`", "Knative's budget %s allows no eviction, so a drain of %s would wait for a person", name, text.List(nodes, named))
		default:
			blocking, blocked = append(blocking, name), append(blocked, nodes...)
		}
	}
	if len(blocking) > 0 {
		e.note(Warning, "add a replica or lower the budget, unless that is meant", "no eviction is ever allowed by %s, so a drain of %s can't finish",
			text.List(blocking, named), text.List(slices.Compact(slices.Sorted(slices.Values(blocked))), named))
	}
	if len(all) > maxBudgets {
		e.note(Skipped, "see the rest with `kubectl get pdb --all-namespaces`", "%d budgets allow no eviction, and only %d were looked at", len(all), maxBudgets)
	}
	e.ok("no disruption budget rules out the drain of a managed node")
}

func ofKnative(budget policyv1.PodDisruptionBudget) bool {
	return strings.HasPrefix(budget.Namespace, "knative-")
}

// nodesUnder names the nodes on which a drain would evict one of the budget's pods.
func (e *exam) nodesUnder(ctx context.Context, budget policyv1.PodDisruptionBudget) (nodes []string, err error) {
	selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
	if err != nil {
		return nil, err
	}
	covered, err := e.Cluster.PodsIn(ctx, budget.Namespace, selector.String())
	for i := range covered {
		if !pods.Stays(&covered[i]) {
			nodes = append(nodes, covered[i].Spec.NodeName)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(nodes))), err
}
