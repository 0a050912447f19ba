package memcluster

import (
	"cmp"
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
)

// These methods are machines.Backend. They are not nodemend's requests, so they are neither recorded nor intercepted.

// Snapshot returns all Nodes and pods, sorted. They are shared, and must not be changed.
func (c *Cluster) Snapshot(context.Context) ([]*corev1.Node, []*corev1.Pod, error) {
	defer c.lock()()
	return slices.Clone(c.nodes.rows), slices.Clone(c.pods.rows), nil
}

// ReadNode returns a Node that is shared, and must not be changed.
func (c *Cluster) ReadNode(_ context.Context, name string) (*corev1.Node, error) {
	defer c.lock()()
	return c.nodes.get("", name)
}

// RegisterNode creates a Node, which must heartbeat from now on.
func (c *Cluster) RegisterNode(_ context.Context, node *corev1.Node) error {
	defer c.lock()()
	if _, err := c.nodes.create(node); err != nil {
		return err
	}
	c.heartbeats[node.Name] = c.now()
	return nil
}

// UnregisterNode deletes a Node, if it exists.
func (c *Cluster) UnregisterNode(_ context.Context, name string) error {
	c.DeleteNode(name)
	return nil
}

// PostNodeStatus writes the status, if node is still current. A new reading of Ready counts as a heartbeat.
func (c *Cluster) PostNodeStatus(_ context.Context, node *corev1.Node) error {
	defer c.lock()()
	var fresh bool
	_, err := c.nodes.swap(node, func(stored *corev1.Node) {
		fresh = readyCondition(node).LastHeartbeatTime.Unix() != readyCondition(stored).LastHeartbeatTime.Unix()
		stored.Status = node.Status
	})
	if err == nil && fresh {
		c.heartbeats[node.Name] = c.now()
	}
	return err
}

// RenewLease is a Node's heartbeat.
func (c *Cluster) RenewLease(_ context.Context, node *corev1.Node) error {
	defer c.lock()()
	if _, err := c.nodes.get("", node.Name); err != nil {
		return err
	}
	c.heartbeats[node.Name] = c.now()
	return nil
}

// PostPodStatus writes the status, if pod is still current.
func (c *Cluster) PostPodStatus(_ context.Context, pod *corev1.Pod) error {
	defer c.lock()()
	_, err := c.pods.swap(pod, func(stored *corev1.Pod) { stored.Status = pod.Status })
	return err
}

// FinishPod deletes this very pod with no grace period. A finalizer still holds it.
func (c *Cluster) FinishPod(_ context.Context, pod *corev1.Pod) error {
	defer c.lock()()
	stored, err := c.pods.get(pod.Namespace, pod.Name)
	if err != nil {
		return err
	}
	if err := c.checkUID(stored, pod); err != nil {
		return err
	}
	c.deletePod(stored, 0)
	return nil
}

// ApplyWorkload creates or updates a Deployment and the budget of the same name; nil removes that budget.
func (c *Cluster) ApplyWorkload(_ context.Context, deployment *appsv1.Deployment, budget *policyv1.PodDisruptionBudget) error {
	if err := c.applyDeployment(*deployment); err != nil {
		return err
	}
	if budget == nil {
		c.DeleteBudget(deployment.Namespace, deployment.Name)
	} else {
		c.ApplyBudget(budget)
	}
	return nil
}

func (c *Cluster) applyDeployment(deployment appsv1.Deployment) error {
	defer c.lock()()
	deployment.Spec.Replicas = cmp.Or(deployment.Spec.Replicas, new(int32(1)))
	stored, err := c.deployments.get(deployment.Namespace, deployment.Name)
	if err != nil {
		_, err = c.deployments.create(&deployment)
		return err
	}
	_, err = c.deployments.update(stored, func(next *appsv1.Deployment) { next.Spec = deployment.Spec })
	return err
}
