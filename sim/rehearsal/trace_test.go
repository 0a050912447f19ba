package rehearsal

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/nodemend/nodemend/cli/report"
	"github.com/nodemend/nodemend/cli/terminal"
	"github.com/nodemend/nodemend/shared/text/userfile"
)

const columns = "node,start,end,fault\n"

func traceOf(file string) (*Trace, error) { return ReadTrace(userfile.Stdin, strings.NewReader(file)) }

// load reads a scenario, which is a file's content or a built-in's name.
func load(t testing.TB, scenario string, trace *Trace) (*Scenario, *Stage) {
	name := userfile.Stdin
	if slices.Contains(Builtins(), scenario) {
		name = scenario
	}
	s, err := Load(name, strings.NewReader(scenario), trace)
	require.NoError(t, err)
	stage, err := s.MadeUp()
	require.NoError(t, err)
	return s, stage
}

func TestATraceReadsTheSameHoweverItWasSaved(t *testing.T) {
	const plain = columns + "a,2024-03-31T12:00:00Z,2024-04-01T00:00:00Z,GPU: Lost\nb,2024-03-30T06:00:00Z,,Fan: Slow\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(plain, ",", "\t"))
	require.NoError(t, err)
	day := func(days float64) time.Time { return infiniteHBDBegan.Add(time.Duration(days * float64(day))) }
	for name, file := range map[string]string{
		"plain":                  plain,
		"BOM, CRLF and UTF-8":    "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"UTF-16 with tabs":       wide,
		"semicolons, empty rows": strings.ReplaceAll(plain+",,,\n\n", ",", ";"),
		"other columns and zones": "Fault,Ticket,Node,End,Start\n" +
			"GPU: Lost,7, a ,2024-04-01 00:00,2024-03-31T20:00:00+08:00\n\"Fan: Slow\",8,b,,2024-03-30 06:00:00\n",
		"InfiniteHBD's": `[{"node_id": "b", "event_time": 0.25, "event_type": "fault_start", "fault_type": {"Class": "Fan", "Desc": "Slow"}},
			{"node_id": "a", "event_time": 1.5, "event_type": "fault_start", "fault_type": {"Class": "GPU", "Desc": "Lost"}},
			{"node_id": "a", "event_time": 2, "event_type": "fault_end", "fault_type": {"Class": "GPU", "Desc": "Lost"}}]`,
	} {
		trace, err := traceOf(file)
		require.NoError(t, err, name)
		assert.Equal(t, []row{{"b", "Fan: Slow", day(0.25), day(2), false}, {"a", "GPU: Lost", day(1.5), day(2), false}}, trace.rows, name)
	}
}

func TestMistakesInATrace(t *testing.T) {
	const at, good = "2026-05-06T00:00:00Z", "a,2026-05-06T00:00:00Z,,Ready\n"
	for file, want := range map[string]string{
		"":                                              "stdin:1: must name the columns node, start, end and fault",
		columns:                                         "has no faults",
		columns + good + "a,6/5/2026,,Ready":            `stdin:3: "6/5/2026" is no time; write it as`,
		columns + "a," + at + ",,Fan, slow":             "stdin:2: wrong number of fields; give each row the header's columns",
		columns + "," + at + ",,Ready":                  "stdin:2: lacks a node or a fault",
		columns + "a," + at + ",,Raedy":                 "none of its faults can be played; say what Raedy stand for",
		columns + strings.Repeat(good, 5001):            "more than the limit of 5000 faults",
		strings.Repeat(" ", maxTraceBytes+1):            "larger than the limit of 16 MiB",
		`[{"event_type": "fault_end"}]`:                 "event 1 is neither the start of a fault nor the end of one",
		`[1]`:                                           "is neither a CSV nor InfiniteHBD's",
		columns + good + "b" + good + "c" + good:        "has 3 nodes, and a made-up cluster only 2",
		columns + "a," + at + ",2026-05-05 00:00,Ready": "stdin:2: ends before it starts",
		columns + "a," + at + ",9999-01-01 00:00,Ready": "covers more than the limit of 400d",
	} {
		trace, err := traceOf(file)
		var scenario *Scenario
		if err == nil {
			scenario, err = Load(userfile.Stdin, strings.NewReader("pools: [{name: gpu, nodes: 2}]"), trace)
		}
		if err == nil {
			stage, _ := scenario.MadeUp()
			_, err = Run(t.Context(), scenario, stage)
		}
		assert.ErrorContains(t, err, want)
	}
	_, err := Load("real-year", nil, nil)
	assert.ErrorContains(t, err, "give one with --trace FILE")
}

func TestAReportIsReplayedOnItsOwnNodesAtItsOwnHours(t *testing.T) {
	friday := time.Date(2026, time.May, 8, 13, 0, 0, 0, time.UTC)
	plan := func(node, fault string, from, to time.Duration) report.Plan {
		return report.Plan{Node: node, Fault: fault, Began: friday.Add(from), Ended: friday.Add(to)}
	}
	var sheet bytes.Buffer
	require.NoError(t, report.WriteCSV(&sheet, []report.Plan{
		plan("gpu-2", "NvidiaXID48Error", 0, time.Minute), plan("gpu-2", "NvidiaXID48Error", time.Minute, 2*time.Hour),
		plan("deleted", "SystemMaintenance.Reboot", time.Hour, 2*time.Hour),
		plan("gpu-2", "RepairRequested", day, day+time.Hour), plan("gpu-2", "", 2*day, 3*day), plan("gpu-2", "Ready", 9*day, 10*day),
	}))
	trace, err := traceOf(sheet.String())
	require.NoError(t, err)
	scenario, stage := load(t, "{length: 7d, pools: [{name: gpu, nodes: 2, gpus: 8}]}", trace)
	result, err := Run(t.Context(), scenario, stage, policyOf(t, enforce))
	require.NoError(t, err)

	outcome := result.Outcomes[0]
	assert.Equal(t, "gpu-2 Friday 13:00", outcome.Steps[0].Node+outcome.Steps[0].At.Format(" Monday 15:04"))
	assert.InDelta(t, 16, outcome.GPUHours.Outages, 0.01, "the reset and the reboot were one outage")
	assert.Equal(t, 2, outcome.Report.Total.Succeeded)
	var shown strings.Builder
	result.Show(terminal.Screen{Out: &shown})
	assert.Contains(t, shown.String(), `Played 2 of the 5 faults in stdin.`)
	assert.Contains(t, shown.String(), `After the scenario's end: 1. Left out, as no fault that their machines can have: "RepairRequested" (1) and "no fault" (1).`)
}

func realTrace(t testing.TB, file string) *Trace {
	data := os.Getenv("NODEMEND_DATA")
	if data == "" {
		t.Skip("NODEMEND_DATA names no directory with infinitehbd-trace")
	}
	trace, err := ReadTrace(filepath.Join(data, "infinitehbd-trace", file), nil)
	require.NoError(t, err)
	return trace
}

func TestTheRealYearHasAMeaningForEveryFault(t *testing.T) {
	var draws [2]*draw
	for i, file := range []string{"faults.csv", "fault_trace.json"} {
		scenario, stage := load(t, "real-year", realTrace(t, file))
		d, err := scenario.draw(stage)
		require.NoError(t, err)
		assert.Equal(t, Replayed{File: d.replayed.File, Faults: 584, Played: 584, WithCause: 311, Detected: 286, Unknown: map[string]int{}}, *d.replayed)
		assert.Len(t, d.drawn, len(scenario.Labels))
		draws[i] = d
	}
	for i, s := range draws[0].strikes {
		other := draws[1].strikes[i]
		require.Equal(t, s.node+s.Label, other.node+other.Label)
		require.InDelta(t, s.at+s.lasts, other.at+other.lasts, float64(time.Second))
	}
}

// The figures are the InfiniteHBD trace's.
func TestTheMonthFitsTheRealYear(t *testing.T) {
	scenario, stage := load(t, "month", nil)
	scenario.Length = Span(maxLength)
	d, err := scenario.draw(stage)
	require.NoError(t, err)
	var hours []float64
	var sum, relapses float64
	for i, s := range d.strikes {
		hours, sum = append(hours, s.lasts.Hours()), sum+s.lasts.Hours()
		if i > 0 && d.strikes[i-1].node == s.node {
			relapses++
		}
	}
	slices.Sort(hours)
	all := float64(len(hours))
	assert.InEpsilon(t, 4.2, all/400, 0.1, "faults a day")
	assert.InEpsilon(t, 20, hours[len(hours)/2], 0.25, "the median outage")
	assert.InEpsilon(t, 133, sum/all, 0.25, "the mean")
	assert.InEpsilon(t, 0.31, relapses/all, 0.15, "relapses")
}

func FuzzTrace(f *testing.F) {
	f.Add(columns + "a,2026-05-06T00:00:00Z,,Ready\n")
	f.Add("node;began;ended;fault\na;2026-05-06 00:00;2026-05-07 00:00;\n")
	f.Add(`[{"node_id": "b", "event_time": 0.25, "event_type": "fault_start"}]`)
	f.Fuzz(func(t *testing.T, file string) {
		if trace, err := traceOf(file); err == nil {
			assert.Positive(t, trace.length())
			assert.False(t, slices.ContainsFunc(trace.rows, func(r row) bool { return r.end.Before(r.start) }))
		}
	})
}
