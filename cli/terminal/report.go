package terminal

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/nodemend/nodemend/cli/report"
	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/text"
)

const dateAndTime = "2006-01-02 15:04"

// Report draws the account of a period. Unless whole is set, long tables are cut.
func (s Screen) Report(r report.Report, whole bool) {
	s.line("%s", s.paint(bold, r.From.In(s.Zone).Format(dateAndTime)+" to "+r.To.In(s.Zone).Format(dateAndTime+" MST")))
	s.cautions(r.Gaps)
	s.line("")
	if len(r.Faults) == 0 {
		s.line("No plan ran in this period.")
	} else {
		s.totals(r.Total)
	}
	s.titled("", tallyRows("FAULT", r.Faults), whole)
	if len(r.Pools) > 1 {
		s.titled("", tallyRows("POOL", r.Pools), whole)
	}
	s.titled("Where the mean recovery's "+length(r.Total.Recovery.Mean)+" go", splitRows(r.Split), true)

	offenders := [][]string{{"MACHINE", "NODE", "TIMES", "LAST", "GPU-HOURS", "FAULTS"}}
	for _, o := range r.Offenders {
		offenders = append(offenders, []string{
			o.Machine, text.List(o.Nodes, 2), strconv.Itoa(o.Times), o.Last.In(s.Zone).Format(time.DateOnly), hours(o.GPUHours.OutOfService), text.List(o.Faults, 2),
		})
	}
	s.titled("Repeat offenders", offenders, whole)
	suspects := [][]string{{"WHAT", "NODE", "LAST", "WHY", "FAULTS"}}
	for _, one := range r.SendBack {
		suspects = append(suspects, []string{one.Kind + " " + one.ID, one.Node, one.Last.In(s.Zone).Format(time.DateOnly), one.Why, text.List(one.Faults, 2)})
	}
	s.titled("To send back (nodemend claim NODE writes the claim)", suspects, whole)
	observed := [][]string{{"FAULT", "REPAIR", "TIMES", "MACHINES"}}
	for _, o := range r.Observed {
		observed = append(observed, []string{o.Fault, string(o.Action), strconv.Itoa(o.Times), strconv.Itoa(o.Machines)})
	}
	s.titled("Only observed: what Enforce would have done", observed, whole)
}

func (s Screen) totals(t report.Tally) {
	s.field("Plans", fmt.Sprintf("%d on %s: %d succeeded, %d failed, %d canceled, %d open; %d waited on a person",
		t.Plans, text.Count(t.Machines, "machine"), t.Succeeded, t.Failed, t.Canceled, t.Open, t.NeededPerson))
	s.field("Cost", cost(t.GPUHours))
	if r := t.Recovery; r.Count > 0 {
		s.field("Recovery", fmt.Sprintf("median %s, 90th percentile %s, longest %s, of %s", length(r.Median), length(r.P90), length(r.Longest), text.Count(r.Count, "recovery")))
	}
}

func cost(g report.GPUHours) string {
	return fmt.Sprintf("%s GPU-hours out of service, and %s with a fault before the cordon", hours(g.OutOfService), hours(g.BeforeCordon))
}

// titled writes a table that has rows besides its headings.
func (s Screen) titled(title string, rows [][]string, whole bool) {
	if len(rows) == 1 {
		return
	}
	s.line("")
	if title != "" {
		s.line("%s", title)
	}
	if hidden := len(rows) - 1 - shortList; hidden > 1 && !whole {
		s.grid(rows[:1+shortList])
		s.line("%s", s.paint(dim, fmt.Sprintf("and %d more; --all lists them", hidden)))
		return
	}
	s.grid(rows)
}

func tallyRows(heading string, tallies []report.Tally) [][]string {
	rows := [][]string{{heading, "PLANS", "MACHINES", "FAILED", "OPEN", "MEDIAN", "GPU-HOURS"}}
	for _, t := range tallies {
		median := "-"
		if t.Recovery.Count > 0 {
			median = length(t.Recovery.Median)
		}
		rows = append(rows, []string{
			t.Name, strconv.Itoa(t.Plans), strconv.Itoa(t.Machines), strconv.Itoa(t.Failed), strconv.Itoa(t.Open), median, hours(t.GPUHours.OutOfService),
		})
	}
	return rows
}

// barWidth is the length of the bar for 100%.
const barWidth = 30

func splitRows(shares []report.Share) [][]string {
	rows := [][]string{{"STEP", "WAIT", "MEAN", "SHARE", ""}}
	for _, share := range shares {
		if share.Mean >= 1 {
			rows = append(rows, []string{
				lower(share.Step), cmp.Or(string(share.Wait), "-"), length(share.Mean), fmt.Sprintf("%3.0f%%", share.Percent),
				strings.Repeat("#", int(math.Round(share.Percent*barWidth/100))),
			})
		}
	}
	return rows
}

// History draws a node's plans, oldest first.
func (s Screen) History(h report.History) {
	if len(h.Plans) == 0 {
		s.line("%s has had no plan that nodemend still knows of.", h.Node)
		s.cautions(h.Gaps)
		return
	}
	s.line("%s (%s): %s", s.paint(bold, h.Node), h.Machine, text.Count(len(h.Plans), "plan"))
	s.prose("  ", 2, cost(h.GPUHours))
	s.cautions(h.Gaps)
	rows := [][]string{{"BEGAN (" + h.At.In(s.Zone).Format("MST") + ")", "FAULT", "REPAIR", "OUTCOME", "TOOK", "GPU-HOURS", "NOTE"}}
	for _, plan := range h.Plans {
		action, outcome, took, gpuHours := string(plan.Action), string(plan.Outcome), age(plan.Length()), hours(plan.GPUHours.OutOfService)
		if plan.Fault == "" {
			action = "-"
		}
		if plan.Outcome == api.Observed {
			took, gpuHours = "-", "-"
		} else if plan.Open() {
			outcome += " (open)"
		}
		rows = append(rows, []string{plan.Began.In(s.Zone).Format(dateAndTime), cmp.Or(plan.Fault, report.NoFault), action, outcome, took, gpuHours, remarks(h, plan)})
	}
	s.titled("", rows, true)
}

// remarks name another node or machine, and the longest wait.
func remarks(h report.History, plan report.Plan) string {
	var all []string
	if plan.Node != h.Node {
		all = append(all, "as "+plan.Node)
	} else if plan.Machine != h.Machine {
		all = append(all, "on "+plan.Machine)
	}
	if plan.Device != "" {
		all = append(all, plan.Device)
	}
	var wait api.Reason
	longest := time.Second
	for _, span := range plan.Spans {
		if spent := plan.Spent(func(a report.Activity) bool { return a.Wait == span.Wait }); span.Wait != "" && spent > longest {
			wait, longest = span.Wait, spent
		}
	}
	if wait != "" {
		all = append(all, age(longest)+" "+string(wait))
	}
	return strings.Join(all, "; ")
}

func hours(h float64) string         { return strconv.FormatFloat(h, 'f', 1, 64) }
func length(s report.Seconds) string { return age(s.Duration()) }
