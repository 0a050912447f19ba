package checker

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/shared/api"
)

// ReplaceAction is the Action of a call that has a machine's owner delete it.
const ReplaceAction = "a deletion of its NodeClaim"

// Vouched notes a person's true word that a machine is off.
func (c *Checker) Vouched(name string) { c.pastOf(name).vouched = true }

// Lied notes that a node's BMC calls it off while it is on. Only a kubelet that speaks can show that up.
func (c *Checker) Lied(name string) { c.pastOf(name).lied = true }

// Ordered notes an order that was sent to the BMC of that node.
func (c *Checker) Ordered(pass *Pass, name string, call Call) {
	past, n := c.pastOf(name), c.latest().nodes[name]
	switch {
	case call.Target != c.Machine(name):
		c.report(broken(Identifies, "%s sent %s for %s to %s, which is another's machine", pass.Name, call.Action, name, call.Target))
	case call.Action != "On":
		if c.Called(pass, call); call.Action == "ForceOff" && call.Performed {
			past.owedPower = call.Target
		}
	case n != nil && n.fenced() && call.Performed:
		c.report(broken(Fences, "%s switched %s on under the taint", pass.Name, name))
	case call.Performed:
		past.owedPower = ""
	}
}

func (n *node) fenced() bool {
	return slices.ContainsFunc(n.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeOutOfService })
}

func (c *Checker) judgeFence(pass *Pass, n *node) *Violation {
	past := c.pastOf(n.Name)
	asked := slices.ContainsFunc(c.history, func(m moment) bool {
		record := m.records[n.Name]
		return record != nil && openPlan(record) != nil && slices.ContainsFunc(record.Status.Plan.Calls, func(call api.Call) bool { return call.Action == api.ActionPowerCycle })
	})
	switch {
	case n.condition(notReady).Status != corev1.ConditionUnknown:
		return broken(Fences, "%s tainted %s, whose kubelet speaks", pass.Name, n.Name)
	case !asked && !past.vouched:
		return broken(Fences, "%s tainted %s, which nobody has switched off", pass.Name, n.Name)
	// Another machine may have taken its name, and its Node is yet to go.
	case c.Powered(n.Name) && !past.lied && c.Machine(n.Name) == n.machine():
		return broken(Fences, "%s tainted %s, whose power is on", pass.Name, n.Name)
	}
	return nil
}

// powerIsBack is whether nothing is left of a power cycle, and no taint on a node that lives.
func (c *Checker) powerIsBack() *Violation {
	for _, name := range sortedNames(c.past) {
		if owed := c.past[name].owedPower; owed == c.Machine(name) && !c.Powered(name) {
			return broken(Fences, "nodemend switched %s off, and has left it so", name)
		}
		if n := c.latest().nodes[name]; n != nil && n.fenced() && n.ready() {
			return broken(Fences, "%s is Ready, and keeps the taint", name)
		}
	}
	return nil
}

// onGPU reports whether a pod has the GPU that the plan is for.
func (c *Checker) onGPU(a act, pod *corev1.Pod) bool {
	return a.plan.Device != nil && slices.Contains(c.GPUsOf(pod), a.plan.Device.UUID)
}

func scoped(plan *api.Plan) bool {
	return plan.Procedure.Action == api.ActionReset && plan.Recurrence == "" && !plan.Procedure.Repair.Skip
}

// sparesPods reports whether the plan is at a command that the manual says stops none.
func sparesPods(plan *api.Plan) bool {
	return plan.Procedure.StopsNoPod && catalogue[plan.Fault].stopsNoPod && !plan.Escalated
}

// resetInThisBoot excuses a detector that only reads the log, and so never takes a fault back.
func (c *Checker) resetInThisBoot(n *node) bool {
	return slices.ContainsFunc(c.cloud.operations[n.machine()], func(op operation) bool { return scoped(op.plan) && op.boot == n.boot() })
}

// deadAlready reports whether a power cycle finds the machine off, so that no pod runs there.
func (c *Checker) deadAlready(a act) bool {
	return a.plan.Procedure.Action == api.ActionPowerCycle && (!c.Powered(a.name) || c.pastOf(a.name).lied || a.plan.Drain.PowerOff && c.pastOf(a.name).vouched) &&
		a.couldRead(func(r reading) bool { return r.node.condition(notReady).Status == corev1.ConditionUnknown })
}

// tainted leaves out probation, which is only a hint.
func tainted(n *corev1.Node) bool {
	return slices.ContainsFunc(n.Spec.Taints, func(t corev1.Taint) bool { return t.Key != api.ProbationKey })
}
