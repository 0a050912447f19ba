package world_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/events"
	"github.com/nodemend/nodemend/sim/machines"
	"github.com/nodemend/nodemend/sim/memcluster"
	"github.com/nodemend/nodemend/sim/simcloud"
	"github.com/nodemend/nodemend/sim/world"
)

const node, xid48 = "gpu-1", "NvidiaXID48Error"

var oneReboot = []string{"RebootInstance"}

func oneNode(t *testing.T) *world.World {
	w := world.For(t, world.Options{})
	w.Fleet.Add(machines.Spec{Name: node, GPUs: 8})
	w.Fleet.Deploy(machines.Workload{Name: "job", Replicas: 1})
	w.ApplyPolicy("mode: Enforce\nrules: [{faults: [gpu]}]")
	w.Run(time.Minute)
	return w
}

func TestAReportedFaultIsHealedAndTold(t *testing.T) {
	w := oneNode(t)
	require.ErrorContains(t, w.Report(events.Report{Node: "nope", Type: xid48}), "nope")
	w.Fleet.Break(node, xid48, machines.Unnoticed())
	require.NoError(t, w.Report(events.Report{Node: node, Type: xid48}))
	w.AwaitHealed(node)
	w.Run(time.Minute)
	assert.Equal(t, oneReboot, w.Changes(node))
	assert.Contains(t, w.Reasons(node), api.NodeRecovered)
	assert.True(t, w.Webhook.Told(node, api.RepairPlanCompleted))
}

func TestTimeStopsWhereItIsAskedTo(t *testing.T) {
	w := oneNode(t)
	assert.Equal(t, world.Epoch.Add(time.Minute), w.Now())
	assert.False(t, w.RunUntil(func() bool { return false }, time.Hour))
	began := w.Now()
	assert.Equal(t, world.Epoch.Add(time.Hour+time.Minute), began)
	w.Fleet.Reboot(node)
	assert.True(t, w.RunUntil(func() bool { return w.Fleet.Boots(node) == 1 }, time.Hour))
	assert.Equal(t, world.RebootTime, w.Now().Sub(began))
}

func TestTheSameSceneGoesTheSameWay(t *testing.T) {
	play := func() []memcluster.Request {
		w := oneNode(t)
		for i := range 5 {
			name := fmt.Sprint("more-", i)
			w.Fleet.Add(machines.Spec{Name: name, GPUs: 8})
			w.Fleet.Break(name, xid48)
		}
		w.Run(time.Hour)
		return w.Cluster.Requests()
	}
	assert.Equal(t, play(), play())
}

func TestFates(t *testing.T) {
	for name, c := range map[string]struct {
		fate   world.Fate
		passes []time.Duration
	}{
		"plain":    {world.Fate{}, []time.Duration{0}},
		"dropped":  {world.Fate{Drop: true}, nil},
		"refused":  {world.Fate{Refuse: true}, nil},
		"delayed":  {world.Fate{Delay: time.Second}, []time.Duration{time.Second}},
		"repeated": {world.Fate{Repeats: []time.Duration{time.Minute, 0}}, []time.Duration{0, 0, time.Minute}},
	} {
		t.Run(name, func(t *testing.T) {
			w := oneNode(t)
			began := w.Now()
			var passes []time.Duration
			w.OnEvent = func(event.Event) world.Fate { return c.fate }
			w.OnPass = func(function string, _ event.Event, _ error) {
				if function == "drain" {
					passes = append(passes, w.Now().Sub(began))
				}
			}
			w.Send(events.New(events.StepDrain, "test", "1", node, began))
			w.Run(time.Hour)
			assert.Equal(t, c.passes, passes)
		})
	}
}

func TestNothingHappensWhileNodemendIsDown(t *testing.T) {
	w := oneNode(t)
	w.Stop()
	w.Fleet.Break(node, xid48)
	w.Run(time.Hour)
	assert.Nil(t, w.Record(node))
	w.Start()
	w.AwaitHealed(node)
}

func TestAKillInAHookEndsThePassThere(t *testing.T) {
	w := oneNode(t)
	requestsAtDeath := 0
	w.Cloud.Intercept(func(call simcloud.Call, moment simcloud.Moment) bool {
		if call.Mutating && moment == simcloud.After {
			requestsAtDeath = len(w.Cluster.Requests())
			w.Stop()
		}
		return false
	})
	w.Fleet.Break(node, xid48)
	w.Run(time.Hour)
	assert.Len(t, w.Cluster.Requests(), requestsAtDeath)
	assert.True(t, w.Status(node).Plan.Unsettled())
	w.Start()
	w.AwaitHealed(node)
	assert.Equal(t, oneReboot, w.Changes(node))
}

func TestAPolicyThatTheServerWouldRefuseIsRefused(t *testing.T) {
	w, err := world.New(world.Options{})
	require.NoError(t, err)
	defer w.Close()
	defer func() { assert.Contains(t, recover(), "a drain needs a cordon") }()
	w.ApplyPolicy("{mode: Enforce, rules: [{faults: [gpu], cordon: {skip: true}}]}")
}

func BenchmarkAQuietDayOfAThousandNodes(b *testing.B) {
	w := world.For(b, world.Options{})
	for i := range 1000 {
		w.Fleet.Add(machines.Spec{Name: fmt.Sprint("gpu-", i), GPUs: 8})
	}
	w.ApplyPolicy("{mode: Enforce, rules: [{faults: [gpu, node]}]}")
	w.Run(time.Minute)
	for b.Loop() {
		w.Run(24 * time.Hour)
	}
}
