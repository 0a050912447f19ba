package main

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/nodemend/nodemend/sim/rehearsal"
)

// runs has one result for each seed.
type runs []*rehearsal.Result

type figure func(rehearsal.Outcome) float64

func avoidable(o rehearsal.Outcome) float64     { return o.GPUHours.Avoidable }
func interruptions(o rehearsal.Outcome) float64 { return float64(o.Jobs[0].All()) }
func ofServices(o rehearsal.Outcome) float64    { return float64(o.Jobs[3].All()) }
func pages(o rehearsal.Outcome) float64         { return float64(o.Counts.Pages) }
func probation(o rehearsal.Outcome) float64     { return 100 * o.OnProbation }

func (all runs) average(of figure) (sum float64) {
	for _, r := range all {
		sum += of(r.Outcomes[0])
	}
	return sum / float64(len(all))
}

// mean has only what the chart draws.
func (all runs) mean() rehearsal.Outcome {
	mean := rehearsal.Outcome{Policy: all[0].Outcomes[0].Policy}
	for _, r := range all {
		mean.GPUHours.Add(r.Outcomes[0].GPUHours, 1/float64(len(all)))
	}
	return mean
}

// change is from one mean to the other, with the standard error of the seeds' differences if there are enough of them.
func change(before, after runs, of figure) string {
	whole := before.average(of)
	difference, squares := after.average(of)-whole, 0.0
	if whole == 0 || math.Abs(difference) < 1e-9*whole {
		return "same"
	}
	words := fmt.Sprintf("%+.1f%%", 100*difference/whole)
	for i := range before {
		squares += math.Pow(of(after[i].Outcomes[0])-of(before[i].Outcomes[0])-difference, 2)
	}
	if n := float64(len(before)); n > 2 {
		words += fmt.Sprintf(" ± %.1f", 100*math.Sqrt(squares/(n-1)/n)/whole)
	}
	return words
}

func printResult(baseline, ours runs) {
	trace := ours[0].Trace
	fmt.Printf("Played %d of %d faults. A detector names %d of the %d with a stated cause.\n", trace.Played, trace.Faults, trace.Detected, trace.WithCause)
	row := func(title string, of figure) {
		fmt.Printf("| %s | %.0f | %.0f | %s |\n", title, baseline.average(of), ours.average(of), change(baseline, ours, of))
	}
	const head = "\n| %s | Baseline | Recommended | Change |\n|---|--:|--:|--:|\n"
	fmt.Printf(head, "In the year")
	row("GPU-hours that no healer can save", func(o rehearsal.Outcome) float64 { return o.GPUHours.Outages })
	row("Avoidable GPU-hours", avoidable)
	row("Those in stalled jobs", func(o rehearsal.Outcome) float64 { return o.GPUHours.JobsStalled })
	row("Interruptions of large gangs", interruptions)
	row("Those by a fault that stops work", func(o rehearsal.Outcome) float64 { return float64(o.Jobs[0].ByFaults) })
	row("Interruptions of services", ofServices)
	row("Pages to people", pages)
	fmt.Printf("| Node time on probation | %.1f%% | %.1f%% | |\n", baseline.average(probation), ours.average(probation))

	fmt.Printf(head, "Avoidable GPU-hours, by the trace's label")
	due := func(label string) figure { return func(o rehearsal.Outcome) float64 { return o.ByFault[label] } }
	labels := slices.Sorted(maps.Keys(baseline[0].Outcomes[0].ByFault))
	slices.SortStableFunc(labels, func(a, b string) int { return cmp.Compare(baseline.average(due(b)), baseline.average(due(a))) })
	for _, label := range labels[:min(len(labels), 8)] {
		row(label, due(label))
	}
}

func printHead(title string, baseline, ours runs) {
	fmt.Printf("\n| %s | Avoidable GPU-hours | Interruptions of large gangs | Of services | Pages | On probation |\n|---|--:|--:|--:|--:|--:|\n", title)
	printSaving("as it is", baseline, ours)
}

func printSaving(title string, baseline, ours runs) {
	fmt.Printf("| %s | %s | %s | %s | %s | %.1f%% |\n", title, change(baseline, ours, avoidable),
		change(baseline, ours, interruptions), change(baseline, ours, ofServices), change(baseline, ours, pages), ours.average(probation))
}
