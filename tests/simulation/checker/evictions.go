package checker

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/shared/api"
)

// Requested notes a request to the API server that was served.
func (c *Checker) Requested(pass *Pass, verb, resource, name string) {
	if judge := c.written; judge != nil {
		c.written = nil
		c.report(judge())
	}
	switch {
	case verb == "get" && resource == "repairplans":
		c.looked[name] = c.Now()
	case verb == "list" && resource == "pods":
		c.seeAsks()
	case verb == "delete" && resource == "jobs" && strings.HasPrefix(name, "nodemend-check-"):
	case verb == "delete" && resource != "repairplans":
		c.report(broken(Gentle, "%s deleted %s %s", pass.Name, resource, name))
	}
}

// Evicted notes an eviction that the API server has granted.
func (c *Checker) Evicted(pass *Pass, pod *corev1.Pod) {
	c.report(c.underSomePlan(pass, pod.Spec.NodeName, "evicted "+pod.Name+" from", pass.began, func(a act) *Violation {
		v := firstOf(
			c.justified(a),
			a.unless(confirmed(a.plan), Limited, "it has no confirmed slot"),
			a.unless(a.plan.TakenOut || confirmed(a.plan) && a.plan.Slot.ForDrain, KeepsCapacity, "its slot was not for a drain"),
			c.approved(a, api.StepDrain),
			a.unless(!stays(pod), Gentle, "a drain leaves such a pod"),
			a.unless(a.couldRead(cordoned), InOrder, "the node isn't cordoned"),
			a.unless(!scoped(a.plan) || c.onGPU(a, pod), Scoped, "it doesn't use the GPU"),
			c.spared(a, pod),
		)
		if v == nil {
			c.facts(a.plan.ID).evicted[ownerOf(pod)] = true
		}
		return v
	}))
}

// Refused notes an eviction that a disruption budget has turned away.
func (c *Checker) Refused(pod *corev1.Pod) { c.refused[pod.UID] = true }

func cordoned(r reading) bool { return r.node.Spec.Unschedulable }

func stays(pod *corev1.Pod) bool {
	return pod.Labels["alibabacloud.com/evict-pod"] == "skip" || len(pod.OwnerReferences) > 0 && pod.OwnerReferences[0].Kind == "DaemonSet"
}

func ownerOf(pod *corev1.Pod) string {
	if len(pod.OwnerReferences) > 0 {
		return pod.OwnerReferences[0].Name
	}
	return pod.Name
}

// SeePods notes which pods each node has as a pass begins that may admit or repair.
func (c *Checker) SeePods(pass *Pass) {
	pass.pods = map[string][]*corev1.Pod{}
	for name := range c.latest().nodes {
		pass.pods[name] = c.Pods(name)
	}
}

func running(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed
}

// inTheWay lists the pods that ran all through the pass, and that a drain would evict.
func (c *Checker) inTheWay(a act) []*corev1.Pod {
	facts := c.facts(a.plan.ID)
	return slices.DeleteFunc(c.Pods(a.name), func(pod *corev1.Pod) bool {
		cameBack := facts.evicted[ownerOf(pod)] && pod.CreationTimestamp.After(facts.drainFrom)
		return stays(pod) || cameBack || !running(pod) || scoped(a.plan) && !c.onGPU(a, pod) || c.deadAlready(a) ||
			!slices.ContainsFunc(a.pass.pods[a.name], func(seen *corev1.Pod) bool { return seen.UID == pod.UID })
	})
}

// drained is whether a repair takes down no pod, unless the rule allows that.
func (c *Checker) drained(a act) *Violation {
	facts, stored, left := c.facts(a.plan.ID), &a.plan.Procedure, c.inTheWay(a)
	if !a.ruled(!stored.Drain.Skip, func(r *api.Rule) bool { return !r.Drain.Skip }) || sparesPods(a.plan) {
		return nil
	}
	// A rule must say Continue, whatever the plan has made of it.
	holds := a.ruled(stored.OnDrainTimeout != api.Continue, func(r *api.Rule) bool { return r.Drain.OnTimeout != api.Continue })
	if i := slices.IndexFunc(a.pass.pods[a.name], func(pod *corev1.Pod) bool { return c.inGrace(a, pod) }); i >= 0 && holds {
		return a.breaks(InOrder, "the grace period of %s still runs", a.pass.pods[a.name][i].Name)
	}
	if len(left) == 0 {
		return nil
	}
	if v := c.unprotected(a); v != nil {
		return v
	}
	pod := left[0].Name
	if holds && c.refused[left[0].UID] {
		return a.breaks(KeepsBudgets, "the eviction of %s was refused", pod)
	} else if holds {
		return a.breaks(InOrder, "%s still runs there", pod)
	}
	early := a.ruled(!c.lasted(facts.drainFrom, stored.DrainTimeout.Duration), func(r *api.Rule) bool {
		return !c.lasted(facts.drainFrom, duration(r.Drain.Timeout, 5*time.Minute))
	})
	return a.unless(!early, OnlyHints, "%s still runs there, and the drain hasn't had its time", pod)
}

// inGrace reports whether a pod that the pass saw terminating is still at it, on a node that lets it finish.
func (c *Checker) inGrace(a act, pod *corev1.Pod) bool {
	return pod.DeletionTimestamp != nil && !stays(pod) && (!scoped(a.plan) || c.onGPU(a, pod)) && !c.lasted(pod.DeletionTimestamp.Time, 0) && !a.couldRead(func(r reading) bool { return !r.node.ready() }) &&
		slices.ContainsFunc(c.Pods(a.name), func(still *corev1.Pod) bool { return still.UID == pod.UID })
}
