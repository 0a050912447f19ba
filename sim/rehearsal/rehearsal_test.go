package rehearsal

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodemend/nodemend/cli/policyfile"
	"github.com/nodemend/nodemend/config"
	"github.com/nodemend/nodemend/shared/text/userfile"
)

const (
	// cluster has a pod on each node, and times that make for round sums.
	cluster = `
length: 8h
pools: [{name: gpu, nodes: 2, gpus: 8}]
assume: {reboot: 14m, response: 1h, hardwareRepair: 2h, lostWork: 45m, restart: 15m}
`
	twoPods = "workloads: [{name: job, pods: 2, gpus: 8}]\n"
	enforce = "mode: Enforce, rules: [{faults: [gpu, node, system]}]"
)

func contender(t testing.TB, file string) Contender {
	documents, err := userfile.Parse("policy", []byte(file))
	require.NoError(t, err)
	verdicts, err := policyfile.Check(documents)
	require.NoError(t, err)
	require.Empty(t, verdicts[0].Problems)
	c := Contender{Name: "p"}
	c.Policies = append(c.Policies, verdicts[0].Policy)
	return c
}

func policyOf(t *testing.T, spec string) Contender {
	return contender(t, "{apiVersion: nodemend.io/v1, kind: RepairPolicy, metadata: {name: p}, spec: {"+spec+"}}")
}

func rehearse(ctx context.Context, name, file string, contenders ...Contender) (*Result, error) {
	scenario, err := Load(name, strings.NewReader(file), nil)
	if err != nil {
		return nil, err
	}
	stage, err := scenario.MadeUp()
	if err != nil {
		return nil, err
	}
	return Run(ctx, scenario, stage, contenders...)
}

// Each cost is worked out by hand: 8 GPUs for a reboot and a minute's proof are 2 GPU-hours, and a pod's hour is 8.
func TestCosts(t *testing.T) {
	const (
		broken      = "faults: [{fault: NvidiaXID48Error, nodes: [gpu-1], at: 1h}]"
		maintenance = "faults: [{fault: SystemMaintenance.Reboot, nodes: [gpu-1], at: 1h}]"
		noRoom      = "workloads: [{name: job, pods: 2, gpus: 8, minAvailable: 2}]\n"
	)
	for name, c := range map[string]struct {
		scenario, policy string
		cost             Cost
		counts           Counts
	}{
		"a fault has the pod's work, so its eviction costs no more": {
			twoPods + broken, enforce, Cost{OutOfService: 2, LostToFaults: 8}, Counts{Reboots: 1, Evicted: 1},
		},
		"maintenance stops a sound pod": {
			twoPods + maintenance, enforce, Cost{OutOfService: 2, LostToRepairs: 8}, Counts{Reboots: 1, Evicted: 1},
		},
		"and with it its gang": {
			"workloads: [{name: job, pods: 2, gpus: 8, gang: 2}]\n" + maintenance, enforce, Cost{OutOfService: 2, LostToRepairs: 16}, Counts{Reboots: 1, Evicted: 1},
		},
		"a checkpoint saves all but the restart": {
			"workloads: [{name: job, pods: 2, gpus: 8, checkpoint: 1m}]\n" + maintenance, enforce, Cost{OutOfService: 2.15, LostToRepairs: 2}, Counts{Reboots: 1, Evicted: 1},
		},
		"Continue reboots under a protected pod": {
			noRoom + maintenance, "mode: Enforce, rules: [{faults: [node], drain: {onTimeout: Continue}}]",
			Cost{OutOfService: 2.7, LostToRepairs: 8}, Counts{Reboots: 1, RebootedUnder: 1},
		},
		"by default it waits for a person": {
			noRoom + maintenance, enforce, Cost{OutOfService: 10.7, LostToRepairs: 8}, Counts{Reboots: 1, Deleted: 1, Pages: 1, Visits: 1},
		},
		"so does an approval, with the node in service": {
			broken, "mode: Enforce, rules: [{faults: [gpu], cordon: {approval: true}}]", Cost{OutOfService: 2, FaultyInService: 8}, Counts{Reboots: 1, Pages: 1, Visits: 1},
		},
		"under Observe a person does it all": {
			twoPods + broken, "mode: Observe, rules: [{faults: [gpu]}]",
			Cost{CordonedByHand: 2, FaultyInService: 8, LostToFaults: 8}, Counts{Reboots: 1, Deleted: 1, Pages: 1, Visits: 1},
		},
		"a cordon that is left behind is not free": {
			broken, "mode: Enforce, rules: [{faults: [gpu], uncordon: {skip: true}}]", Cost{OutOfService: 2, CordonedByHand: 8}, Counts{Reboots: 1, Pages: 1, Visits: 1},
		},
		"hardware": {
			"faults: [{fault: NvidiaXID79Error, nodes: [gpu-1], at: 1h}]", enforce, Cost{OutOfService: 26.1}, Counts{Reboots: 1, Pages: 1, Visits: 1},
		},
		"a Job repairs": {
			broken, "mode: Enforce, rules: [{faults: [gpu], repair: {action: job, job: ops/reset, keepsBoot: true}}]", Cost{OutOfService: 1.5}, Counts{},
		},
		"a fault of your own": {
			"faults: [{condition: LinkUp, status: false, nodes: [gpu-1]}]",
			`mode: Enforce, faults: [{name: LinkUp, status: "False", action: reboot}], rules: [{faults: [LinkUp]}]`, Cost{OutOfService: 2}, Counts{Reboots: 1},
		},
		"the fuse holds through an outage, which still costs": {
			twoPods + "faults: [{fault: Ready, share: 100%, at: 1h, until: 3h}]", "fuse: 1, " + enforce, Cost{FaultyInService: 32, LostToFaults: 16}, Counts{Pages: 1},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result, err := rehearse(t.Context(), userfile.Stdin, cluster+c.scenario, policyOf(t, c.policy))
			require.NoError(t, err)
			got := result.Outcomes[0]
			parts := func(c Cost) []float64 {
				return []float64{c.OutOfService, c.CordonedByHand, c.FaultyInService, c.LostToFaults, c.LostToRepairs}
			}
			assert.InDeltaSlice(t, parts(c.cost), parts(got.GPUHours), 0.15, "%+v\n%v", got.GPUHours, got.Steps)
			assert.Equal(t, c.counts, got.Counts)
		})
	}
}

func TestAFaultThatReturnsCostsAsMuchAsTheSameFaultsListedSingly(t *testing.T) {
	const stage = "length: 10d\npools: [{name: gpu, nodes: 2, gpus: 8}]\nworkloads: [{name: job, pods: 2, gpus: 8, gang: 2}]\nfaults:\n"
	for _, fault := range []string{"NvidiaXID48Error", "RuntimeOffline", "Ready, cure: reboot", "NTPProblem, harmless: true"} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			play := func(entries string) Outcome {
				result, err := rehearse(t.Context(), userfile.Stdin, stage+entries, policyOf(t, "mode: Enforce, repeats: {count: 0}, rules: [{faults: [gpu, node, system], repair: {action: reboot}}]"))
				require.NoError(t, err)
				return result.Outcomes[0]
			}
			entry := func(when string) string { return "- {nodes: [gpu-1], fault: " + fault + ", " + when + "}\n" }
			returning := play(entry("at: 1h, returnsAfter: 3d"))
			singly := play(entry("at: 1h") + entry("at: 3d1h") + entry("at: 6d1h") + entry("at: 9d1h"))
			require.Equal(t, 4, singly.Report.Total.Succeeded)
			assert.Equal(t, singly.Counts, returning.Counts)
			assert.InDelta(t, singly.GPUHours.LostToFaults, returning.GPUHours.LostToFaults, 0.01)
			// A kubelet that dies again is seen only when its lease runs out.
			assert.InEpsilon(t, singly.GPUHours.Total, returning.GPUHours.Total, 0.01, "%+v\n%+v", singly.GPUHours, returning.GPUHours)
		})
	}
}

func TestSkippingIdlePollsChangesNothing(t *testing.T) {
	t.Parallel()
	scenario, err := Load(userfile.Stdin, strings.NewReader(`
length: 6h
pools: [{name: ecs, nodes: 4, gpus: 8}, {name: lingjun, kind: lingjun, nodes: 4, hyperNode: 2, gpus: 8}]
workloads: [{name: job, pods: 6, gpus: 8}]
faults:
  - {fault: SystemMaintenance.Reboot, nodes: [ecs-1, ecs-2], at: 10m7s}
  - {fault: SystemMaintenance.Redeploy, nodes: [ecs-3], at: 1h11s}
  - {fault: HyperNode.Node.FaultNeedReboot.HOST, nodes: [lingjun-1], at: 5m3s}
  - {fault: Node.HardwareFault.HOST, nodes: [lingjun-3], at: 2h9s}`), nil)
	require.NoError(t, err)
	stage, err := scenario.MadeUp()
	require.NoError(t, err)
	d, err := scenario.draw(stage)
	require.NoError(t, err)
	var stories [2][]string
	for i, thorough := range []bool{true, false} {
		outcome, err := perform(t.Context(), scenario, stage, d.strikes, contender(t, string(config.RecommendedPolicy)), thorough)
		require.NoError(t, err)
		assert.Equal(t, 6, outcome.Report.Total.Succeeded)
		assert.Zero(t, outcome.Counts.RebootedUnder)
		for _, step := range outcome.Steps {
			stories[i] = append(stories[i], fmt.Sprint(step.At.Format(time.TimeOnly), " ", step.Node, " ", step.Reason, " ", step.Step))
		}
	}
	assert.Equal(t, stories[0], stories[1])
}

func TestTheSamePolicyFaresTheSame(t *testing.T) {
	t.Parallel()
	recommended := contender(t, string(config.RecommendedPolicy))
	result, err := rehearse(t.Context(), "bad-driver", "", recommended, recommended)
	require.NoError(t, err)
	assert.Equal(t, 32, result.Faults[0].Strikes)
	assert.Zero(t, result.Outcomes[0].Counts.Unfit)
	assert.Equal(t, result.Outcomes[0], result.Outcomes[1])
}

func TestARateIsPerThousandNodesAndDay(t *testing.T) {
	scenario, err := Load(userfile.Stdin, strings.NewReader("{length: 50d, pools: [{name: a, nodes: 500}], faults: [{fault: Ready, rate: 100}]}"), nil)
	require.NoError(t, err)
	stage, err := scenario.MadeUp()
	require.NoError(t, err)
	d, err := scenario.draw(stage)
	require.NoError(t, err)
	assert.InEpsilon(t, 2500, len(d.strikes), 0.06)
}

func TestMistakes(t *testing.T) {
	const fault = "faults: [{fault: Ready, count: 1}]\n"
	for scenario, want := range map[string]string{
		cluster + fault + "sead: 1":                                                   `stdin:6: sead: unknown field; did you mean "seed"?`,
		cluster + "faults: [{fault: NvidiaXid48Eror, count: 1}]":                      `stdin:5: faults[0].fault: is unknown; did you mean "NvidiaXID48Error"?`,
		cluster + "faults: [{fault: Ready, nodes: [gpu1]}]":                           `faults[0].nodes[0]: is no node of a made-up cluster; did you mean "gpu-1"?`,
		cluster + "faults: [{fault: Ready}]":                                          "one of rate, nodes, count and share",
		cluster + "faults: [{fault: Ready, share: 0.5}]":                              "faults[0].share: must be a percentage",
		cluster + "faults: [{fault: Ready, count: 1, at: 90}]":                        "faults[0].at: must be a length of time",
		cluster + "faults: [{fault: Ready, count: 1, at: 9h}]":                        "must be before the scenario's end, at 8h",
		cluster + "faults: [{fault: Ready, rate: 1e12}]":                              "more than the limit of 5000 faults",
		cluster + "faults: [{fault: Ready, rate: 1, selector: a=b}]":                  "matches no node",
		cluster + "faults: [{fault: Node.HardwareFault.HOST, nodes: [gpu-1]}]":        "choose a Lingjun machine",
		cluster + fault + "workloads: [{name: a, pods: 1, pool: gpus}]":               `workloads[0].pool: is unknown; did you mean "gpu"?`,
		fault + "length: 401d":                                                        "length: is longer than the limit of 400d",
		fault + "length: 1h":                                                          "or play on your own with --live",
		fault + "length: 1h\npools: [{name: a, nodes: 3000}, {name: b, nodes: 3000}]": "more than the limit of 5000 nodes",
		string(config.RecommendedPolicy):                                              "name the policies first and the scenario last",
	} {
		_, err := rehearse(t.Context(), userfile.Stdin, scenario)
		assert.ErrorContains(t, err, want)
	}
	_, err := rehearse(t.Context(), "mnth", "")
	assert.ErrorContains(t, err, `did you mean "month"?`)
	_, err = rehearse(t.Context(), userfile.Stdin, fault+"length: 1h\npools: [{name: a, nodes: 1, labels: {a: c}}]", policyOf(t, "nodeSelector: {matchLabels: {a: b}}, "+enforce))
	assert.ErrorContains(t, err, "p manages no node")
}

func BenchmarkAMonthOfAThousandNodes(b *testing.B) {
	for b.Loop() {
		_, err := rehearse(b.Context(), "month", "", contender(b, string(config.RecommendedPolicy)))
		require.NoError(b, err)
	}
}
