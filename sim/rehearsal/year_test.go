package rehearsal

import (
	"encoding/xml"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodemend/nodemend/config"
)

const (
	// metal has times that make for round sums: a gang of two that is stopped loses 16 GPU-hours, and 8 for each hour that it stalls.
	metal = `
assume: {reboot: 14m, response: 1h, lostWork: 45m, restart: 15m}
labels:
  - {label: unknown}
  - {label: link, fault: RDMAPortDown, seenBy: agent}
  - {label: test, fault: StressTestFailed, seenBy: people, harmless: true}
pools: [{name: gpu, nodes: 2, gpus: 8, kind: other, agent: true, bmc: true}]
`
	gang       = "jobs: [{name: train, pool: gpu, pods: 2, gpus: 8, checkpoint: 1m}]\n"
	services   = "jobs: [{name: serve, pool: gpu, count: 16, gpus: 1, stateless: true}]\n"
	everything = "mode: Enforce, rules: [{faults: [gpu, network, hardware]}, {faults: [system], drain: {timeout: 1m}, repair: {allowReboot: true}}]"
	byHand     = "mode: Observe, rules: [{faults: [gpu]}]"
)

// outage is a row of a trace, which counts from the scenario's opening.
func outage(node, label string, at, lasts time.Duration) string {
	return fmt.Sprintf("%s,%s,%s,%s\n", node, opening.Add(at).Format(time.RFC3339), opening.Add(at+lasts).Format(time.RFC3339), label)
}

func replay(t *testing.T, scenario, rows string, c Contender, thorough bool) Outcome {
	trace, err := traceOf(columns + rows)
	require.NoError(t, err)
	s, stage := load(t, scenario, trace)
	d, err := s.draw(stage)
	require.NoError(t, err)
	outcome, err := perform(t.Context(), s, stage, d.strikes, c, thorough)
	require.NoError(t, err)
	return outcome
}

func TestWhatAnOutageCosts(t *testing.T) {
	const long, brief = 10 * time.Hour, 30 * time.Minute
	for name, c := range map[string]struct {
		jobs, label string
		lasts       time.Duration
		policy      string
		cost        Cost
		// stops are by faults and by repairs.
		stops [2]int
		pages int
	}{
		"what nobody sees stalls a gang until a person comes": {gang, "unknown", long, everything, Cost{LostToFaults: 16, JobsStalled: 8}, [2]int{1, 0}, 1},
		"or until it ends":                     {gang, "unknown", brief, everything, Cost{LostToFaults: 16, JobsStalled: 4}, [2]int{1, 0}, 1},
		"the agent frees the gang in minutes":  {gang, "link", long, everything, Cost{LostToFaults: 16, JobsStalled: 0.4}, [2]int{1, 0}, 1},
		"unless no rule acts on what it finds": {gang, "link", long, enforce, Cost{LostToFaults: 16, JobsStalled: 8}, [2]int{1, 0}, 1},
		"a fence frees it from a dead node":    {gang, "Ready", long, everything, Cost{LostToFaults: 16, JobsStalled: 0.7}, [2]int{1, 0}, 1},
		"a reboot that doesn't help does not":  {gang, "Ready", long, "mode: Enforce, rules: [{faults: [system], repair: {action: reboot}}]", Cost{LostToFaults: 16, JobsStalled: 8}, [2]int{1, 0}, 1},
		"a fan lets it save its work":          {gang, "FanFailed", long, everything, Cost{LostToRepairs: 4}, [2]int{0, 1}, 1},
		"people do too":                        {gang, "FanFailed", long, byHand, Cost{LostToRepairs: 4}, [2]int{0, 1}, 1},
		"nobody is paged for their own test":   {gang, "test", long, everything, Cost{LostToRepairs: 4}, [2]int{0, 1}, 0},
		"a reset stops one service":            {services, "NvidiaXID48Error", brief, everything, Cost{LostToFaults: 0.25}, [2]int{1, 0}, 0},
		"a reboot stops all eight":             {services, "NvidiaXID48Error", brief, "mode: Enforce, rules: [{faults: [gpu], repair: {action: reboot}}]", Cost{LostToFaults: 0.25, LostToRepairs: 1.75}, [2]int{1, 7}, 0},
		"no repair shortens a long outage":     {services, "NvidiaXID48Error", long, everything, Cost{LostToFaults: 0.25, LostToRepairs: 1.75}, [2]int{1, 7}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := replay(t, metal+c.jobs, outage("gpu-1", c.label, 2*time.Hour, c.lasts), policyOf(t, c.policy), false)
			parts := func(c Cost) []float64 {
				return []float64{c.LostToFaults, c.LostToRepairs, c.JobsStalled, c.FaultyInService}
			}
			assert.InDeltaSlice(t, parts(c.cost), parts(got.GPUHours), 0.2, "%+v\n%v", got.GPUHours, got.Steps)
			assert.InDelta(t, 8*c.lasts.Hours(), got.GPUHours.Outages, 0.001)
			assert.Less(t, got.GPUHours.OutOfService+got.GPUHours.CordonedByHand, 1.2, "the machine is back within minutes of the outage's end")
			assert.Equal(t, c.stops, [2]int{got.Jobs[0].ByFaults, got.Jobs[0].ByRepairs})
			assert.Equal(t, c.pages, got.Counts.Pages)
			assert.Zero(t, got.Counts.Unfit)
		})
	}
}

func TestOutagesThatMeetAreAllPlayed(t *testing.T) {
	t.Parallel()
	const h = time.Hour
	rows := outage("gpu-1", "unknown", h, 4*h) + outage("gpu-1", "link", 3*h, 4*h) + outage("gpu-1", "test", 7*h+30*time.Second, 2*h)
	got := replay(t, metal+gang, rows, policyOf(t, everything), false)
	assert.InDelta(t, 8*8, got.GPUHours.Outages, 0.001)
	assert.InDelta(t, 16*7, got.WaitedForRoom, 3, "the gang has no room from the person's visit to the last outage's end")
	assert.Zero(t, got.Counts.Unfit)
}

func TestALargerJobPreemptsASmaller(t *testing.T) {
	t.Parallel()
	scenario := strings.Replace(metal, "nodes: 2", "nodes: 3", 1) + "jobs: [{name: large, pool: gpu, pods: 2, gpus: 8}, {name: small, pool: gpu, gpus: 8}]"
	var rows string
	for i := range 3 {
		rows += outage(fmt.Sprint("gpu-", i+1), "test", time.Duration(i+1)*day, 5*time.Hour)
	}
	got := replay(t, scenario, rows, policyOf(t, byHand), false)
	assert.Positive(t, got.ByFault["Preemption"])
	assert.InDelta(t, 3*5*8, got.WaitedForRoom, 1, "only the small job waits")
}

func TestSkippingIdleLooksChangesNoCount(t *testing.T) {
	t.Parallel()
	var rows string
	for i, label := range []string{"link", "FanFailed", "NvidiaXID48Error", "NvidiaPCIeLinkNarrowed", "Ready", "unknown"} {
		rows += outage(fmt.Sprint("gpu-", i+1), label, time.Duration(i+1)*20*time.Minute, 80*time.Minute)
	}
	scenario := strings.Replace(metal, "nodes: 2", "nodes: 6", 1) + "length: 4h\njobs: [{name: train, pool: gpu, pods: 4, gpus: 8, checkpoint: 1m}]"
	recommended := contender(t, string(config.RecommendedPolicy))
	thorough, quick := replay(t, scenario, rows, recommended, true), replay(t, scenario, rows, recommended, false)
	assert.Equal(t, thorough.Counts, quick.Counts)
	assert.Equal(t, thorough.Jobs, quick.Jobs)
	assert.Equal(t, thorough.Plans, quick.Plans)
	assert.InEpsilon(t, thorough.GPUHours.Avoidable, quick.GPUHours.Avoidable, 0.03, "an agent that is roused looks at other moments of the minute")
}

func TestAPolicyForOtherLabelsIsStillRehearsed(t *testing.T) {
	t.Parallel()
	const scenario = "{length: 2h, pools: [{name: a, nodes: 1}, {name: b, nodes: 2}, {name: c, nodes: 4}], faults: [{fault: Ready, count: 1}]}"
	one := policyOf(t, "nodeSelector: {matchLabels: {team: training}}, "+enforce)
	two := Contender{Policies: append(policyOf(t, "nodeSelector: {matchLabels: {team: serving}}, "+enforce).Policies, one.Policies...)}
	two.Policies[0].Name = "q"
	s, stage := load(t, scenario, nil)
	result, err := Run(t.Context(), s, stage, one, two)
	require.NoError(t, err)
	for _, o := range result.Outcomes {
		assert.True(t, o.SelectorIgnored)
		assert.Equal(t, 7, o.Managed)
		assert.Equal(t, 1, o.Report.Total.Succeeded)
	}
}

func TestTheChartIsToScaleAndKeepsNamesAsText(t *testing.T) {
	var drawn strings.Builder
	require.NoError(t, WriteChart(&drawn, []Outcome{
		{Policy: "<script>&.yaml", GPUHours: Cost{JobsStalled: 300, LostToFaults: 100, Avoidable: 400}},
		{Policy: "b", GPUHours: Cost{LostToFaults: 200, Avoidable: 200}},
	}))
	var chart struct {
		Boxes []struct {
			Width string `xml:"width,attr"`
			Title string `xml:"title"`
		} `xml:"rect"`
		Texts []string `xml:"text"`
	}
	require.NoError(t, xml.Unmarshal([]byte(drawn.String()), &chart))
	assert.Contains(t, chart.Texts, "<script>&.yaml: 400")
	widths := map[string]string{}
	for _, box := range chart.Boxes {
		widths[box.Title] = box.Width
	}
	assert.Subset(t, widths, map[string]string{"Jobs stalled by a faulty node: 300": "540.0", "Work lost to faults: 100": "180.0", "Work lost to faults: 200": "360.0"})
}

func TestTheBarFillsOnceForAllRuns(t *testing.T) {
	t.Parallel()
	var drawn strings.Builder
	bar, c := &Bar{Out: &drawn, Runs: 2}, policyOf(t, enforce)
	c.Progress = bar.Step
	s, stage := load(t, cluster+"faults: [{fault: Ready, count: 1}]", nil)
	_, err := Run(t.Context(), s, stage, c, c)
	require.NoError(t, err)
	assert.Equal(t, 100, strings.Count(drawn.String(), "\r"))
	assert.True(t, strings.HasSuffix(drawn.String(), "#] 100%"), drawn.String())
}

func BenchmarkTheRealYear(b *testing.B) {
	scenario, stage := load(b, "real-year", realTrace(b, "faults.csv"))
	for b.Loop() {
		_, err := Run(b.Context(), scenario, stage, contender(b, string(config.RecommendedPolicy)))
		require.NoError(b, err)
	}
}

// Every machine fails once, and again five hours after its return. The spare is the only one that can take its place.
func TestProbationIsCreditedOnlyAsTheSchedulerHeedsIt(t *testing.T) {
	const nodes = 6
	var rows string
	for i := range nodes {
		node, at := fmt.Sprint("gpu-", i+1), time.Duration(1+2*i)*day
		rows += outage(node, "link", at, 2*time.Hour) + outage(node, "unknown", at+7*time.Hour, 2*time.Hour)
	}
	for name, c := range map[string]struct {
		scheduler, probation string
		spared               bool
	}{
		"the taint":                   {"avoid", "1d", true},
		"an affinity on the label":    {"refuse", "1d", true},
		"a scheduler that heeds none": {"ignore", "1d", false},
		"no probation":                {"avoid", "0s", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scenario := strings.Replace(metal, "nodes: 2", fmt.Sprint("nodes: ", nodes), 1) +
				fmt.Sprintf("jobs: [{name: train, pool: gpu, pods: %d, gpus: 8, runs: 2h, probation: %s}]", nodes-1, c.scheduler)
			got := replay(t, scenario, rows, policyOf(t, "probation: "+c.probation+", "+everything), false)
			assert.Equal(t, c.spared, got.GPUHours.JobsStalled < 32, "one relapse stalls four pods for an hour: %+v", got.GPUHours)
			if c.probation != "0s" {
				assert.InDelta(t, (5+24)/(13*24.0), got.OnProbation, 0.005)
			}
		})
	}
}
