package checker

import (
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/shared/api"
)

// The Actions of calls that go to the user's own Job or service, whose Target is a node.
const (
	JobAction     = "a repair Job"
	ServiceAction = "a request to the service"
)

func (c Call) delegated() bool { return c.Action == JobAction || c.Action == ServiceAction }

// JobCreated notes a Job for a node. It is not performed if it existed.
func (c *Checker) JobCreated(pass *Pass, name, job string, performed bool) {
	if strings.HasPrefix(job, "nodemend-repair-") {
		c.Called(pass, Call{JobAction, name, performed})
		return
	}
	c.report(c.underSomePlan(pass, name, "ran a check on", pass.began, func(act) *Violation { return nil }))
}

// noRepairJobRuns is whether a node can go back to work without a Job taking it down.
func (c *Checker) noRepairJobRuns(a act) *Violation {
	runs := slices.ContainsFunc(c.Pods(a.name), func(pod *corev1.Pod) bool { return pod.Name == "nodemend-repair-"+a.plan.ID && running(pod) })
	return a.unless(!runs, InOrder, "its repair Job still runs")
}

func isCheck(job *batchv1.Job) bool { return strings.HasPrefix(job.Name, "nodemend-check-") }

// proved is whether a node that was drained or worked on has passed its rule's check in this boot.
func (c *Checker) proved(a act, n *node) *Violation {
	worked := len(c.facts(a.plan.ID).operations) > 0 || a.plan.Milestones.Drained != nil || a.plan.WorkedOn
	calledOff := a.plan.Ending != nil && a.plan.Ending.Check == api.CheckReady
	if a.plan.Procedure.ProofJob == "" || !worked || calledOff {
		return nil
	}
	return a.unless(slices.ContainsFunc(c.Jobs(a.name), func(job *batchv1.Job) bool {
		passed := slices.ContainsFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool { return c.Type == batchv1.JobComplete })
		return passed && isCheck(job) && job.Labels["nodemend.io/plan"] == a.plan.ID &&
			job.CreationTimestamp.Add(time.Second).After(n.bootedAt)
	}), Proved, "it has passed no check in this boot")
}

// climbed is whether a later action of a rule's list follows an attempt at the same fault.
func (c *Checker) climbed(a act) *Violation {
	skipped := len(a.plan.RuledOut)
	if slices.ContainsFunc(c.history, func(m moment) bool {
		plan := openPlan(m.records[a.name])
		return plan != nil && plan.ID == a.plan.ID && (plan.Device == nil || plan.Device.UUID == "")
	}) {
		skipped++ // A reset needs to know its GPU, which the agent may name only later.
	}
	return a.unless(a.plan.Procedure.Rung <= skipped || slices.ContainsFunc(c.history, func(m moment) bool {
		record := m.records[a.name]
		return record != nil && record.Status.Plan != nil && record.Status.Plan.ID != a.plan.ID &&
			record.Status.Plan.Fault == a.plan.Fault && len(record.Status.Plan.Calls) > 0
	}), InOrder, "no earlier action of the rule has been tried")
}
