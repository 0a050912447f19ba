package deploy_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/sim/machines"
)

// hold breaks a node of its own pool, and waits until nodemend has it where it will stay.
func (c *cluster) hold(t *testing.T, pool, fault, rule string, prepare ...string) {
	node := c.Pool(t, 1, machines.Spec{Pool: pool, GPUs: 8})[0]
	if len(prepare) > 0 {
		c.run(t, append(prepare, node)...)
	}
	c.Policy(t, pool, "mode: Enforce, rules: [{faults: [gpu, node], "+rule+"}]")
	c.Fleet.Break(node, fault)
	c.Await(t, node, "be held", func(api.RepairPlanStatus) bool {
		return c.Node(node).Labels[api.ApprovalLabelPrefix+"drain"] != "" || len(c.Changes(node)) > 0
	})
}

func (c *cluster) assertClean(t *testing.T, cordoned string) {
	t.Helper()
	assert.NotRegexp(t, `nodemend\.io/[^i]|scale-down|SystemMaintenance`, c.run(t, "kubectl", "get", "nodes,pods", "--output=json"), "all but the label that a person set is gone")
	assert.Empty(t, c.run(t, "kubectl", "get", "crds", "--output=name"))
	assert.Equal(t, cordoned, c.run(t, "kubectl", "get", "nodes", "--field-selector=spec.unschedulable=true", "--output=jsonpath={.items[*].metadata.name}"))
}

const asks = "drain: {approval: true}"

// The healer runs throughout, as it would.
func (c *cluster) uninstallAndLift(t *testing.T) {
	c.hold(t, "asking", "SystemMaintenance.Reboot", asks)
	c.hold(t, "theirs", xid48, asks, "kubectl", "cordon")
	c.hold(t, "busy", xid48, "verify: {stableFor: 1h}")

	c.run(t, "kubectl", "run", "peer", "--image=a", "--annotations="+api.CheckpointDeadlineAnnotation+"=soon", "--annotations="+api.CheckpointReasonAnnotation+"=why")

	report := c.run(t, c.Binary, "uninstall")
	assert.Regexp(t, `asking-1 +nodemend's +SystemMaintenance.Reboot.*ApprovalRequired`, report)
	assert.Regexp(t, `theirs-1 +- `, report)
	assert.Regexp(t, `busy-1 +nodemend's; stays`, report)
	assert.Contains(t, c.fails(t, c.Binary, "uninstall", "--remove"), "--cordons=keep or --cordons=lift")
	assert.Contains(t, c.run(t, "kubectl", "get", "node", "asking-1", "--output=json"), `"type": "SystemMaintenance.Reboot"`, "nothing has changed so far")

	assert.Regexp(t, `kubectl --kubeconfig \S+ uncordon busy-1\n`, c.run(t, c.Binary, "uninstall", "--remove", "--cordons=lift"))
	c.assertClean(t, "busy-1 theirs-1")
	assert.Contains(t, c.run(t, c.Binary, "uninstall", "--remove"), "a plan or a mark on 0 nodes")
}

func (c *cluster) uninstallAndKeep(t *testing.T) {
	c.run(t, c.Binary, "install")
	c.kubelet.StartHealer(t)
	c.hold(t, "kept", xid48, asks)
	assert.Contains(t, c.run(t, c.Binary, "uninstall", "--remove", "--cordons=keep"), " uncordon kept-1\n")
	c.assertClean(t, "kept-1")
}
