package contract

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/sim/machines"
)

func newPod(namespace, name, node string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec:       corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Name: "main", Image: "simulated"}}},
	}
}

func (s subject) runningPods(t *testing.T, node string, count int) (pods []corev1.Pod) {
	t.Helper()
	require.Eventually(t, func() bool {
		pods = must(s.Pods(t.Context(), node))(t)
		for _, pod := range pods {
			if pod.Status.Phase != corev1.PodRunning {
				return false
			}
		}
		return len(pods) == count
	}, patience, glance)
	return pods
}

func listingPods(t *testing.T, s subject) {
	s.node(t, machines.Spec{Name: "pods"})
	s.addPod(t, newPod("kube-system", "listed-a", "pods"))
	s.addPod(t, newPod("default", "listed-c", "pods"))
	s.addPod(t, newPod("default", "listed-b", "pods"))
	s.addPod(t, newPod("default", "listed-elsewhere", "elsewhere"))
	assert.Equal(t, []string{"listed-b", "listed-c", "listed-a"}, names(must(s.Pods(t.Context(), "pods"))(t)))
}

func eviction(t *testing.T, s subject) {
	s.node(t, machines.Spec{Name: "evict"})
	slow := newPod("default", "evicted-slowly", "evict")
	slow.Annotations, slow.Spec.TerminationGracePeriodSeconds = map[string]string{machines.StopAnnotation: "1h"}, new(int64(3600))
	s.addPod(t, slow)
	s.addPod(t, newPod("default", "evicted-at-once", "evict"))
	pods := s.runningPods(t, "evict", 2)

	namesake := pods[0].DeepCopy()
	namesake.UID = "another"
	requireError(t, apierrors.IsConflict, s.Evict(t.Context(), namesake))
	assert.Nil(t, s.runningPods(t, "evict", 2)[0].DeletionTimestamp)

	require.NoError(t, errors.Join(s.Evict(t.Context(), &pods[0]), s.Evict(t.Context(), &pods[1])))
	left := s.runningPods(t, "evict", 1)[0]
	require.NotNil(t, left.DeletionTimestamp)
	assert.WithinDuration(t, time.Now().Add(time.Hour), left.DeletionTimestamp.Time, 2*patience, "the timestamp is the end of the grace period")
	assert.NoError(t, s.Evict(t.Context(), &left), "a terminating pod can be evicted again")
}

func budgets(t *testing.T, s subject) {
	s.node(t, machines.Spec{Name: "budget"})
	guarded := machines.Workload{Name: "guarded", Replicas: 2, Node: "budget", MinAvailable: 1}
	s.fleet.Deploy(guarded)
	pods := s.runningPods(t, "budget", 2)
	// The evicted pod's replacement can't land on a cordoned node.
	require.Eventually(t, func() bool {
		node := must(s.Node(t.Context(), "budget"))(t)
		cordoned := node.DeepCopy()
		cordoned.Spec.Unschedulable = true
		return errorOf(s.UpdateNode(t.Context(), node, cordoned)) == nil
	}, patience, glance)

	// A real budget refuses everything until its controller has counted.
	require.Eventually(t, func() bool { return s.Evict(t.Context(), &pods[0]) == nil }, patience, glance)
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		err := s.Evict(t.Context(), &pods[1])
		require.True(c, apierrors.IsTooManyRequests(err), "the error is %v", err)
		cause, _ := apierrors.StatusCause(err, policyv1.DisruptionBudgetCause)
		assert.Equal(c, "The disruption budget guarded needs 1 healthy pods and has 1 currently", cause.Message)
	}, patience, glance)

	guarded.MinAvailable = 0
	s.fleet.Deploy(guarded)
	require.Eventually(t, func() bool { return s.Evict(t.Context(), &pods[1]) == nil }, patience, glance)
}
