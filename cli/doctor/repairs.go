package doctor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/actions"
	"github.com/nodemend/nodemend/shared/core/devices"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/core/jobs"
	"github.com/nodemend/nodemend/shared/core/marks"
	"github.com/nodemend/nodemend/shared/core/policy"
	"github.com/nodemend/nodemend/shared/provider"
	"github.com/nodemend/nodemend/shared/provider/owner"
	"github.com/nodemend/nodemend/shared/provider/providers"
	"github.com/nodemend/nodemend/shared/text"
)

// tried are the actions that depend on the machine, and on what is set up for it.
var tried = []*actions.Action{actions.Command, actions.Reset, actions.Reboot, actions.PowerCycle, actions.Replace}

// samplesPerPool bounds the machines of one sort that are really inspected, since a BMC is slow.
const samplesPerPool = 3

// repairs asks each action's own preflight, with the credentials that it has here.
func (e *exam) repairs(ctx context.Context) {
	e.Providers = append(e.Providers, owner.Providers(e.Cluster)...)
	for _, p := range e.policies {
		pools := map[string][]*corev1.Node{}
		for _, node := range e.managed[p] {
			if !p.Spares(node) {
				pools[p.PoolOf(node)] = append(pools[p.PoolOf(node)], node)
			}
		}
		for _, pool := range slices.Sorted(maps.Keys(pools)) {
			e.repairsOf(ctx, p, strings.TrimSuffix(api.PoolKey(p.Name, pool), "/"), pools[pool])
		}
	}
	e.ok("no pool has a node to repair")
}

func (e *exam) repairsOf(ctx context.Context, p *policy.Policy, pool string, nodes []*corev1.Node) {
	can := map[api.Action]ability{}
	var possible, impossible []string
	verdict, remedy := OK, ""
	for _, action := range tried {
		can[action.Name] = e.able(ctx, action, nodes)
		count, why := can[action.Name].count, can[action.Name].why
		switch {
		case count == len(nodes):
			possible = append(possible, string(action.Name))
		case count > 0:
			possible = append(possible, fmt.Sprintf("%s on %d", action.Name, count))
		}
		if count < len(nodes) && (action == actions.Reboot || action == actions.Reset && why != "") {
			impossible = append(impossible, fmt.Sprintf("; no %s: %s", action.Name, why))
		}
		if count < len(nodes) && action == actions.Reboot {
			verdict, remedy = Warning, "a person is asked instead; if the healer has --bmc-config, give that here too, or else see docs/repairs.md"
		}
	}
	e.note(verdict, remedy, "%s (%s) can get: %s%s", pool, text.Count(len(nodes), "node"), cmp.Or(text.List(possible, len(possible)), "only a Job, a service or a person"), strings.Join(impossible, ""))
	for i, rule := range p.Spec.Rules {
		if asked, unable, why := unmet(rule.Repair, can); len(unable) > 0 {
			e.note(Warning, "set that up as docs/install.md says, or change the rule; if the healer has --bmc-config, give that here too",
				"rule %d of %s asks for %s, which %s can't get: %s", i+1, p.Name, strings.Join(asked, " or "), text.List(unable, named), why)
		}
	}
}

// ability is what the nodes of a pool can get of one action.
type ability struct {
	count int
	// unable leaves out the nodes that would never need it, and why is the obstacle of the first.
	unable []string
	why    string
}

// unmet returns the actions that a rule names, and the nodes that can get none of them.
func unmet(rule api.RepairRule, can map[api.Action]ability) (asked, unable []string, why string) {
	ladder := slices.Clone(rule.Actions)
	if rule.Action != "" {
		ladder = []api.Action{rule.Action}
	}
	if rule.Skip || len(ladder) == 0 {
		return nil, nil, ""
	}
	if rule.AllowReboot && slices.Contains(ladder, api.ActionCommand) && !slices.Contains(ladder, api.ActionReboot) {
		ladder = append(ladder, api.ActionReboot)
	}
	unable = slices.Clone(can[ladder[0]].unable)
	for _, action := range ladder {
		asked, why = append(asked, string(action)), cmp.Or(why, can[action].why)
		unable = slices.DeleteFunc(unable, func(node string) bool { return !slices.Contains(can[action].unable, node) })
	}
	return asked, unable, why
}

func (e *exam) able(ctx context.Context, action *actions.Action, nodes []*corev1.Node) (can ability) {
	samples := map[string][]provider.Inspection{}
	for _, node := range nodes {
		call := actions.Call{Node: node, Machine: providers.Identify(node), Providers: e.Providers, Jobs: templateReader{exam: e}, Plan: &api.Plan{Procedure: api.Procedure{Action: action.Name}}}
		claimed, _ := e.Providers.Claiming(node, action.Name)
		sort := fmt.Sprint(call.Machine.Kind, claimed.Provider, faults.IsReady(node))
		if action.Scoped {
			checkup, _ := marks.Checkup(node)
			if counts := devices.Allocatable(node, nil); len(checkup.Inventory.GPUs) == 0 && !devices.HasAccelerator(counts) {
				continue
			}
			call.Plan.Device = &api.Device{}
			for _, gpu := range text.First(checkup.Inventory.GPUs, 1) {
				call.Plan.Device = &gpu.Device
			}
			sort += devices.NoReset(node, call.Plan.Device)
		}
		var found provider.Inspection
		switch seen := samples[sort]; {
		case action.Sure(call.Machine): // The check of the cloud has tried its credentials.
		case !action.Possible(call.Machine):
			found.Obstacle = "only a cloud can do that"
		case len(seen) < samplesPerPool:
			found = action.Inspect(ctx, call)
			found.Obstacle = cmp.Or(found.Obstacle, e.lacksRight(ctx, found, action))
			samples[sort] = append(seen, found)
		default:
			found = seen[len(seen)-1]
		}
		if found.Obstacle == "" {
			can.count++
		} else {
			can.unable, can.why = append(can.unable, node.Name), cmp.Or(can.why, found.Obstacle)
		}
	}
	return can
}

// lacksRight asks whether the healer may do what the caller could.
func (e *exam) lacksRight(ctx context.Context, found provider.Inspection, action *actions.Action) string {
	namespace, _ := jobs.Split(actions.ResetTemplate)
	needed := right{Namespace: namespace, Group: "batch", Resource: "jobs", Verb: "create"}
	switch {
	case action.Scoped, found.Route != nil && found.Route.ID == "":
	case found.Route != nil && found.Route.Provider == owner.Karpenter:
		needed = right{Group: "karpenter.sh", Resource: "nodeclaims", Verb: "delete"}
	case found.Route != nil && found.Route.Provider == owner.ClusterAPI:
		needed = right{Group: "cluster.x-k8s.io", Resource: "machines", Verb: "delete"}
	default:
		return ""
	}
	return e.lacks(ctx, "repair", needed)
}

// lacks says which right a function has not been given, if any.
func (e *exam) lacks(ctx context.Context, function string, needed right) string {
	for _, healer := range e.healers() {
		account := "nodemend-" + function
		if healer.Metadata.Name == oneProcess {
			account = oneProcess
		}
		if allowed, err := e.allowed(ctx, "system:serviceaccount:"+healer.Metadata.Namespace+":"+account, needed); err == nil && !allowed {
			return fmt.Sprintf("%s may not %s %s", account, needed.Verb, needed.Resource)
		}
	}
	return ""
}
