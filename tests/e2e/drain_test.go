package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/sim/machines"
)

// blocked breaks the first of two nodes, where a budget protects one pod of two. It returns them, and what lifts the budget.
func (b bench) blocked(t *testing.T, pool string, choice api.TimeoutChoice) (nodes []string, lift func()) {
	nodes = b.Pool(t, 2, gpuPool(pool))
	b.Policy(t, pool, fmt.Sprintf("mode: Enforce, rules: [{faults: [gpu], drain: {timeout: 4s, onTimeout: %s}, %s}]", choice, quickly))
	guarded := machines.Workload{Name: pool + "-guarded", Node: nodes[0], Replicas: 1, MinAvailable: 1}
	b.Deploy(t, guarded)
	b.Deploy(t, machines.Workload{Name: pool + "-free", Node: nodes[0], Replicas: 1})
	b.Fleet.Break(nodes[0], xid48)
	b.Await(t, nodes[0], "name the budget", func(s api.RepairPlanStatus) bool {
		return slices.ContainsFunc(s.Timeline, func(e api.Entry) bool { return strings.Contains(e.Message, "budget "+guarded.Name) })
	})
	guarded.MinAvailable = 0
	return nodes, func() { b.Fleet.Deploy(guarded) }
}

func (b bench) expectGuardedPod(t *testing.T, node, pool string) {
	pods := slices.DeleteFunc(b.Pods(t, node), func(pod corev1.Pod) bool { return pod.Labels["app"] != pool+"-guarded" })
	require.Len(t, pods, 1)
	assert.Nil(t, pods[0].DeletionTimestamp)
	assert.True(t, pods[0].CreationTimestamp.Time.Before(b.Status(node).Plan.CreatedAt.Time), "it is the pod that was there before")
}

func (b bench) timeoutHold(t *testing.T) {
	nodes, lift := b.blocked(t, "hold", api.Hold)
	node := nodes[0]
	assert.Contains(t, b.AwaitReason(t, node, api.DrainTimedOut).Message, "hold-guarded")
	b.Await(t, node, "call a person", func(api.RepairPlanStatus) bool { return b.Webhook.Told(node, api.DrainTimedOut) })
	b.Await(t, node, "lose the pod that no budget protects", func(api.RepairPlanStatus) bool { return len(b.Pods(t, node)) == 1 })
	b.expectGuardedPod(t, node, "hold")
	assert.Empty(t, b.Changes(node))

	b.OnCall(b.Fleet.ID(node), expectDrained(t, b.Rig, node))
	lift()
	b.AwaitHealed(t, node)
	assert.Equal(t, []string{reboot}, b.Changes(node))
}

func (b bench) timeoutContinue(t *testing.T) {
	nodes, _ := b.blocked(t, "continue", api.Continue)
	b.AwaitHealed(t, nodes[0])
	plan := b.Status(nodes[0]).Plan
	assert.GreaterOrEqual(t, plan.Calls[0].At.Sub(plan.Drain.StartedAt.Time), 4*time.Second)
	assert.Equal(t, []string{reboot}, b.Changes(nodes[0]))
	b.expectGuardedPod(t, nodes[0], "continue")
}

func (b bench) timeoutRelease(t *testing.T) {
	nodes, lift := b.blocked(t, "release", api.Release)
	b.Fleet.Break(nodes[1], xid48)
	b.AwaitHealed(t, nodes[1]) // The pool has one slot.
	assert.True(t, b.Node(nodes[0]).Spec.Unschedulable)
	assert.Empty(t, b.Changes(nodes[0]))
	b.expectGuardedPod(t, nodes[0], "release")

	lift()
	b.AwaitHealed(t, nodes[0])
}
