package memcluster

import (
	"cmp"
	"fmt"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// ApplyBudget creates a PodDisruptionBudget, or replaces the one of the same name.
func (c *Cluster) ApplyBudget(budget *policyv1.PodDisruptionBudget) {
	defer c.lock()()
	placed := *budget
	placed.Namespace = cmp.Or(placed.Namespace, metav1.NamespaceDefault)
	c.budgets.remove(placed.Namespace, placed.Name)
	must(c.budgets.create(&placed))
}

// DeleteBudget removes a PodDisruptionBudget, if it exists.
func (c *Cluster) DeleteBudget(namespace, name string) {
	defer c.lock()()
	c.budgets.remove(namespace, name)
}

// checkBudget follows the API server's eviction handler, with the counts of a
// disruption controller that never lags.
func (c *Cluster) checkBudget(pod *corev1.Pod) error {
	if finished(pod) || pod.Status.Phase == corev1.PodPending || pod.DeletionTimestamp != nil {
		return nil
	}
	var budget *policyv1.PodDisruptionBudget
	for _, candidate := range c.budgets.rows {
		if !covers(candidate)(pod) {
			continue
		}
		if budget != nil {
			return &apierrors.StatusError{ErrStatus: metav1.Status{
				Status: metav1.StatusFailure, Code: http.StatusInternalServerError,
				Message: "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.",
			}}
		}
		budget = candidate
	}
	if budget == nil {
		return nil
	}
	healthy, desired := c.health(budget)
	if healthy > desired {
		return nil
	}
	if !podReady(pod) {
		policy := budget.Spec.UnhealthyPodEvictionPolicy
		if (policy != nil && *policy == policyv1.AlwaysAllow) || (healthy == desired && desired > 0) {
			return nil
		}
	}
	refusal := apierrors.NewTooManyRequests("Cannot evict pod as it would violate the pod's disruption budget.", 0)
	refusal.ErrStatus.Details.Causes = []metav1.StatusCause{{
		Type:    policyv1.DisruptionBudgetCause,
		Message: fmt.Sprintf("The disruption budget %s needs %d healthy pods and has %d currently", budget.Name, desired, healthy),
	}}
	return refusal
}

func covers(budget *policyv1.PodDisruptionBudget) func(*corev1.Pod) bool {
	selector := must(metav1.LabelSelectorAsSelector(budget.Spec.Selector))
	return func(pod *corev1.Pod) bool {
		return pod.Namespace == budget.Namespace && selector.Matches(labels.Set(pod.Labels))
	}
}

func (c *Cluster) health(budget *policyv1.PodDisruptionBudget) (healthy, desired int) {
	replicas := map[types.UID]int{}
	for _, deployment := range c.deployments.rows {
		replicas[deployment.UID] = int(*deployment.Spec.Replicas)
	}
	covered, counted, expected := covers(budget), map[types.UID]bool{}, 0
	for _, pod := range c.pods.rows {
		if !covered(pod) {
			continue
		}
		if podReady(pod) && pod.DeletionTimestamp == nil {
			healthy++
		}
		// A Deployment counts for what it asks, however many pods it has now.
		owner := ownerUID(pod)
		if wanted, deployed := replicas[owner]; !deployed {
			expected++
		} else if !counted[owner] {
			counted[owner] = true
			expected += wanted
		}
	}
	switch spec := budget.Spec; {
	case spec.MaxUnavailable != nil:
		desired = max(0, expected-must(intstr.GetScaledValueFromIntOrPercent(spec.MaxUnavailable, expected, true)))
	case spec.MinAvailable != nil:
		desired = must(intstr.GetScaledValueFromIntOrPercent(spec.MinAvailable, expected, true))
	}
	return healthy, desired
}
