package rehearsal

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nodemend/nodemend/cli/terminal"
	"github.com/nodemend/nodemend/shared/text"
)

// Show writes the result for a person.
func (r *Result) Show(screen terminal.Screen) {
	screen.Zone = time.UTC
	if r.About != "" {
		screen.Paragraph(r.About)
	}
	screen.Paragraph(fmt.Sprintf("%s from a %s UTC, on %s: %s, %s, %s and %s. Seed %d.",
		Span(r.Period.To.Sub(r.Period.From)), r.Period.From.Format("Monday at 15:04"), r.Cluster,
		text.Count(r.Size.Nodes, "node"), text.Count(r.Size.GPUs, "GPU"), text.Count(r.Size.Pods, "pod"),
		text.Count(r.Size.Budgets, "disruption budget"), r.Seed))
	if r.Trace != nil {
		r.Trace.show(screen)
	}
	for _, o := range r.Outcomes {
		r.showSteps(screen, o)
	}
	r.showOutcomes(screen)
	r.showAssumptions(screen)
}

func (r *Result) showSteps(screen terminal.Screen, o Outcome) {
	if len(o.Steps) == 0 {
		return
	}
	screen.Heading("Under " + o.Policy)
	today := ""
	for _, step := range o.Steps {
		if date := step.At.Format("Monday, 2 January"); date != today {
			today = date
			screen.Paragraph(date + " (UTC)")
		}
		tone := terminal.Outside
		if step.Reason != "" {
			tone = terminal.ToneOf(step.Reason)
		}
		screen.Feed(step.At, step.Node, tone, step.Message)
	}
}

func (r *Result) showOutcomes(screen terminal.Screen) {
	row := func(label string, cell func(Outcome) string) []string {
		cells := []string{label}
		for _, o := range r.Outcomes {
			cells = append(cells, cell(o))
		}
		return cells
	}
	count := func(label string, of func(Outcome) int) []string {
		return row(label, func(o Outcome) string { return strconv.Itoa(of(o)) })
	}
	hours := func(label string, of func(Cost) float64) []string {
		return row(label, func(o Outcome) string { return gpuHours(of(o.GPUHours)) })
	}
	screen.Heading("What would happen")
	header := row("", func(o Outcome) string { return o.Policy })
	rows := [][]string{
		header,
		count("Nodes managed", func(o Outcome) int { return o.Managed }),
		count("Plans", func(o Outcome) int { return o.Plans }),
		count("Reboots", func(o Outcome) int { return o.Counts.Reboots }),
		count("Pods evicted", func(o Outcome) int { return o.Counts.Evicted }),
		count("Pods still there at a reboot", func(o Outcome) int { return o.Counts.RebootedUnder }),
		count("Pods deleted by a person", func(o Outcome) int { return o.Counts.Deleted }),
		count("Pages to people", func(o Outcome) int { return o.Counts.Pages }),
		count("Times that a person acted", func(o Outcome) int { return o.Counts.Visits }),
	}
	for i, jobs := range r.Jobs {
		rows = append(rows, count("Interruptions of "+jobs.Name, func(o Outcome) int { return o.Jobs[i].All() }))
	}
	if len(r.Jobs) > 0 {
		rows = append(rows, row("GPU-hours that jobs waited for room", func(o Outcome) string { return gpuHours(o.WaitedForRoom) }))
	}
	screen.Table(append(rows,
		row("Node time on probation", func(o Outcome) string { return fmt.Sprintf("%.1f%%", 100*o.OnProbation) }),
		count("Nodes unfit at the end", func(o Outcome) int { return o.Counts.Unfit }),
	)...)
	screen.Heading("What it would cost, in GPU-hours")
	rows = [][]string{header}
	for _, line := range avoidable {
		rows = append(rows, hours(line.title, line.of))
	}
	if r.hasOutages() {
		rows = append(rows, hours("Avoidable", func(c Cost) float64 { return c.Avoidable }), hours(outagesTitle, func(c Cost) float64 { return c.Outages }))
	}
	screen.Table(append(rows, hours("Total", func(c Cost) float64 { return c.Total }))...)
	if len(r.Outcomes) == 2 {
		screen.Heading(r.comparison())
	}
	for _, o := range r.Outcomes {
		if o.SelectorIgnored {
			screen.Paragraph("The nodeSelector of " + o.Policy + " was set aside, as this cluster has none of your labels.")
		}
	}
}

const outagesTitle = "Outages that no healer can shorten"

func (r *Result) hasOutages() bool {
	return slices.ContainsFunc(r.Outcomes, func(o Outcome) bool { return o.GPUHours.Outages > 0 })
}

func (t *Replayed) show(screen terminal.Screen) {
	words := fmt.Sprintf("Played %d of the %s in %s. A detector names %d of the %d that have a stated cause.",
		t.Played, text.Count(t.Faults, "fault"), t.File, t.Detected, t.WithCause)
	if t.Late > 0 {
		words += fmt.Sprintf(" After the scenario's end: %d.", t.Late)
	}
	var unknown []string
	for _, label := range slices.Sorted(maps.Keys(t.Unknown)) {
		unknown = append(unknown, fmt.Sprintf("%q (%d)", label, t.Unknown[label]))
	}
	if len(unknown) > 0 {
		words += " Left out, as no fault that their machines can have: " + text.List(unknown, 8) + ". The scenario's labels can give them one."
	}
	screen.Paragraph(words)
}

func gpuHours(hours float64) string {
	if hours > 0 && hours < 10 {
		return strconv.FormatFloat(hours, 'f', 1, 64)
	}
	return strconv.FormatFloat(hours, 'f', 0, 64)
}

func (r *Result) comparison() string {
	first, second := r.Outcomes[0], r.Outcomes[1]
	difference, way := second.GPUHours.Avoidable-first.GPUHours.Avoidable, "more"
	if math.Abs(difference) < 0.05 {
		return "They cost the same."
	}
	if difference < 0 {
		difference, way = -difference, "less"
	}
	share := ""
	if whole := first.GPUHours.Avoidable; whole > 0 && r.hasOutages() {
		share = fmt.Sprintf(" (%.1f%% of the avoidable)", 100*difference/whole)
	} else if whole > 0 {
		share = fmt.Sprintf(" (%.1f%%)", 100*difference/whole)
	}
	return fmt.Sprintf("%s costs %s GPU-hours%s %s than %s.", second.Policy, gpuHours(difference), share, way, first.Policy)
}

func (r *Result) showAssumptions(screen terminal.Screen) {
	screen.Heading("Faults")
	var rows [][]string
	for _, f := range r.Faults {
		rows = append(rows, []string{strconv.Itoa(f.Strikes), f.title(), strings.Join(f.describe(), ", ")})
	}
	screen.Table(rows...)
	screen.Heading("Assumptions")
	a := r.Assume
	screen.Table(
		[]string{"reboot", a.Reboot.String(), "A machine boots."},
		[]string{"cloudRepair", a.CloudRepair.String(), "The cloud redeploys or repairs one."},
		[]string{"job", a.Job.String(), "A Job that a rule names runs."},
		[]string{"response", a.Response.String(), "A person comes, at any hour, to any number of nodes."},
		[]string{"hardwareRepair", a.HardwareRepair.String(), "A person has broken hardware repaired."},
		[]string{"lostWork", a.LostWork.String(), "A stopped pod, with its gang, loses this much unsaved work."},
		[]string{"restart", a.Restart.String(), "It also needs this long to get going again."},
		[]string{"brief", a.Brief.String(), "A reset or a reboot clears the fault of an outage that is shorter."},
	)
	screen.Paragraph("Unless a fault is harmless, its node does no work. An idle GPU counts like a busy one.")
}
