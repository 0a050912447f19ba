package e2e

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/sim/machines"
	"github.com/nodemend/nodemend/tests/rig"
)

func (b bench) approvals(t *testing.T) {
	node := b.Pool(t, 1, gpuPool("approval"))[0]
	b.Policy(t, "approval", `mode: Enforce, rules: [{faults: [gpu], cordon: {approval: true}, drain: {approval: true},
		repair: {approval: true}, uncordon: {approval: true}, `+quickly+`}]`)
	busy(t, b.Rig, node)
	b.Kubectl(t, "label", "node", node, "approval.nodemend.io/cordon=approved") // It comes before the question, so it doesn't count.
	b.Fleet.Break(node, xid48)

	type state struct {
		cordoned      bool
		pods, reboots int
	}
	for _, held := range []struct {
		step api.Step
		state
	}{
		{api.StepCordon, state{false, 1, 0}},
		{api.StepDrain, state{true, 1, 0}},
		{api.StepRepair, state{true, 0, 0}},
		{api.StepUncordon, state{true, 0, 1}},
	} {
		label := "approval.nodemend.io/" + strings.ToLower(string(held.step))
		b.Await(t, node, "ask about "+label, func(s api.RepairPlanStatus) bool {
			return s.Step == held.step && s.Reason == api.ApprovalRequired && b.Node(node).Labels[label] == "inquiring"
		})
		assert.Contains(t, b.Kubectl(t, "get", "repairplan", node), api.ApprovalRequired)
		assert.Equal(t, held.state, state{b.Node(node).Spec.Unschedulable, len(b.Pods(t, node)), len(b.Changes(node))}, held.step)
		b.Kubectl(t, "label", "node", node, label+"=approved", "--overwrite")
	}
	b.AwaitHealed(t, node)
	assert.Len(t, b.Status(node).Plan.Approvals, 4)
	b.Await(t, node, "lose its approval labels", func(api.RepairPlanStatus) bool {
		return !slices.ContainsFunc(slices.Collect(maps.Keys(b.Node(node).Labels)), func(key string) bool { return strings.HasPrefix(key, api.ApprovalLabelPrefix) })
	})
}

func (b bench) anothersCordon(t *testing.T) {
	node := b.Pool(t, 1, gpuPool("cordoned"))[0]
	b.Policy(t, "cordoned", rebootGPUs)
	busy(t, b.Rig, node)
	b.Kubectl(t, "cordon", node)
	b.Fleet.Break(node, xid48)
	b.Await(t, node, "heal", func(s api.RepairPlanStatus) bool { return s.Phase == api.Succeeded })
	assert.Contains(t, b.Kubectl(t, "get", "node", node), "SchedulingDisabled")
	assert.Equal(t, [][]string{{node}}, b.OutTogether("cordoned"))
	assert.Equal(t, []string{reboot}, b.Changes(node))
}

func (b bench) observe(t *testing.T) {
	nodes := b.Pool(t, 3, gpuPool("observe"))
	b.Policy(t, "observe", "mode: Observe, diagnose: true, rules: [{faults: [gpu, node], cordon: {early: true}, drain: {approval: true}}]")
	versions := map[string]string{}
	for _, node := range nodes {
		b.Deploy(t, machines.Workload{Name: node, Node: node, Replicas: 1})
		versions[node] = b.Node(node).ResourceVersion
	}
	b.Fleet.Break(nodes[0], xid48)
	b.Fleet.Break(nodes[1], "SystemMaintenance.Reboot")
	b.post(t, "/events", rig.Token, reportOf(nodes[2]))
	for _, node := range nodes {
		assert.Equal(t, api.Observed, b.AwaitReason(t, node, api.ObserveMode).Phase)
	}

	// A repair elsewhere, from start to end, is time enough to have acted here.
	control := b.Pool(t, 1, gpuPool("control"))[0]
	b.Policy(t, "control", rebootGPUs)
	b.Fleet.Break(control, xid48)
	b.AwaitHealed(t, control)

	assert.Empty(t, b.OutTogether("observe"))
	assert.Len(t, b.Node(nodes[0]).Labels, 2)
	for _, node := range nodes[1:] {
		assert.Equal(t, versions[node], b.Node(node).ResourceVersion, "%s is not written to", node)
	}
	for _, node := range nodes {
		assert.Empty(t, b.Changes(node))
		assert.Len(t, b.Pods(t, node), 1)
	}
}
