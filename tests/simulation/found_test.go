package simulation

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/nodemend/nodemend/sim/machines"
	"github.com/nodemend/nodemend/sim/memcluster"
	"github.com/nodemend/nodemend/sim/world"
)

// These tests keep the bugs that seeds have found, since a seed goes another way whenever the product changes.

// scene has the machines n1, with a pod, and n2.
func scene(t *testing.T, policy string) *world.World {
	w := world.For(t, world.Options{NoReceivers: true})
	w.Fleet.Add(machines.Spec{Name: "n1", GPUs: 2}, machines.Spec{Name: "n2", GPUs: 2})
	w.Fleet.Deploy(machines.Workload{Name: "job", Replicas: 1, Node: "n1"})
	w.ApplyPolicy(policy)
	w.Run(time.Minute)
	return w
}

func TestDrainAndRepairAgreeOnADeadNodesPodsThoughTheirClocksDiffer(t *testing.T) {
	w := scene(t, "{mode: Enforce, rules: [{faults: [system], repair: {action: reboot}}]}")
	w.Skew = map[string]time.Duration{"repair": -20 * time.Second}
	writes := 0
	w.Cluster.Intercept(func(request memcluster.Request) error {
		if request.Resource == "repairplans/status" {
			writes++
		}
		return nil
	})
	w.Fleet.Break("n1", "Ready")
	w.RunUntil(func() bool { return w.Healed("n1") || writes > 100 }, time.Hour)
	require.True(t, w.Healed("n1"), "after %d writes:\n%s", writes, w.Story("n1"))
}
