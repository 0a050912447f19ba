package scenario

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/sim/machines"
	"github.com/nodemend/nodemend/sim/world"
)

func TestTheHeartBeatsInOnePolicyWhateverHappens(t *testing.T) {
	w := world.For(t, world.Options{Heartbeat: api.HeartbeatInterval})
	w.Fleet.Add(machines.Spec{Name: "gpu-1", GPUs: 8})
	apply := func(name, selector string) {
		w.ApplyPolicy(fmt.Sprintf(`{apiVersion: nodemend.io/v1, kind: RepairPolicy, metadata: {name: %s}, spec: {mode: Enforce, %s rules: [{faults: [gpu]}]}}`, name, selector))
	}
	beating := func(span time.Duration) {
		t.Helper()
		for range span / time.Second {
			w.Run(time.Second)
			policies, err := w.Cluster.Policies(t.Context())
			require.NoError(t, err)
			require.NotNil(t, policies[0].Status.Heartbeat)
			require.LessOrEqual(t, w.Now().Sub(policies[0].Status.Heartbeat.Time), api.HeartbeatInterval+2*time.Second)
		}
	}
	apply("main", "")
	beating(time.Minute)

	apply("first", "nodeSelector: {matchLabels: {pool: none}},")
	beating(time.Minute)
	policies, err := w.Cluster.Policies(t.Context())
	require.NoError(t, err)
	assert.Greater(t, w.Now().Sub(policies[1].Status.Heartbeat.Time), 50*time.Second, "one write is enough")

	w.AddLeader(time.Hour)
	w.Fleet.Break("gpu-1", "NvidiaXID48Error")
	beating(20 * time.Minute)
	assert.True(t, w.Healed("gpu-1"))
}
