package kube

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
)

// Pods lists the pods bound to a node, sorted by namespace and name.
func (c *Client) Pods(ctx context.Context, node string) ([]corev1.Pod, error) {
	onNode := fields.OneTermEqualSelector("spec.nodeName", node).String()
	return list(ctx, query{client: c.core, resource: pods, fields: onNode},
		func(page *corev1.PodList) []corev1.Pod { return page.Items })
}

// Evict asks once for this very pod, by UID, to be evicted.
func (c *Client) Evict(ctx context.Context, pod *corev1.Pod) error {
	eviction := &policyv1.Eviction{
		ObjectMeta:    metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		DeleteOptions: &metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(pod.UID))},
	}
	return c.core.Post().Namespace(pod.Namespace).Resource(pods).Name(pod.Name).SubResource("eviction").Body(eviction).Do(ctx).Error()
}
