package checker

import (
	"slices"
	"time"

	"github.com/nodemend/nodemend/shared/api"
)

// countingTime is how long an undisturbed watch gets to count a fault.
const countingTime = 10 * time.Second

func seatsOf(record *api.RepairPlan) []string {
	if group := record.Status.Plan.HyperNode; group != nil {
		return group.Nodes
	}
	return []string{record.Name}
}

// filled names the nodes in the confirmed slots of a plan's pool.
func (m *moment) filled(of *api.Plan) []string {
	seats := map[string]bool{}
	for _, record := range m.records {
		if plan := openPlan(record); confirmed(plan) && plan.Policy == of.Policy && plan.Pool == of.Pool {
			for _, seat := range seatsOf(record) {
				seats[seat] = true
			}
		}
	}
	return sortedNames(seats)
}

func (m *moment) members(policy, pool string) []reading {
	var members []reading
	for _, n := range m.nodes {
		if r := m.read(n); r.policy != nil && !r.spared() && r.policy.Name == policy && n.Labels[poolLabel] == pool {
			members = append(members, r)
		}
	}
	return members
}

func counted(policy *api.RepairPolicy, pool string) api.PoolStatus {
	if i := slices.IndexFunc(policy.Status.Pools, func(p api.PoolStatus) bool { return p.Name == pool }); i >= 0 {
		return policy.Status.Pools[i]
	}
	return api.PoolStatus{}
}

// fits is whether the pool's confirmed plans are within a limit that was in force during the pass.
func (c *Checker) fits(a act) *Violation {
	filled, most := c.latest().filled(a.plan), 0
	for _, r := range a.readings {
		if r.policy == nil {
			continue
		}
		if r.policy.Spec.HyperNodeMayExceed && len(filled) == len(seatsOf(a.record)) {
			return nil
		}
		size := max(counted(r.policy, a.plan.Pool).Size, len(c.latest().members(a.plan.Policy, a.plan.Pool)))
		most = max(most, share(r.policy.Spec.MaxParallel, size))
	}
	return a.unless(len(filled) <= most, Limited, "%v then fill a pool of %d slots", filled, most)
}

func (c *Checker) overridden(a act, r reading) bool {
	until, _ := time.Parse(time.RFC3339, r.policy.Annotations["nodemend.io/fuse-override-until"])
	return until.After(a.pass.at.Add(-c.Skew))
}

// fuseClosed goes by the policy's status and, unless watch has been kept from counting, by a count of its own.
func (c *Checker) fuseClosed(a act) *Violation {
	switch {
	case a.couldRead(func(r reading) bool { return r.policy != nil && (!hasFuse(r.policy) || c.overridden(a, r)) }):
		return nil
	case !a.couldRead(func(r reading) bool { return r.policy != nil && counted(r.policy, a.plan.Pool).Fuse != api.FuseTripped }):
		return a.breaks(Limited, "the fuse is open")
	case c.hampered > 0 || c.blindUntil.After(a.pass.at.Add(-countingTime)):
		return nil
	}
	for _, m := range c.history[c.ago(c.Now().Sub(a.pass.at)+countingTime):] {
		if !m.surelyTripped(a.plan) {
			return nil
		}
	}
	return a.breaks(Limited, "more nodes are faulty than the fuse allows")
}

// surelyTripped counts only the nodes that no reading of the manual would leave out.
func (m *moment) surelyTripped(of *api.Plan) bool {
	policy := m.policies[of.Policy]
	if policy == nil || !hasFuse(policy) {
		return false
	}
	members, faulty := m.members(of.Policy, of.Pool), 0
	for _, r := range members {
		record := m.records[r.node.Name]
		if record == nil || len(record.Spec.Requests) > 0 || tainted(r.node.Node) || record.Status.Machine.NodeUID != r.node.UID || record.Status.Machine.NeverReady {
			continue
		}
		if plan := openPlan(record); plan != nil && (plan.PersonAsked || plan.Recurrence != "") && m.at.Sub(plan.CreatedAt.Time) > 30*time.Minute {
			continue // It may have waited for a person for an hour by now.
		}
		if slices.ContainsFunc(record.Status.Faults, func(f api.Fault) bool { return f.Event != nil && f.Event.HyperNode != nil && f.State != api.Ended }) {
			continue // A hypernode counts as one.
		}
		if slices.ContainsFunc(record.Status.Faults, func(f api.Fault) bool {
			return f.Name != notReady && f.State == api.Active && r.node.shows(f.Name) && r.covers(f.Name)
		}) {
			faulty++
		}
	}
	return faulty > fuseOf(policy, max(len(members), counted(policy, of.Pool).Size))
}

// slotOrEarly is whether a first cordon has a slot, or a closed fuse and a cause to come before it.
func (c *Checker) slotOrEarly(a act) *Violation {
	if confirmed(a.plan) {
		return nil
	}
	forAnother := slices.ContainsFunc(a.record.Status.Faults, func(f api.Fault) bool {
		return f.State == api.Active && f.Due && a.couldRead(func(r reading) bool { return r.mayCordonEarly(f.Name) })
	})
	return firstOf(a.unless(a.plan.Procedure.EarlyCordon || forAnother || a.plan.Recurrence != "", Limited, "it has no confirmed slot"), c.fuseClosed(a))
}

// mayCordonEarly goes by any rule for an event, of which a node can have several in different phases.
func (r reading) mayCordonEarly(name string) bool {
	if catalogue[name].family == "node" && r.policy != nil {
		return slices.ContainsFunc(r.policy.Spec.Rules, func(rule api.Rule) bool { return rule.Cordon.Early })
	}
	return r.rule(name) != nil && r.rule(name).Cordon.Early
}
