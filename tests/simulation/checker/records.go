package checker

import (
	"slices"

	"github.com/nodemend/nodemend/shared/api"
)

// ObservePlan is part of cluster.Observer.
func (c *Checker) ObservePlan(name string, record *api.RepairPlan) {
	before := c.latest().records[name]
	c.change(func(m *moment) {
		m.records = with(m.records, name, record)
		m.noteDrain(name, openPlan(before), openPlan(record))
	})
	c.noteLatches(name, record)
	if pass := c.Actor(); pass != nil {
		c.written = func() *Violation { return c.judgeRecordWrite(pass, name, before, record) }
	}
}

func (c *Checker) judgeRecordWrite(pass *Pass, name string, before, record *api.RepairPlan) *Violation {
	was, plan := openPlan(before), openPlan(record)
	switch {
	case record == nil && was != nil:
		return broken(Remembered, "%s deleted the record of %s, whose plan is open", pass.Name, name)
	case record == nil:
		return nil
	case plan == nil && record.Status.SlotPool != "":
		return broken(Remembered, "%s left %s in a slot with no open plan", pass.Name, name)
	}
	if v := c.judgeFaults(pass, record); v != nil || plan == nil {
		return v
	}
	a := act{pass, name, "wrote the record of", record, plan, of(c.readings(name, pass.began), record)}
	facts, opens := c.facts(plan.ID), was == nil || was.ID != plan.ID
	if opens {
		facts.opened = pass.began
	}
	if record.Status.Step == api.StepDrain && facts.drainFrom.IsZero() {
		facts.drainFrom = pass.at
	}
	switch {
	case record.Status.Reason == "":
		return a.breaks(Remembered, "it gives no reason")
	case !stageFits(plan):
		return a.breaks(Staged, "its stage is %s", plan.Stage)
	case opens && plan.Fault != "" && !a.couldRead(reading.enforces):
		return a.breaks(Observing, "no policy enforces, and the plan is new")
	case confirmed(plan) && (!confirmed(was) || before.Status.SlotPool != record.Status.SlotPool):
		a.verb = "confirmed"
		return firstOf(c.fits(a), c.withinCap(a), c.fuseClosed(a), c.timely(a), c.unprotected(a), c.admit(a))
	}
	return nil
}

func stageFits(p *api.Plan) bool {
	calling := len(p.Calls) > 0 && p.Calls[len(p.Calls)-1].Outcome == api.CallIntended
	if calling != (p.Stage == api.StageCalling) || (p.Hold != nil) != (p.Stage == api.StageHeld) || (p.Withdrawn != "") != (p.Stage == api.StageWithdrawn) {
		return false
	}
	over := p.Ending != nil || p.Failure != "" || p.Milestones.Repaired != nil
	empties := p.Verify.Empties && p.Milestones.Drained == nil
	switch p.Stage {
	case api.StagePending:
		return (!over || empties) && !confirmed(p)
	case api.StageAdmitted, api.StageDraining, api.StageDrained:
		return (!over || empties && p.Stage != api.StageDrained) && confirmed(p) && p.CommittedTo == ""
	case api.StageCommitted:
		return p.CommittedTo != "" && p.Milestones.Repaired == nil
	case api.StageAwaiting:
		return p.Milestones.Repaired == nil && p.Calls[len(p.Calls)-1].Outcome == api.CallAccepted
	case api.StageAwaitingPerson:
		return !over && p.PersonAsked && p.Slot == nil
	case api.StageVerifying:
		return over && p.Milestones.Verified == nil
	case api.StageFailed:
		return p.Failure != "" && p.Milestones.Verified == nil
	case api.StageReturning:
		return p.Milestones.Verified != nil || p.Ending != nil && p.Ending.Check == api.CheckNone
	default:
		return p.Stage != ""
	}
}

// judgeFaults refuses a fault that only an event on the broker has claimed.
func (c *Checker) judgeFaults(pass *Pass, record *api.RepairPlan) *Violation {
	for _, f := range record.Status.Faults {
		if _, known := catalogue[f.Name]; !known || f.State != api.Active || f.Test {
			continue
		}
		if !c.everHad(record.Name, f.Name) {
			return broken(OnlyHints, "%s recorded %s on %s, which has never had it", pass.Name, f.Name, record.Name)
		}
	}
	return nil
}

func (c *Checker) everHad(name, fault string) bool {
	for _, m := range slices.Backward(c.history) {
		if n := m.nodes[name]; n != nil && (!n.firstBad[fault].IsZero() || !c.cloud.lastOpen(n.machine(), fault).IsZero()) {
			return true
		}
	}
	return false
}

// Forget notes that a person is about to delete a record, and with it what it holds of calls and budgets.
func (c *Checker) Forget(name, machine string) {
	delete(c.cloud.operations, machine)
	if plan := openPlan(c.latest().records[name]); plan != nil {
		c.facts(plan.ID).forgotten = true
	}
	c.admissions = slices.DeleteFunc(c.admissions, func(a admission) bool { return a.node == name })
}
