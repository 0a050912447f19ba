package memcluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// Pods lists the pods bound to a node, sorted by namespace and name.
func (c *Cluster) Pods(ctx context.Context, node string) ([]corev1.Pod, error) {
	return serveList(ctx, &c.pods, func(pod *corev1.Pod) bool { return pod.Spec.NodeName == node })
}

// PodsIn lists the pods of a namespace that match a label selector, sorted by name.
func (c *Cluster) PodsIn(ctx context.Context, namespace, selector string) ([]corev1.Pod, error) {
	wanted, err := labels.Parse(selector)
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	return serveList(ctx, &c.pods, func(pod *corev1.Pod) bool {
		return pod.Namespace == namespace && wanted.Matches(labels.Set(pod.Labels))
	})
}

// AnnotatePod sets annotations, if the pod is still current; an empty value removes one.
func (c *Cluster) AnnotatePod(ctx context.Context, pod *corev1.Pod, annotations map[string]string) error {
	_, err := serve(ctx, c, Request{"patch", "pods", pod.Name}, func() (*corev1.Pod, error) { return c.annotatePod(pod, annotations) })
	return err
}

// PostPodAnnotations is AnnotatePod for the pod itself, which is no request of nodemend's.
func (c *Cluster) PostPodAnnotations(_ context.Context, pod *corev1.Pod, annotations map[string]string) error {
	defer c.lock()()
	_, err := c.annotatePod(pod, annotations)
	return err
}

func (c *Cluster) annotatePod(pod *corev1.Pod, annotations map[string]string) (*corev1.Pod, error) {
	return c.pods.swap(pod, func(stored *corev1.Pod) {
		for key, value := range annotations {
			if metav1.SetMetaDataAnnotation(&stored.ObjectMeta, key, value); value == "" {
				delete(stored.Annotations, key)
			}
		}
	})
}

// Evict asks once for this very pod, by UID, to be evicted. The pod then
// terminates until its kubelet finishes it.
func (c *Cluster) Evict(ctx context.Context, pod *corev1.Pod) error {
	return c.exchange(ctx, Request{"create", "pods/eviction", pod.Name}, func() error {
		stored, err := c.pods.get(pod.Namespace, pod.Name)
		if err != nil {
			return err
		}
		// The API server also asks the budget before it compares UIDs.
		if err := c.checkBudget(stored); err != nil {
			return err
		}
		if err := c.checkUID(stored, pod); err != nil {
			return err
		}
		if stored.DeletionTimestamp == nil {
			c.deletePod(stored, *stored.Spec.TerminationGracePeriodSeconds)
		}
		return nil
	})
}

func (c *Cluster) checkUID(stored, asked *corev1.Pod) error {
	if stored.UID == asked.UID {
		return nil
	}
	return apierrors.NewConflict(c.pods.resource, asked.Name,
		fmt.Errorf("the UID in the precondition (%s) does not match the UID in record (%s)", asked.UID, stored.UID))
}

func (c *Cluster) deletePod(stored *corev1.Pod, graceSeconds int64) {
	if stored.Spec.NodeName == "" || finished(stored) {
		graceSeconds = 0 // nothing runs that could use it
	}
	if graceSeconds == 0 && len(stored.Finalizers) == 0 {
		c.pods.remove(stored.Namespace, stored.Name)
		return
	}
	must(c.pods.update(stored, func(pod *corev1.Pod) {
		pod.DeletionTimestamp = &metav1.Time{Time: c.now().Add(time.Duration(graceSeconds) * time.Second)}
		pod.DeletionGracePeriodSeconds = &graceSeconds
	}))
}

// AddPod stores a pod with the status it has, in place of any of the same name.
// The namespace, phase and grace period have the API server's defaults.
func (c *Cluster) AddPod(pod *corev1.Pod) {
	defer c.lock()()
	c.addPod(*pod)
}

func (c *Cluster) addPod(pod corev1.Pod) {
	pod.Namespace = cmp.Or(pod.Namespace, metav1.NamespaceDefault)
	pod.Status.Phase = cmp.Or(pod.Status.Phase, corev1.PodPending)
	pod.Spec.TerminationGracePeriodSeconds = cmp.Or(pod.Spec.TerminationGracePeriodSeconds, new(int64(corev1.DefaultTerminationGracePeriodSeconds)))
	c.pods.remove(pod.Namespace, pod.Name)
	must(c.pods.create(&pod))
}

// DeletePod removes a pod at once, whatever its finalizers.
func (c *Cluster) DeletePod(namespace, name string) {
	defer c.lock()()
	c.pods.remove(namespace, name)
}

func finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

func podReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}
