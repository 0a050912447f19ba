package checker

import (
	"fmt"
	"slices"

	"github.com/nodemend/nodemend/shared/api"
)

// act is something that a pass did to a node, as if for one version of its record.
type act struct {
	pass       *Pass
	name, verb string
	record     *api.RepairPlan
	plan       *api.Plan
	readings   []reading
}

func (a act) breaks(promise Promise, format string, args ...any) *Violation {
	return broken(promise, "%s %s %s under the plan %s, though %s", a.pass.Name, a.verb, a.name, a.plan.ID, fmt.Sprintf(format, args...))
}

func (a act) unless(holds bool, promise Promise, format string, args ...any) *Violation {
	if holds {
		return nil
	}
	return a.breaks(promise, format, args...)
}

func (a act) couldRead(test func(reading) bool) bool { return slices.ContainsFunc(a.readings, test) }

// asked reports whether a person has made the request of this plan, or of whichever the node had.
func (a act) asked(verb api.Verb) bool {
	return slices.ContainsFunc(a.record.Spec.Requests, func(r api.Request) bool {
		return r.Verb == verb && (r.Plan == "" || r.Plan == a.plan.ID)
	})
}

func openPlan(record *api.RepairPlan) *api.Plan {
	if record == nil || record.Status.Plan == nil || record.Status.Plan.EndedAt != nil {
		return nil
	}
	return record.Status.Plan
}

func confirmed(plan *api.Plan) bool { return plan != nil && plan.Slot != nil && plan.Slot.Confirmed }

// openPlans lists the versions of a record since that moment that have an open plan, newest first.
func (c *Checker) openPlans(name string, since int) []*api.RepairPlan {
	var records []*api.RepairPlan
	for _, m := range slices.Backward(c.history[since:]) {
		if record := m.records[name]; openPlan(record) != nil && !slices.Contains(records, record) {
			records = append(records, record)
		}
	}
	return records
}

// underSomePlan allows an act if any version of the record since that moment does.
func (c *Checker) underSomePlan(pass *Pass, name, verb string, since int, judge func(act) *Violation) *Violation {
	var newest *Violation
	readings := c.readings(name, pass.began)
	for _, record := range c.openPlans(name, since) {
		v := judge(act{pass, name, verb, record, record.Status.Plan, of(readings, record)})
		if v == nil {
			return nil
		}
		newest = firstOf(newest, v)
	}
	promise := Justified
	if !slices.ContainsFunc(readings, reading.enforces) {
		promise = Observing
	}
	return firstOf(newest, broken(promise, "%s %s %s, which has no open plan", pass.Name, verb, name))
}

// justified is whether a disruption rests on a request, or on a covered fault of this very machine.
func (c *Checker) justified(a act) *Violation {
	name := a.plan.Fault
	switch {
	case !a.couldRead(reading.enforces):
		return a.breaks(Observing, "no policy enforces")
	case emptiesForCheck(a) && a.couldRead(func(r reading) bool { return r.enforces() && !r.paused() }):
		return nil
	case !a.couldRead(func(r reading) bool { return r.enforces() && r.covers(name) }):
		return a.breaks(Justified, "no rule repairs %s", name)
	case !a.couldRead(func(r reading) bool { return r.enforces() && !r.paused() }):
		return a.breaks(Justified, "the policy is paused")
	case !a.couldRead(func(r reading) bool { return r.node.UID == a.plan.Machine.NodeUID }):
		return a.breaks(Justified, "the plan is for another Node")
	case name == requested:
		return a.unless(slices.ContainsFunc(a.record.Spec.Requests, func(r api.Request) bool {
			return r.Verb == api.VerbRepair || r.Verb == api.VerbRetry
		}), Justified, "nobody asked for a repair")
	case c.failedCheck(a), c.flapped(a):
		return nil
	case name == FanFailed:
		return a.unless(a.couldRead(func(r reading) bool { return !c.cloud.lastOpen(r.node.machine(), name).IsZero() }), Justified, "its fans have never failed")
	case catalogue[name].family == "node":
		return a.unless(c.cloudFaultStands(a), Justified, "the cloud doesn't say that it has %s", name)
	case !a.couldRead(func(r reading) bool { return r.node.has(name) || c.hiddenByOwnReboot(r.node, name) }):
		return a.breaks(Justified, "it doesn't have %s", name)
	}
	return a.unless(a.couldRead(func(r reading) bool {
		rule := r.rule(name)
		return rule != nil && c.lasted(r.node.firstBad[name], duration(rule.For, catalogue[name].lasts))
	}), Justified, "%s hasn't lasted its threshold", name)
}

// cloudFaultStands goes by the last poll, which the record keeps. A call is held to more.
func (c *Checker) cloudFaultStands(a act) bool {
	return a.couldRead(func(r reading) bool { return !c.cloud.lastOpen(r.node.machine(), a.plan.Fault).IsZero() }) &&
		slices.ContainsFunc(a.record.Status.Faults, func(f api.Fault) bool {
			return f.Name == a.plan.Fault && f.State == api.Active && f.Event != nil && f.Event.ID == a.plan.EventID
		})
}

// ruled reports whether the plan's stored rule, or every live rule that the pass could have read, passes the test.
func (a act) ruled(stored bool, live func(*api.Rule) bool) bool {
	return stored || !a.couldRead(func(r reading) bool {
		rule := r.rule(a.plan.Fault)
		return rule == nil || r.policy.Name != a.plan.Policy || !live(rule)
	})
}

func (c *Checker) approved(a act, step api.Step) *Violation {
	stored := &a.plan.Procedure
	var needed bool
	switch step {
	case api.StepCordon:
		needed = a.ruled(stored.Cordon.Approval, func(r *api.Rule) bool { return r.Cordon.Approval })
	case api.StepDrain:
		needed = a.ruled(stored.Drain.Approval, func(r *api.Rule) bool { return r.Drain.Approval })
	case api.StepUncordon:
		needed = a.ruled(stored.Uncordon.Approval, func(r *api.Rule) bool { return r.Uncordon.Approval })
	default:
		erases := (catalogue[a.plan.Fault].erasesDisks || a.plan.Procedure.Action == api.ActionReplace) && a.couldRead(func(r reading) bool { return c.cloud.disks[r.node.machine()] })
		needed = a.ruled(stored.Repair.Approval || erases && !stored.AllowDataLoss, func(r *api.Rule) bool {
			return r.Repair.Approval || erases && !r.Repair.AllowDataLoss
		})
	}
	switch {
	case !needed:
		return nil
	case !c.facts(a.plan.ID).approved[step]:
		return a.breaks(Approved, "nobody approved its step %s", step)
	}
	recorded := slices.ContainsFunc(a.plan.Approvals, func(approval api.Approval) bool { return approval.Step == step })
	return a.unless(recorded, Approved, "the plan doesn't record the approval of its step %s", step)
}
