// Package report adds up what faults have cost, from the records alone. It reads
// no cluster and no clock, and every string that it returns is safe to show on one line.
package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/faults"
)

// Report is the account of a period.
type Report struct {
	Period
	Total Tally `json:"total"`
	// Faults and Pools split the total, the costliest first.
	Faults []Tally `json:"faults"`
	Pools  []Tally `json:"pools"`
	// Split divides the mean time to recover.
	Split     []Share    `json:"split"`
	Offenders []Offender `json:"offenders"`
	SendBack  []Suspect  `json:"sendBack"`
	Observed  []Observed `json:"observed"`
	// Gaps say where the records no longer reach back to the period's start.
	Gaps []string `json:"gaps,omitempty"`
	// Plans are those that touch the period, oldest first, with the GPU-hours that fall in it.
	Plans []Plan `json:"plans,omitempty"`
}

// Tally counts the plans that began in the period, the recoveries that ended in it, and the hours that fall in it.
type Tally struct {
	Name      string `json:"name,omitempty"`
	Plans     int    `json:"plans"`
	Machines  int    `json:"machines"`
	Succeeded int    `json:"succeeded"`
	Failed    int    `json:"failed"`
	Canceled  int    `json:"canceled"`
	Open      int    `json:"open"`
	// NeededPerson counts the plans, of whatever outcome, that waited on one.
	NeededPerson int      `json:"neededPerson"`
	Recovery     Recovery `json:"recovery"`
	GPUHours     GPUHours `json:"gpuHours"`
}

// Offender is a machine that broke more than once in the period.
type Offender struct {
	Machine string `json:"machine"`
	// Nodes are the names that it has had.
	Nodes    []string  `json:"nodes"`
	Times    int       `json:"times"`
	Faults   []string  `json:"faults"`
	Last     time.Time `json:"last"`
	GPUHours GPUHours  `json:"gpuHours"`
}

// Observed is a repair that Enforce would have made.
type Observed struct {
	Fault    string     `json:"fault"`
	Action   api.Action `json:"action"`
	Times    int        `json:"times"`
	Machines int        `json:"machines"`
}

// Of accounts for a period. Plans that are still open count up to now.
func Of(records []api.RepairPlan, period Period, now time.Time) Report {
	r := Report{Period: period, Gaps: gaps(records, period.From, now)}
	var outages []outage
	for i := range records {
		plans := plansOf(&records[i], now)
		for j, plan := range plans {
			plans[j].GPUHours = plan.gpuHours(period)
			if period.has(plan.Began) || period.overlap(plan.Began, plan.Began.Add(plan.Length())) > 0 {
				r.Plans = append(r.Plans, plans[j])
			}
		}
		outages = append(outages, outagesOf(plans)...)
	}
	slices.SortStableFunc(r.Plans, byBeginning)
	recovered := where(outages, func(o outage) bool { return o.last().Outcome == api.Succeeded && period.has(o.last().Ended) })
	made := where(r.Plans, func(p Plan) bool { return p.Outcome != api.Observed })

	r.Total = tally("", made, recovered, period)
	r.Faults = tallies(made, recovered, period, func(p Plan) string { return cmp.Or(p.Fault, NoFault) })
	r.Pools = tallies(made, recovered, period, func(p Plan) string { return cmp.Or(p.Pool, "(no policy)") })
	r.Split = split(recovered)
	r.Offenders, r.SendBack = offenders(outages, period), suspects(records, period)
	r.Observed = observed(where(r.Plans, func(p Plan) bool { return p.Outcome == api.Observed }))
	return r
}

// NoFault stands in for the fault of a plan that only held or returned a node.
const NoFault = "(no fault)"

func byBeginning(a, b Plan) int { return cmp.Or(a.Began.Compare(b.Began), cmp.Compare(a.Node, b.Node)) }

func tallies(plans []Plan, recovered []outage, period Period, nameOf func(Plan) string) []Tally {
	recoveries := groupBy(recovered, func(o outage) string { return nameOf(o.last()) })
	all := []Tally{}
	for name, group := range groupBy(plans, nameOf) {
		all = append(all, tally(name, group, recoveries[name], period))
	}
	slices.SortFunc(all, func(a, b Tally) int {
		return cmp.Or(cmp.Compare(b.GPUHours.OutOfService, a.GPUHours.OutOfService), b.Plans-a.Plans, cmp.Compare(a.Name, b.Name))
	})
	return all
}

func tally(name string, plans []Plan, recovered []outage, period Period) Tally {
	begun := where(plans, func(p Plan) bool { return period.has(p.Began) })
	t := Tally{Name: name, Plans: len(begun), Machines: len(distinct(begun, machineOf)), Recovery: recoveryOf(recovered)}
	for _, plan := range plans {
		t.GPUHours.add(plan.GPUHours)
	}
	for _, plan := range begun {
		if plan.Spent(func(a Activity) bool { return a.OnPerson }) > 0 {
			t.NeededPerson++
		}
		switch {
		case plan.Outcome == api.Failed:
			t.Failed++
		case plan.Open():
			t.Open++
		case plan.Outcome == api.Succeeded:
			t.Succeeded++
		default:
			t.Canceled++
		}
	}
	return t
}

func machineOf(p Plan) string { return p.Machine }

// blames leaves out what a person asked for, and a hypernode's event, which goes to its sound members too.
func blames(p Plan) bool {
	return p.Fault != "" && p.Fault != faults.Requested && !strings.HasPrefix(p.Fault, faults.HyperNodePrefix)
}

func offenders(outages []outage, period Period) []Offender {
	counted := where(outages, func(o outage) bool { return period.has(o[0].Began) && slices.ContainsFunc(o, blames) })
	all := []Offender{}
	for machine, group := range groupBy(counted, func(o outage) string { return o[0].Machine }) {
		if len(group) < 2 {
			continue
		}
		plans := slices.Concat(group...)
		offender := Offender{
			Machine: machine, Times: len(group), Nodes: distinct(plans, func(p Plan) string { return p.Node }),
			Faults: distinct(where(plans, blames), func(p Plan) string { return p.Fault }),
			Last:   slices.MaxFunc(group, func(a, b outage) int { return byBeginning(a[0], b[0]) })[0].Began,
		}
		for _, plan := range plans {
			offender.GPUHours.add(plan.GPUHours)
		}
		all = append(all, offender)
	}
	slices.SortFunc(all, func(a, b Offender) int {
		return cmp.Or(b.Times-a.Times, cmp.Compare(b.GPUHours.OutOfService, a.GPUHours.OutOfService), cmp.Compare(a.Machine, b.Machine))
	})
	return all
}

func observed(plans []Plan) []Observed {
	all := []Observed{}
	for row, group := range groupBy(plans, func(p Plan) Observed { return Observed{Fault: p.Fault, Action: p.Action} }) {
		row.Times, row.Machines = len(group), len(distinct(group, machineOf))
		all = append(all, row)
	}
	slices.SortFunc(all, func(a, b Observed) int {
		return cmp.Or(b.Times-a.Times, cmp.Compare(a.Fault, b.Fault), cmp.Compare(a.Action, b.Action))
	})
	return all
}

func where[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !keep(item) })
}

func groupBy[T any, K comparable](all []T, keyOf func(T) K) map[K][]T {
	groups := map[K][]T{}
	for _, item := range all {
		key := keyOf(item)
		groups[key] = append(groups[key], item)
	}
	return groups
}

func distinct(plans []Plan, field func(Plan) string) []string {
	return slices.Sorted(maps.Keys(groupBy(plans, field)))
}
