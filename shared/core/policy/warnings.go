package policy

import (
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/actions"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/provider"
	"github.com/nodemend/nodemend/shared/text"
)

var families = []string{string(api.FamilyNode), string(api.FamilyGPU), string(api.FamilySystem), string(api.FamilyNetwork), string(api.FamilyHardware)}

// anyMachine stands for one on which each action is possible.
var anyMachine = provider.Identity{Actions: actions.Names()}

// safeSettle is longer than a machine takes to show that it is rebooting.
const safeSettle = 2 * time.Minute

// Unusable names the parts that the CRD accepts and that can't be understood.
func (p *Policy) Unusable() []string { return slices.Concat(p.problems, p.windowProblems()) }

// Warnings names what the CRD accepts but the author can hardly have meant.
func (p *Policy) Warnings() []string {
	warnings := p.Unusable()
	taken := map[string]int{}
	for i, rule := range p.Spec.Rules {
		warn := func(format string, args ...any) {
			warnings = append(warnings, fmt.Sprintf("rule %d: ", i+1)+fmt.Sprintf(format, args...))
		}
		for _, entry := range rule.Faults {
			if problem := p.entryProblem(entry, rule, taken); problem != "" {
				warn("%s", problem)
			}
		}
		for _, entry := range rule.Faults {
			if taken[entry] == 0 {
				taken[entry] = i + 1
			}
		}
		if settle := rule.Repair.Settle.Or(safeSettle); settle < safeSettle {
			warn("repair.settle is %s; a reboot that takes longer than that to show may be sent twice", text.Duration(settle))
		}
		if at := p.dueAtOnce(rule); rule.Count > 0 && len(at) > 0 {
			warn("count has no effect on %s, since one occurrence is enough; set for as well", text.List(at, 3))
		}
		if rule.Drain.Skip && !rule.Repair.Skip && p.reboots(rule) {
			warn("drain is skipped, so nodes will be rebooted under running pods")
		}
		if wait := rule.Drain.WaitFor; wait != nil {
			if _, err := metav1.LabelSelectorAsSelector(wait.Selector); err != nil {
				warn("drain.waitFor.selector matches every pod until it is corrected: %s", text.Clean(err.Error(), 200))
			}
		}
		if rule.Verify.StableFor.Or(time.Minute) >= rule.Verify.Timeout.Or(2*time.Hour) {
			warn("verify.timeout is not longer than verify.stableFor, which leaves a node little time to come back")
		}
	}
	return warnings
}

func (p *Policy) entryProblem(entry string, rule api.Rule, taken map[string]int) string {
	name, phase, phased := strings.Cut(entry, ":")
	quoted := fmt.Sprintf("%q", text.Clean(entry, 128))
	d := p.Catalogue.Find(name)
	if d == nil && (phased || !slices.Contains(families, name)) {
		if near, ok := text.Nearest(name, append(p.Catalogue.Names(), families...)); ok {
			return fmt.Sprintf("%s is no known fault; did you mean %q?", quoted, near)
		}
		return quoted + " is no known fault; define it under spec.faults"
	}
	possible := phased && (d.Event == faults.Announced && faults.Phase(phase).Waiting() || d.Event == faults.Proposed && faults.Phase(phase) == faults.Inquiring)
	if phased && !possible {
		return quoted + " never matches: only the cloud's events have phases, Inquiring and, for announced maintenance, Scheduled"
	}
	earlier := max(taken[entry], taken[name])
	if d != nil {
		earlier = max(earlier, taken[string(d.Family)])
	}
	if earlier > 0 {
		return fmt.Sprintf("%s is already handled by rule %d; put the narrower rule first", quoted, earlier)
	}
	var unsuited []string
	for _, d := range p.named(entry) {
		if rule.Repair.Action != "" && !suits(actions.Of(rule.Repair.Action), d, rule) && ladder(d, rule, d.Name == name, "", anyMachine)[0] == api.ActionManual {
			unsuited = append(unsuited, d.Name)
		}
	}
	if len(unsuited) > 0 {
		return fmt.Sprintf("the action %s can't repair %s, so a person will be asked instead", rule.Repair.Action, text.List(unsuited, 3))
	}
	return ""
}

// named returns the definitions that one entry of a rule names.
func (p *Policy) named(entry string) []*faults.Definition {
	name, _, _ := strings.Cut(entry, ":")
	var named []*faults.Definition
	for i := range p.Catalogue {
		if d := &p.Catalogue[i]; d.Name == name || string(d.Family) == entry {
			named = append(named, d)
		}
	}
	return named
}

// dueAtOnce names the faults of a rule that have no threshold.
func (p *Policy) dueAtOnce(rule api.Rule) (names []string) {
	for _, entry := range rule.Faults {
		for _, d := range p.named(entry) {
			if rule.For.Or(d.For.Or(0)) == 0 {
				names = append(names, d.Name)
			}
		}
	}
	return names
}

func (p *Policy) reboots(rule api.Rule) bool {
	for _, entry := range rule.Faults {
		for _, d := range p.named(entry) {
			for _, action := range ladder(d, rule, string(d.Family) != entry, "", anyMachine) {
				plan := api.Plan{Procedure: resolve(d, 0, rule, actions.Of(action), anyMachine)}
				if plan.Reboots() || actions.ThenReboots(plan.Procedure) {
					return true
				}
			}
		}
	}
	return false
}
