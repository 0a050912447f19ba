package rig

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/cli/explain"
	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/marks"
	"github.com/nodemend/nodemend/sim/machines"
	"github.com/nodemend/nodemend/sim/story"
)

// Pool adds count machines like spec, named after its Pool as pool-1 and so on,
// and returns their names once pods can land on them. They leave when the test ends.
func (r *Rig) Pool(t *testing.T, count int, spec machines.Spec) []string {
	t.Helper()
	specs := numbered(spec.Pool, count, spec)
	r.Fleet.Add(specs...)
	return r.admit(t, specs)
}

// HyperNode is Pool for the members of a hypernode, which are named after its id.
func (r *Rig) HyperNode(t *testing.T, id string, count int, spec machines.Spec) []string {
	t.Helper()
	specs := numbered(id, count, spec)
	r.Fleet.AddHyperNode(id, specs...)
	return r.admit(t, specs)
}

func numbered(prefix string, count int, spec machines.Spec) []machines.Spec {
	specs := slices.Repeat([]machines.Spec{spec}, count)
	for i := range specs {
		specs[i].Name = fmt.Sprintf("%s-%d", prefix, i+1)
	}
	return specs
}

func (r *Rig) admit(t *testing.T, specs []machines.Spec) (names []string) {
	t.Helper()
	for _, spec := range specs {
		names = append(names, spec.Name)
		t.Cleanup(func() { r.Fleet.Leave(spec.Name) })
		r.Await(t, spec.Name, "be ready", func(api.RepairPlanStatus) bool {
			node := r.Node(spec.Name)
			return node != nil && len(node.Spec.Taints) == 0
		})
	}
	return names
}

// Policy applies a policy that selects one pool and has its name. spec is the rest of its spec, as YAML in flow style:
//
//	mode: Enforce, rules: [{faults: [gpu]}]
func (r *Rig) Policy(t *testing.T, pool, spec string) {
	t.Helper()
	const frame = "{apiVersion: nodemend.io/v1, kind: RepairPolicy, metadata: {name: %[1]s}, spec: {nodeSelector: {matchLabels: {%[2]s: %[1]s}}, %[3]s}}"
	require.NoError(t, r.Client.Apply(t.Context(), fmt.Appendf(nil, frame, pool, machines.PoolLabel, strings.Join(strings.Fields(spec), " "))))
}

// Deploy deploys a workload that names its Node, and returns once its pods run.
func (r *Rig) Deploy(t *testing.T, workload machines.Workload) {
	t.Helper()
	r.Fleet.Deploy(workload)
	r.Await(t, workload.Node, "run the pods of "+workload.Name, func(api.RepairPlanStatus) bool {
		running := slices.DeleteFunc(r.Pods(t, workload.Node), func(pod corev1.Pod) bool {
			return pod.Labels["app"] != workload.Name || pod.Status.Phase != corev1.PodRunning
		})
		return len(running) == int(workload.Replicas)
	})
}

// Pods lists a node's pods.
func (r *Rig) Pods(t *testing.T, node string) []corev1.Pod {
	t.Helper()
	pods, err := r.Client.Pods(t.Context(), node)
	require.NoError(t, err)
	return pods
}

// Await waits until a node's record passes a check, and returns it. If it never does, the test fails with the node's story.
func (r *Rig) Await(t *testing.T, node, what string, done func(api.RepairPlanStatus) bool) api.RepairPlanStatus {
	t.Helper()
	for deadline := time.Now().Add(Patience); ; time.Sleep(Glance) {
		status := r.Status(node)
		if done(status) {
			return status
		}
		if time.Now().After(deadline) {
			t.Fatalf("%s did not %s:\n%s", node, what, story.Of(&status))
		}
	}
}

// AwaitReason waits until a node's record gives this reason.
func (r *Rig) AwaitReason(t *testing.T, node string, reason api.Reason) api.RepairPlanStatus {
	t.Helper()
	return r.Await(t, node, "come to "+string(reason), func(s api.RepairPlanStatus) bool { return s.Reason == reason })
}

// AwaitHealed waits until each node's plan has succeeded and the node is schedulable, and checks that the machine is really well.
func (r *Rig) AwaitHealed(t *testing.T, nodes ...string) {
	t.Helper()
	for _, node := range nodes {
		r.Await(t, node, "heal", func(s api.RepairPlanStatus) bool { return s.Phase == api.Succeeded && !r.Node(node).Spec.Unschedulable })
		require.Empty(t, r.Fleet.Faults(node), "%s is back in service", node)
	}
}

// AwaitRemembered waits for the one write that a healthy node gets: the note of its devices.
func (r *Rig) AwaitRemembered(t *testing.T, node string) *corev1.Node {
	t.Helper()
	r.Await(t, node, "have its devices noted", func(api.RepairPlanStatus) bool { return len(marks.Remembered(r.Node(node)).Devices) > 0 })
	return r.Node(node)
}

// AwaitHeartbeat waits until status would say that a healer runs.
func (r *Rig) AwaitHeartbeat(t *testing.T) {
	t.Helper()
	require.Eventually(t, func() bool {
		policies, now, err := r.Client.DatedPolicies(t.Context())
		return err == nil && explain.HealerOf(policies, now).State == explain.HealerRunning
	}, Patience, Glance)
}
