package bench

import (
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/functions/watch"
	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/tests/rig"
)

// heartbeatEvery is how often a healthy Node is written: by default its kubelet and its agent each do so every five minutes.
const heartbeatEvery = 150 * time.Second

func (f *fleet) healthy(t *testing.T, processes []*rig.Process) {
	f.idle(t, fmt.Sprint(len(f.nodes), " healthy nodes"), processes, 0, time.Minute)
}

func (f *fleet) idle(t *testing.T, scene string, processes []*rig.Process, after, length time.Duration) {
	if *brief {
		after, length = 0, 5*time.Second
	}
	time.Sleep(after)
	awaitRest(t, processes)
	before, used, calls, start := f.requests(t), cpu(t, processes), len(f.Cloud.Calls()), time.Now()
	beats := f.beatFor(t, length)
	share, end := float64(cpu(t, processes)-used)/float64(time.Since(start)), f.requests(t)
	report(t, "%s for %s, with %d heartbeats: %d writes, %d reads, %d cloud calls, %.1f%% of a core, peak memory %.0f MiB", scene, length, beats,
		end.writes-before.writes-beats, end.reads-before.reads, len(f.Cloud.Calls())-calls, 100*share, peakMiB(t, processes))
}

// beatFor writes the nodes' heartbeats, evenly spread, and returns how many.
func (f *fleet) beatFor(t *testing.T, length time.Duration) (beats int) {
	var writing sync.WaitGroup
	defer writing.Wait()
	ticks := time.NewTicker(heartbeatEvery / time.Duration(len(f.nodes)))
	defer ticks.Stop()
	for end := time.Now().Add(length); (<-ticks.C).Before(end); beats++ {
		node := f.nodes[beats%len(f.nodes)]
		patch := fmt.Appendf(nil, `{"status":{"conditions":[{"type":"Ready","lastHeartbeatTime":%q}]}}`, time.Now().UTC().Format(time.RFC3339))
		if beats%2 == 1 {
			checkup, _ := json.Marshal(checkupOf(node))
			patch = fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, api.CheckupAnnotation, checkup)
		}
		writing.Go(func() {
			assert.NoError(t, f.core.Patch(types.StrategicMergePatchType).Resource("nodes").Name(node).SubResource("status").Body(patch).Do(t.Context()).Error())
		})
	}
	return beats
}

// queue fills a pool whose one slot waits for an approval, unless an earlier trial has.
func (f *fleet) queue(t *testing.T, nodes []string, processes []*rig.Process) {
	if len(f.withReason(api.ApprovalRequired, nodes)) == 0 {
		f.fail(t, nodes[0])
		f.awaitReason(t, api.ApprovalRequired, nodes[0])
		f.fail(t, nodes[1:]...)
		f.awaitReason(t, api.ParallelLimitReached, nodes[1:]...)
	}
	// New entries are offered to notify for three minutes. After that, one resync is all that happens.
	f.idle(t, fmt.Sprint(len(f.withReason(api.ParallelLimitReached, nodes)), " plans waiting"), processes, 3*time.Minute, watch.DefaultResync)

	var gaps []time.Duration
	for holder := f.withReason(api.ApprovalRequired, nodes)[0]; len(gaps) < handovers; {
		f.Kubectl(t, "label", "node", holder, "--overwrite", api.ApprovalLabelPrefix+"repair=approved")
		freed := f.awaitReason(t, api.RepairPlanCompleted, holder).Plan.EndedAt
		f.await(t, nodes[:1], func(string) bool {
			for _, node := range nodes {
				if status := f.records[node]; status.Reason == api.ApprovalRequired {
					holder, gaps = node, append(gaps, status.Plan.Milestones.Admitted.Sub(freed.Time))
					return true
				}
			}
			return false
		})
	}
	report(t, "slot freed to next admitted: p50 %s, worst of %d %s", percentile(gaps, 50), len(gaps), percentile(gaps, 100))
}

func (f *fleet) withReason(reason api.Reason, nodes []string) []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(nodes), func(node string) bool { return f.records[node].Reason != reason })
}
