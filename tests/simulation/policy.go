package simulation

import (
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/sim/world"
	"github.com/nodemend/nodemend/tests/simulation/checker"
)

const (
	policyName, rivalName = "main", "rival"
	teamLabel, team       = "team", "training"
)

// drawPolicy keeps times short, so that many plans fit in a seed. The settling time outlasts the slowest repair.
func (r *run) drawPolicy() api.RepairPolicySpec {
	selector := &metav1.LabelSelector{MatchLabels: map[string]string{teamLabel: team}}
	if r.chance(0.12) {
		r.result.Seen["the shortest policy"]++
		return api.RepairPolicySpec{Mode: api.Enforce, NodeSelector: selector, Rules: []api.Rule{{Faults: []string{"gpu", "node", "system"}}}}
	}
	spec := api.RepairPolicySpec{
		Mode:         api.Enforce,
		NodeSelector: selector, IncludeControlPlane: r.chance(0.2),
		MaxParallel:  new(intstr.Parse(pick(r.dice, "1", "1", "2", "3", "50%", "100%"))),
		FuseCooldown: "1m", QuietPeriod: pick[api.Duration](r.dice, "0", "2m"), RecurrenceWindow: pick[api.Duration](r.dice, "1m", "8m"),
		Diagnose: r.chance(0.2), DiagnosisWait: "2m", HyperNodeMayExceed: r.chance(0.7), MaxCheckpoint: "1m",
	}
	if r.chance(0.12) {
		// The world begins at 11:00 in Shanghai.
		spec.Windows = []api.Window{{Start: "11:04", End: "11:07", TimeZone: "Asia/Shanghai"}, {Start: "03:12", End: "03:20"}}
	}
	if r.chance(0.2) {
		spec.Budgets = api.Budgets{RebootsPerDay: r.IntN(3), RepairsPerHour: r.IntN(4)}
	}
	if r.chance(0.3) {
		spec.Repeats.Count, spec.Probation = new(2), pick[api.Duration](r.dice, "", "5m", "0s")
	}
	if r.chance(0.08) {
		spec.Mode = api.Observe
	}
	if r.chance(0.8) {
		spec.Fuse = new(intstr.Parse(pick(r.dice, "1", "2", "50%", "100%", "100%", "100%", "100%")))
	}
	if r.chance(0.35) {
		spec.MaxOutOfService = new(intstr.Parse(pick(r.dice, "1", "2", "2", "50%")))
	}
	if r.chance(0.6) {
		spec.Faults = []api.CustomFault{
			{Name: checker.OwnGPUFault, Family: api.FamilyGPU, Action: api.ActionReboot},
			{Name: checker.OwnFault, Family: api.FamilySystem, ConditionType: checker.OwnFaultSignal, Status: "False", For: "30s", Action: api.ActionReboot},
		}
	}
	for _, fault := range []string{"NvidiaXID31Error", "NTPProblem", "SystemMaintenance.Reboot:Scheduled", "SystemMaintenance.Redeploy:Inquiring"} {
		if r.chance(0.2) {
			spec.Rules = append(spec.Rules, r.drawRule(fault))
		}
	}
	for _, family := range []string{"gpu", "system", "network", "hardware", "node"} {
		if r.chance(0.9) || family == "node" && len(spec.Rules) == 0 {
			spec.Rules = append(spec.Rules, r.drawRule(family))
		}
	}
	return spec
}

func (r *run) drawRule(fault string) api.Rule {
	step := func(skip float64) api.StepRule {
		skipped := r.chance(skip)
		return api.StepRule{Skip: skipped, Approval: !skipped && r.chance(0.1)}
	}
	rule := api.Rule{
		Faults: []string{fault}, For: pick[api.Duration](r.dice, "", "", "0s", "40s"),
		Cordon: api.CordonRule{StepRule: step(0.07)},
		Drain: api.DrainRule{
			StepRule: step(0.07), Timeout: pick[api.Duration](r.dice, "1m", "2m"),
			OnTimeout: pick(r.dice, api.Continue, api.Continue, "", api.Release),
		},
		Repair:   api.RepairRule{StepRule: step(0.03), AllowReboot: r.chance(0.6), RebootAfter: "1m", AllowDataLoss: r.chance(0.7), Settle: "5m"},
		Verify:   api.VerifyRule{StableFor: pick[api.Duration](r.dice, "0s", "1m"), Timeout: "8m", WarnEvery: "5m"},
		Uncordon: step(0.05),
	}
	rule.Cordon.Early = !rule.Cordon.Skip && r.chance(0.4)
	if rule.Cordon.Skip {
		rule.Drain.StepRule = api.StepRule{Skip: true}
	}
	rule.Urgent, rule.Drain.IgnoreDoNotDisrupt, rule.Drain.Always = r.chance(0.3), r.chance(0.2), r.chance(0.3)
	if r.chance(0.2) {
		rule.Scheduled = api.ScheduledRule{Lead: "10m", Takes: "3m"}
	}
	if r.chance(0.2) {
		rule.Drain.WaitFor = &api.WaitFor{Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": batch}}, Timeout: "90s"}
	}
	if r.chance(0.2) {
		rule.Verify.Job = "default/check"
	}
	if r.chance(0.15) {
		rule.Count, rule.Within = 2, "10m"
	}
	r.drawActions(&rule.Repair)
	return rule
}

func (r *run) drawActions(repair *api.RepairRule) {
	switch r.IntN(10) {
	case 3:
		repair.Action = pick(r.dice, api.ActionReset, api.ActionPowerCycle, api.ActionPowerCycle, api.ActionReplace)
	case 4:
		repair.Actions = slices.DeleteFunc([]api.Action{api.ActionReset, api.ActionReboot, api.ActionPowerCycle}, func(api.Action) bool { return r.chance(0.3) })
		repair.Actions = append(repair.Actions, pick(r.dice, api.ActionManual, api.ActionReplace))
	case 0:
		repair.Action = pick(r.dice, api.ActionManual, api.ActionAlert, api.ActionAccept, api.ActionReboot)
	case 1:
		repair.Action = pick(r.dice, api.ActionJob, api.ActionExternal)
	case 2:
		repair.Actions = slices.DeleteFunc([]api.Action{api.ActionCommand, api.ActionJob, api.ActionReboot, api.ActionExternal}, func(api.Action) bool { return r.chance(0.3) })
		repair.Actions = append(repair.Actions, api.ActionManual)
	}
	uses := func(action api.Action) bool {
		return repair.Action == action || slices.Contains(repair.Actions, action)
	}
	if uses(api.ActionJob) {
		repair.Job = pick[api.JobTemplate](r.dice, "default/reboot", "default/reboot", "default/reset", "default/fail")
		repair.KeepsBoot, repair.Timeout = repair.Job == "default/reset", "6m"
	}
	if uses(api.ActionExternal) {
		repair.Service, repair.Timeout = world.Service, "6m"
	}
}

func (r *run) applyPolicy(spec api.RepairPolicySpec) {
	text, _ := json.Marshal(spec) // A spec always encodes.
	r.note("policy applied", "the policy is now %s", text)
	r.Cluster.ApplyPolicy(&api.RepairPolicy{ObjectMeta: metav1.ObjectMeta{Name: policyName}, Spec: spec})
}

// editPolicy changes one part of the policy, or makes a new one if there is none.
func (r *run) editPolicy() {
	fresh, stored := r.drawPolicy(), r.Policy(policyName)
	if stored == nil {
		r.applyPolicy(fresh)
		return
	}
	spec := stored.Spec
	switch r.IntN(4) {
	case 0:
		spec.Mode = pick(r.dice, api.Enforce, api.Observe)
	case 1:
		spec.MaxParallel, spec.Fuse, spec.MaxOutOfService = fresh.MaxParallel, fresh.Fuse, fresh.MaxOutOfService
	default:
		spec.Rules, spec.Faults = fresh.Rules, fresh.Faults
	}
	r.applyPolicy(spec)
}

func (r *run) deletePolicy() {
	if stored := r.Policy(policyName); stored != nil {
		r.note("policy deleted", "the policy is deleted")
		r.Cluster.DeletePolicy(policyName)
		r.later(func() { r.applyPolicy(stored.Spec) })
	}
}

func (r *run) addRivalPolicy() {
	r.note("rival policy", "a second policy selects the same nodes")
	r.Cluster.ApplyPolicy(&api.RepairPolicy{ObjectMeta: metav1.ObjectMeta{Name: rivalName}, Spec: r.drawPolicy()})
	r.later(func() {
		r.note("", "the second policy is deleted")
		r.Cluster.DeletePolicy(rivalName)
	})
}
