package checker

import (
	"fmt"
	"slices"
	"time"

	"github.com/nodemend/nodemend/shared/api"
)

// farOff is longer than the queue of any drawn pool can need.
const farOff = 12 * time.Hour

// admission is a slot that a pool gave out.
type admission struct {
	node, pool, repair string
	at                 time.Time
}

// windowOpen reports whether any of a policy's windows, none of which spans midnight, was open at some time in between.
func windowOpen(policy *api.RepairPolicy, from, to time.Time) bool {
	return slices.ContainsFunc(policy.Spec.Windows, func(window api.Window) bool {
		zone, err := time.LoadLocation(window.TimeZone)
		return err == nil && from.In(zone).Format("15:04") < string(window.End) && to.In(zone).Format("15:04") >= string(window.Start)
	})
}

// timely is whether a slot is taken in a window, or for one of the causes that need none.
func (c *Checker) timely(a act) *Violation {
	var date time.Time
	for _, f := range a.record.Status.Faults {
		switch {
		case f.Name == requested && f.State != api.Ended:
			return nil
		case f.Event != nil && f.Event.ID == a.plan.EventID && f.Event.Phase == "Scheduled" && f.Event.NotBefore != nil:
			date = f.Event.NotBefore.Time
		}
	}
	if c.followsSibling(a) || a.plan.WorkedOn || c.anotherFaultPresses(a) {
		return nil
	}
	urgent := !a.ruled(!a.plan.Procedure.Urgent, func(r *api.Rule) bool { return !r.Urgent })
	free := urgent || a.couldRead(func(r reading) bool { return r.policy != nil && len(r.policy.Spec.Windows) == 0 })
	switch {
	case !urgent && a.couldRead(func(r reading) bool {
		return r.policy != nil && windowOpen(r.policy, a.pass.at.Add(-c.Skew), c.Now().Add(c.Skew))
	}):
		return nil
	case date.IsZero():
		return a.unless(free, Timely, "no window is open")
	case free && a.plan.Procedure.Scheduled == api.ScheduledRule{}:
		return nil
	}
	idle := len(c.inTheWay(a)) == 0 || a.plan.Procedure.Drain.Skip
	return a.unless(idle || date.Sub(c.Now()) < farOff, Timely, "it is busy, and the cloud's date is far off")
}

// anotherFaultPresses reports whether the node has a second fault that may have no cause to wait.
func (c *Checker) anotherFaultPresses(a act) bool {
	mayGo := a.couldRead(func(r reading) bool {
		return r.policy != nil && (len(r.policy.Spec.Windows) == 0 || windowOpen(r.policy, a.pass.at.Add(-c.Skew), c.Now().Add(c.Skew)) ||
			slices.ContainsFunc(r.policy.Spec.Rules, func(rule api.Rule) bool { return rule.Urgent }))
	})
	return slices.ContainsFunc(a.record.Status.Faults, func(f api.Fault) bool {
		return f.State == api.Active && f.Due && (f.Name != a.plan.Fault || f.EventID() != a.plan.EventID) && (mayGo || f.Event != nil)
	})
}

// followsSibling reports whether another node of the plan's hypernode had its slot, so that this one must take its own.
func (c *Checker) followsSibling(a act) bool {
	return slices.ContainsFunc(seatsOf(a.record), func(name string) bool {
		return name != a.name && slices.ContainsFunc(c.openPlans(name, a.pass.began), func(r *api.RepairPlan) bool { return confirmed(r.Status.Plan) })
	})
}

// loosest is the largest budget that a pass could have read, or zero if it could have read none.
func loosest(readings []reading, of func(api.Budgets) int) (budget int) {
	for _, r := range readings {
		if r.policy == nil {
			continue
		}
		if of(r.policy.Spec.Budgets) == 0 {
			return 0
		}
		budget = max(budget, of(r.policy.Spec.Budgets))
	}
	return budget
}

// admit counts a slot against its pool's hour.
func (c *Checker) admit(a act) *Violation {
	this := admission{a.name, a.record.Status.SlotPool, fmt.Sprint(a.plan.ID, a.plan.RequeueAt), a.pass.at}
	if group := a.plan.HyperNode; group != nil {
		if c.followsSibling(a) {
			return nil
		}
		this.repair = group.ID + " " + a.plan.EventID
	}
	c.admissions = append(c.admissions, this)
	repairs := map[string]bool{}
	for _, other := range c.admissions {
		if other.pool == this.pool && !c.lasted(other.at, time.Hour) {
			repairs[other.repair] = true
		}
	}
	budget := loosest(a.readings, func(b api.Budgets) int { return b.RepairsPerHour })
	return a.unless(budget == 0 || len(repairs) <= budget, Budgeted, "that makes %d repairs in an hour that allows %d", len(repairs), budget)
}

// withinRebootBudget counts all of a machine's reboots, since no run lasts a day.
func (c *Checker) withinRebootBudget(a act, op operation, machine string) *Violation {
	had := 0
	for _, earlier := range c.cloud.operations[machine] {
		if earlier.reboots() && !c.facts(earlier.plan.ID).forgotten {
			had++
		}
	}
	budget := loosest(c.readings(a.name, c.facts(a.plan.ID).opened), func(b api.Budgets) int { return b.RebootsPerDay })
	return a.unless(!op.Performed || !op.reboots() || budget == 0 || had < budget, Budgeted, "it has had %d reboots in a day that allows %d", had, budget)
}
