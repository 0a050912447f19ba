package memcluster

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/shared/api"
)

// Policies lists all policies, sorted by name.
func (c *Cluster) Policies(ctx context.Context) ([]api.RepairPolicy, error) {
	return serveList(ctx, &c.policies, nil)
}

// UpdatePolicyStatus writes the status, if the policy is still current.
func (c *Cluster) UpdatePolicyStatus(ctx context.Context, policy *api.RepairPolicy) (*api.RepairPolicy, error) {
	return serve(ctx, c, Request{"update", "repairpolicies/status", policy.Name}, func() (*api.RepairPolicy, error) {
		return c.policies.swap(policy, func(stored *api.RepairPolicy) { stored.Status = policy.Status })
	})
}

// AnnotatePolicy sets annotations; an empty value removes one.
func (c *Cluster) AnnotatePolicy(ctx context.Context, name string, annotations map[string]string) error {
	return c.exchange(ctx, Request{"patch", "repairpolicies", name}, func() error {
		stored, err := c.policies.get("", name)
		if err != nil {
			return err
		}
		_, err = c.policies.update(stored, func(policy *api.RepairPolicy) {
			for key, value := range annotations {
				if value == "" {
					delete(policy.Annotations, key)
				} else {
					metav1.SetMetaDataAnnotation(&policy.ObjectMeta, key, value)
				}
			}
		})
		return err
	})
}

// ApplyPolicy creates a policy or replaces its spec, as kubectl apply does. It
// keeps the status, and the labels and annotations that policy doesn't name.
func (c *Cluster) ApplyPolicy(policy *api.RepairPolicy) {
	defer c.lock()()
	stored, err := c.policies.get("", policy.Name)
	if err != nil {
		meta := metav1.ObjectMeta{Name: policy.Name, Labels: policy.Labels, Annotations: policy.Annotations, Generation: 1}
		must(c.policies.create(&api.RepairPolicy{ObjectMeta: meta, Spec: policy.Spec}))
		return
	}
	must(c.policies.update(stored, func(next *api.RepairPolicy) {
		if !sameOnWire(next.Spec, policy.Spec) {
			next.Generation++
		}
		next.Spec = policy.Spec
		next.Labels = withChanges(next.Labels, nil, policy.Labels)
		next.Annotations = withChanges(next.Annotations, nil, policy.Annotations)
	}))
}

// DeletePolicy removes a policy, if it exists.
func (c *Cluster) DeletePolicy(name string) {
	defer c.lock()()
	c.policies.remove("", name)
}

// ReadPolicy returns a policy that is shared and must not be changed, or nil. It is no request.
func (c *Cluster) ReadPolicy(name string) *api.RepairPolicy {
	defer c.lock()()
	policy, _ := c.policies.get("", name)
	return policy
}
