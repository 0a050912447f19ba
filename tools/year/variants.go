package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/sim/rehearsal"
)

// variant is one change to the scenario or to the recommended policy.
type variant struct {
	title    string
	scenario func(*rehearsal.Scenario)
	policy   func(*api.RepairPolicySpec)
	// onlyProbation is true for a change that the baseline can't feel.
	onlyProbation bool
}

// parts each take one thing away, but for the last, which shows what detection could do at best.
var parts = []variant{
	{title: "without probation", policy: func(p *api.RepairPolicySpec) { p.Probation = "0s" }},
	{title: "without people's reports", policy: func(p *api.RepairPolicySpec) {
		putFirst(p, "StressTestFailed", api.ActionAlert)
		putFirst(p, "MachineSuspect", api.ActionAlert)
	}},
	{title: "without the agent, and so without reset", scenario: func(s *rehearsal.Scenario) {
		for i := range s.Pools {
			s.Pools[i].Agent = false
		}
	}},
	{title: "without reset", policy: func(p *api.RepairPolicySpec) {
		p.Rules[0].Repair.Actions = slices.DeleteFunc(p.Rules[0].Repair.Actions, func(a api.Action) bool { return a == api.ActionReset })
		putFirst(p, "NvidiaXID48Error", api.ActionReboot)
	}},
	{title: "without fencing", policy: func(p *api.RepairPolicySpec) { putFirst(p, faults.Ready, api.ActionReboot) }},
	{title: "if jobs reported each unseen fault in 5 minutes", scenario: func(s *rehearsal.Scenario) {
		for i, label := range s.Labels {
			if label.SeenBy == "nobody" && !label.Harmless {
				s.Labels[i].Name, s.Labels[i].Sight = "MachineSuspect", rehearsal.Sight{SeenBy: "detector", SeenAfter: rehearsal.Span(5 * time.Minute)}
			}
		}
	}},
}

// putFirst gives a fault another action, and otherwise the steps of its family's rule.
func putFirst(p *api.RepairPolicySpec, fault string, action api.Action) {
	family := string(faults.Builtin().Find(fault).Family)
	rule := p.Rules[slices.IndexFunc(p.Rules, func(r api.Rule) bool { return slices.Contains(r.Faults, family) })]
	rule.Faults, rule.Repair = []string{fault}, api.RepairRule{Action: action}
	p.Rules = slices.Insert(p.Rules, 0, rule)
}

// assumptions halves and doubles each main one, and tries the other ways in which a scheduler may treat probation.
func assumptions() (all []variant) {
	vary := func(title string, scale func(s *rehearsal.Scenario, by float64)) {
		for i, word := range []string{"halved", "doubled"} {
			all = append(all, variant{title: fmt.Sprint(title, " ", word), scenario: func(s *rehearsal.Scenario) { scale(s, []float64{0.5, 2}[i]) }})
		}
	}
	vary("People's response", func(s *rehearsal.Scenario, by float64) { scale(&s.Assume.Response, by) })
	vary("Lost work and restart", func(s *rehearsal.Scenario, by float64) {
		scale(&s.Assume.LostWork, by)
		scale(&s.Assume.Restart, by)
	})
	vary("Spare nodes", func(s *rehearsal.Scenario, by float64) {
		// The small jobs give way, or grow in number.
		spare := s.Pools[0].Nodes
		for _, jobs := range s.Jobs[:3] {
			spare -= jobs.Count * jobs.Pods
		}
		s.Jobs[1].Count -= int(float64(spare)*(by-1)) / s.Jobs[1].Pods
	})
	vary("Size of large gangs", func(s *rehearsal.Scenario, by float64) {
		scale(&s.Jobs[0].Pods, by)
		scale(&s.Jobs[0].Count, 1/by)
	})
	vary("Length of jobs", func(s *rehearsal.Scenario, by float64) {
		for i := range s.Jobs {
			scale(&s.Jobs[i].Runs, by)
		}
	})
	vary("Longest outage that a reboot clears", func(s *rehearsal.Scenario, by float64) { scale(&s.Assume.Brief, by) })
	ignore := func(s *rehearsal.Scenario) {
		for i := range s.Jobs {
			s.Jobs[i].Probation = "ignore"
		}
	}
	probation := func(length api.Duration) variant {
		return variant{title: "Probation of " + string(length), policy: func(p *api.RepairPolicySpec) { p.Probation = length }, onlyProbation: true}
	}
	return append(all, probation("3d12h"), probation("14d"),
		variant{title: "The scheduler ignores the taint", scenario: ignore, onlyProbation: true},
		variant{title: "The same, and large gangs refuse the label", onlyProbation: true, scenario: func(s *rehearsal.Scenario) {
			ignore(s)
			s.Jobs[0].Probation = "refuse"
		}},
	)
}

func scale[T ~int | ~int64](value *T, by float64) { *value = T(float64(*value) * by) }
