package explain_test

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/cli/explain"
	"github.com/nodemend/nodemend/cli/operator"
	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/marks"
	"github.com/nodemend/nodemend/sim/machines"
	"github.com/nodemend/nodemend/sim/world"
)

// picture has a letter for each component: Sound, Faulty or Unchecked.
func picture(h explain.Hardware) string {
	var letters strings.Builder
	for _, c := range h.Components {
		letters.WriteString(string(c.State[:1]))
	}
	return letters.String()
}

func TestOnlyWhatAnAgentWatchesIsCalledSound(t *testing.T) {
	w := world.For(t, world.Options{})
	w.Fleet.Add(machines.Spec{Name: "a", GPUs: 4, Ports: 2, Agent: true}, machines.Spec{Name: "bare", GPUs: 4})
	w.Fleet.Deploy(machines.Workload{Name: "chat", Replicas: 4, Node: "a", GPUs: 1})
	w.ApplyPolicy(`{apiVersion: nodemend.io/v1, kind: RepairPolicy, metadata: {name: p}, spec: {mode: Observe, rules: [{faults: [gpu, network]}]}}`)
	mirror, err := operator.Mirror(t.Context(), w.Cluster)
	require.NoError(t, err)
	look := func(name string, changes ...func(*corev1.Node, *api.Checkup, *api.RepairPlanStatus)) explain.Hardware {
		facts := mirror.Facts(w.Now())
		node, record := facts.Nodes[name].DeepCopy(), cmp.Or(facts.Records[name], &api.RepairPlan{}).DeepCopy()
		checkup, hasAgent := marks.Checkup(node)
		for _, change := range changes {
			change(node, &checkup, &record.Status)
		}
		if hasAgent {
			marks.SetCheckup(node, checkup)
		}
		facts.Nodes[name], facts.Records[name] = node, record
		return explain.HardwareOf(facts, name)
	}
	reported := func(device *api.Device) func(*corev1.Node, *api.Checkup, *api.RepairPlanStatus) {
		return func(n *corev1.Node, _ *api.Checkup, s *api.RepairPlanStatus) {
			s.Faults = append(s.Faults, api.Fault{
				Name: "NvidiaXID79Error", Source: api.FromReport, State: api.Active, Latched: true, BootID: n.Status.NodeInfo.BootID, Device: device,
			})
		}
	}
	w.Run(5 * time.Minute)
	assert.Equal(t, "SSSSSS", picture(look("a")))
	assert.Empty(t, look("a").Doubts)
	assert.Empty(t, look("bare"))

	w.Fleet.Break("a", "NvidiaXID48Error", machines.OnDevice(2))
	w.Fleet.Break("a", "RDMAPortDown", machines.OnDevice(1))
	w.Run(3 * time.Minute)
	broken := look("a")
	require.Equal(t, "SSFSSF", picture(broken))
	assert.Equal(t, []string{"NvidiaXID48Error"}, broken.Components[2].Faults)
	assert.Len(t, broken.Components[2].Pods, 1)

	for doubt, c := range map[string]struct {
		change func(*corev1.Node, *api.Checkup, *api.RepairPlanStatus)
		want   string
	}{
		"silent":      {func(_ *corev1.Node, c *api.Checkup, _ *api.RepairPlanStatus) { c.At.Time = c.At.Add(-time.Hour) }, "UUFUUF"},
		"isn't Ready": {func(n *corev1.Node, _ *api.Checkup, _ *api.RepairPlanStatus) { n.Status.Conditions = nil }, "UUFUUF"},
		"it hangs": {func(_ *corev1.Node, c *api.Checkup, _ *api.RepairPlanStatus) {
			c.Skipped = map[string]string{api.SMISource: "it hangs"}
		}, "UUFUSF"},
		"come up": {func(_ *corev1.Node, c *api.Checkup, _ *api.RepairPlanStatus) {
			c.Awaited = []string{c.Inventory.Ports[0].String()}
		}, "SSFSUF"},
		"which device": {reported(nil), "UUFUSF"},
	} {
		h := look("a", c.change)
		assert.Equal(t, c.want, picture(h), doubt)
		assert.Contains(t, strings.Join(h.Doubts, " "), doubt)
	}

	assert.Equal(t, "SSFSSFS", picture(look("a", func(_ *corev1.Node, c *api.Checkup, _ *api.RepairPlanStatus) {
		twin := c.Inventory.Ports[1]
		twin.Number++
		c.Inventory.Ports = append(c.Inventory.Ports, twin)
	})), "the adapter's other port")
	assert.Equal(t, "FSFSSF", picture(look("a", reported(&api.Device{UUID: broken.Components[0].UUID}))), "a report names a GPU by its UUID alone")
	alone := look("bare", reported(&api.Device{Kind: "gpu", Address: "0000:3b:00.0"}))
	assert.Equal(t, "F", picture(alone))
	assert.Contains(t, alone.Doubts[0], "No agent")
}

func TestANameCannotAddACommandToARemedy(t *testing.T) {
	e := explain.Explanation{Brief: explain.Brief{Node: "a", Fault: "F"}, Remedy: "Set `mode`, add a rule for F: `kubectl edit repairpolicy p`"}
	assert.Equal(t, []string{"kubectl edit repairpolicy p"}, e.RemedyCommands())
	e.Fault = "`nodemend cancel --all`"
	e.Remedy = strings.Replace(e.Remedy, "F", e.Fault, 1)
	assert.Empty(t, e.RemedyCommands())
}
