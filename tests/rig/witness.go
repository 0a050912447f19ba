package rig

import (
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/sim/machines"
)

// witness watches the API server, so it sees every state, however brief.
type witness struct {
	mu       sync.Mutex
	nodes    map[string]*corev1.Node
	plans    map[string]*api.RepairPlan
	policies map[string]*api.RepairPolicy
	// outTogether holds, by pool, the sorted names of the cordoned nodes after each change to them.
	outTogether map[string][][]string
}

func newWitness() *witness {
	return &witness{
		nodes: map[string]*corev1.Node{}, plans: map[string]*api.RepairPlan{}, policies: map[string]*api.RepairPolicy{},
		outTogether: map[string][][]string{},
	}
}

func (w *witness) lock() (unlock func()) {
	w.mu.Lock()
	return w.mu.Unlock
}

func (w *witness) ObserveNode(name string, node *corev1.Node) {
	defer w.lock()()
	wasOut := w.nodes[name] != nil && w.nodes[name].Spec.Unschedulable
	w.nodes[name] = node
	if node == nil || node.Spec.Unschedulable == wasOut {
		return
	}
	pool := node.Labels[machines.PoolLabel]
	var out []string
	for name, other := range w.nodes {
		if other != nil && other.Spec.Unschedulable && other.Labels[machines.PoolLabel] == pool {
			out = append(out, name)
		}
	}
	slices.Sort(out)
	w.outTogether[pool] = append(w.outTogether[pool], out)
}

func (w *witness) ObservePlan(name string, plan *api.RepairPlan) {
	defer w.lock()()
	w.plans[name] = plan
}

func (w *witness) ObservePolicy(name string, policy *api.RepairPolicy) {
	defer w.lock()()
	w.policies[name] = policy
}

// Node returns the latest that a watch has shown of a Node, or nil. It must not be changed.
func (r *Rig) Node(name string) *corev1.Node {
	defer r.seen.lock()()
	return r.seen.nodes[name]
}

// Status returns the latest that a watch has shown of a node's record, which is zero if there is none.
func (r *Rig) Status(node string) api.RepairPlanStatus {
	defer r.seen.lock()()
	if record := r.seen.plans[node]; record != nil {
		return record.Status
	}
	return api.RepairPlanStatus{}
}

// PolicyStatus is the same for a policy.
func (r *Rig) PolicyStatus(name string) api.RepairPolicyStatus {
	defer r.seen.lock()()
	if policy := r.seen.policies[name]; policy != nil {
		return policy.Status
	}
	return api.RepairPolicyStatus{}
}

// OutTogether lists every set of a pool's nodes that has been cordoned at one time, in order.
func (r *Rig) OutTogether(pool string) [][]string {
	defer r.seen.lock()()
	return slices.Clone(r.seen.outTogether[pool])
}
