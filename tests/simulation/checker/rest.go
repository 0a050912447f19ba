package checker

import (
	"slices"
	"time"

	"github.com/nodemend/nodemend/shared/api"
)

// forPeople are the reasons that ask something of a person, or that only a person's own doing or setting explains.
var forPeople = []api.Reason{
	api.ApprovalRequired, api.DrainTimedOut, api.DrainReleased, api.ManualRepairNeeded, api.RepairUnconfirmed, api.FaultRecurred,
	api.RepairPlanFailed, api.PolicyConflict, api.HyperNodeUnfit,
	api.Held, api.Paused, api.PolicyWithdrawn,
	api.DoNotDisrupt, api.RebootBudgetSpent, api.RepairBudgetSpent, api.OutsideWindow, api.AwaitingMoment,
}

// onOthers are the reasons of waits that are at rest once a person has been asked.
var onOthers = []api.Reason{api.InstanceNotRepairable, api.ReadingUnclear, api.NodeLeaving, api.DriverUpgrade, api.SwitchedOff}

// Attended is whether a pass has read every open plan within that time.
func (c *Checker) Attended(within time.Duration) *Violation {
	m := c.latest()
	for _, name := range sortedNames(m.records) {
		if openPlan(m.records[name]) != nil && c.Now().Sub(c.looked[name]) > within {
			return broken(Remembered, "the plan of %s is open, and no pass has looked at it for over %s", name, within)
		}
	}
	return nil
}

// AtRest is whether every node is healthy and in service, or its record says why that is up to a person.
func (c *Checker) AtRest() *Violation {
	if v := c.powerIsBack(); v != nil {
		return v
	}
	m := c.latest()
	for _, name := range sortedNames(m.records) {
		if record := m.records[name]; openPlan(record) != nil && !m.waitsOnPerson(record, 0) {
			return broken(ComesToRest, "%s stays at %s (%s)", name, record.Status.Reason, record.Status.Message)
		} else if status := record.Status; status.SlotPool != "" && (status.Reason == api.ManualRepairNeeded || status.Reason == api.PolicyWithdrawn) {
			return broken(ComesToRest, "%s keeps its slot at %s", name, status.Reason)
		}
	}
	for _, name := range sortedNames(m.nodes) {
		if v := c.restsWithoutPlan(m.read(m.nodes[name]), m.records[name]); v != nil {
			return v
		}
	}
	return nil
}

func (c *Checker) restsWithoutPlan(r reading, record *api.RepairPlan) *Violation {
	n := r.node
	r.record = record
	switch {
	case openPlan(record) != nil:
		return nil
	case n.Spec.Unschedulable && n.Annotations[cordonMark] != "":
		return broken(Remembered, "%s has nodemend's cordon and no open plan", n.Name)
	case !r.enforces() || tainted(n.Node):
		return nil
	}
	for _, fault := range sortedNames(catalogue) {
		there := n.shows(fault) || catalogue[fault].family == "node" && slices.Contains(c.cloud.open[n.machine()], fault)
		echo := slices.Contains(c.cloud.open[n.machine()], "HyperNode."+fault) // The API can't tell a member's own from its hypernode's.
		if c.stands(n, fault) && r.covers(fault) && (record == nil || !record.Status.Machine.NeverReady) {
			return broken(Latches, "%s had %s in this boot, and has had no repair and no plan", n.Name, fault)
		}
		if there && !echo && r.covers(fault) && !leftToPerson(record, fault) {
			return broken(ComesToRest, "%s has %s, and no plan for it", n.Name, fault)
		}
	}
	return nil
}

func leftToPerson(record *api.RepairPlan, fault string) bool {
	return record != nil && (record.Status.Machine.NeverReady || slices.ContainsFunc(record.Status.Faults, func(f api.Fault) bool {
		return f.Name == fault && (f.LeftToPerson || f.Dismissed || f.State == api.Unclear || f.State == api.Stale)
	}))
}

// waitsOnPerson follows a plan that waits for others to those that it waits for, so that a deadlock is no excuse.
func (m *moment) waitsOnPerson(record *api.RepairPlan, depth int) bool {
	plan := openPlan(record)
	if plan == nil || depth > len(m.records) {
		return plan == nil && record != nil && record.Status.Reason == api.NeverReady
	}
	anyOf := func(names []string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return name != record.Name && m.waitsOnPerson(m.records[name], depth+1) })
	}
	switch record.Status.Reason {
	case api.FuseOpen:
		policy := m.policies[plan.Policy]
		return policy != nil && counted(policy, plan.Pool).Faulty > counted(policy, plan.Pool).FuseLimit
	case api.ParallelLimitReached:
		return anyOf(m.filled(plan))
	case api.TooManyOutOfService:
		policy := m.policies[plan.Policy]
		return policy != nil && counted(policy, plan.Pool).CappedAt != nil &&
			anyOf(slices.DeleteFunc(sortedNames(m.records), func(name string) bool { return m.records[name].Status.OutOfServicePool == "" }))
	case api.DrainBlocked, api.Checkpointing:
		return plan.RequeueAt != nil // It goes round the queue until someone sees to the budget that it names.
	case api.HyperNodeWaiting:
		return anyOf(seatsOf(record))
	}
	return slices.Contains(forPeople, record.Status.Reason) || slices.Contains(onOthers, record.Status.Reason) && record.Status.OverdueSince != nil
}

// Clean is whether nothing is left of any plan, as must be once people have seen to everything.
func (c *Checker) Clean() *Violation {
	m := c.latest()
	for _, name := range sortedNames(m.records) {
		if status := m.records[name].Status; openPlan(m.records[name]) != nil {
			return broken(ComesToRest, "people have seen to everything, and %s stays at %s (%s)", name, status.Reason, status.Message)
		}
	}
	for _, name := range sortedNames(m.nodes) {
		n := m.nodes[name]
		for _, key := range []string{cordonMark, "nodemend.io/question", "nodemend.io/gpu-faults", "cluster-autoscaler.kubernetes.io/scale-down-disabled", "karpenter.sh/do-not-disrupt"} {
			if n.Annotations[key] != "" {
				return broken(ComesToRest, "%s keeps the annotation %s after its plan", name, key)
			}
		}
	}
	for _, name := range sortedNames(m.policies) {
		for _, pool := range m.policies[name].Status.Pools {
			if size := len(m.members(name, pool.Name)); pool.Size != size || pool.SlotsInUse > 0 {
				return broken(Limited, "the idle pool %s/%s has %d nodes, and its status says %d, with %d in slots", name, pool.Name, size, pool.Size, pool.SlotsInUse)
			}
		}
	}
	return nil
}

// Changes counts the changes to Nodes, records and policies so far.
func (c *Checker) Changes() int { return len(c.history) }
