package rehearsal

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/cli/operator"
	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/events"
)

const (
	// comingUp is the time that a person gives a node to show that it is well.
	comingUp = Span(time.Minute)
	// afterCause is the time that they give nodemend to return nodes once a common cause has ended.
	afterCause = 15 * time.Minute
	// pageAfter is how long a node must be stuck for the call to count as a page.
	pageAfter = 10 * time.Minute
	// retryHold is the time between a person's tries to hold a node whose repair is under way.
	retryHold = Span(5 * time.Minute)
)

// stuck reports whether the node will stay as it is unless a person acts.
func (p *play) stuck(n *node) bool {
	status := p.Status(n.Name)
	switch reason := status.Reason; {
	case n.inHand, n.cordoned:
		return false
	case n.holdsUpAJob():
		return true // Its owner doesn't wait for a healer that is slower than people.
	case status.OpenPlan() == nil:
		return n.state == cordonedByHand || (n.spoilt || p.ailing(n)) && reason != api.BelowThreshold
	case reason == api.FuseOpen:
		return n.spoilt || p.ailing(n)
	default:
		return status.NeedsPerson() || reason == api.DrainReleased || reason == api.InstanceNotRepairable || reason == api.Held
	}
}

// summon calls a person to a node that is stuck, and calls them off if it no longer is.
func (p *play) summon(n *node) {
	switch {
	case n.inHand:
		n.visitAt = time.Time{}
		p.keepHeld(n)
	case !p.stuck(n):
		// A released drain is tried again and again, and its person is still on the way.
		if status := p.Status(n.Name); status.OpenPlan() == nil || status.Step != api.StepDrain && status.Step != api.StepQueue {
			n.visitAt = time.Time{}
		}
	case n.visitAt.IsZero():
		p.comeAt(n, p.Now().Add(max(time.Duration(p.assume.Response), time.Second)))
		n.paged = false
		call := n.visitAt
		p.after(Span(pageAfter), func() {
			if n.visitAt.Equal(call) && p.stuck(n) {
				p.page(n)
			}
		})
	}
}

// page counts a call once, and an open fuse once a day for its pool.
func (p *play) page(n *node) {
	fused := p.Status(n.Name).Reason == api.FuseOpen
	if !n.paged && (!fused || p.Now().Sub(p.fusePaged[n.Pool]) >= day) {
		if p.outcome.Counts.Pages++; fused {
			p.fusePaged[n.Pool] = p.Now()
		}
	}
	n.paged = true
}

func (p *play) comeAt(n *node, when time.Time) {
	n.visitAt = when
	p.at(when, func() {
		if n.visitAt.Equal(when) {
			if n.visitAt = (time.Time{}); p.stuck(n) || p.Status(n.Name).Reason == api.DrainBlocked {
				p.page(n)
				p.visit(n)
			}
		}
	})
}

// visit follows the runbook.
func (p *play) visit(n *node) {
	status := p.Status(n.Name)
	reason, planned := status.Reason, status.OpenPlan() != nil
	switch ends := p.causeEnds(n); {
	case reason == api.ApprovalRequired:
		p.Approve(n.Name, "a person")
		p.narrate(n, "A person approves.")
	case ends.After(p.Now()):
		p.comeAt(n, ends.Add(afterCause))
		return
	case reason == api.DrainTimedOut, reason == api.DrainReleased, reason == api.DrainBlocked, reason == api.DoNotDisrupt:
		p.deletePods(n)
		p.narrate(n, "A person deletes the pods that are in the way.")
	case !planned && !n.spoilt && !p.ailing(n) && !n.holdsUpAJob():
		p.cordon(n, false)
		p.narrate(n, "A person uncordons the node.")
	case n.unexplained:
		p.takeByHand(n, suspect)
	default:
		p.takeByHand(n, "")
	}
	p.outcome.Counts.Visits++
}

// causeEnds is when the last cause outside the node ends. People wait for that, as no repair would help.
func (p *play) causeEnds(n *node) time.Time {
	var until Span
	for _, f := range n.struck {
		until = max(until, f.Until)
	}
	return opening.Add(time.Duration(until))
}

// dismiss is the word of whoever ended a cause. Without it, nodemend believes in a GPU fault until the next boot.
func (p *play) dismiss(n *node, fault string) {
	believed := func(f api.Fault) bool { return f.Name == fault && f.State == api.Active && f.Source != api.FromCloud }
	if slices.ContainsFunc(p.Status(n.Name).Faults, believed) {
		p.request(n, api.Request{Verb: api.VerbDismiss, Fault: fault})
		p.narrate(n, "A person dismisses the fault, which is over.")
		p.outcome.Counts.Visits++
	}
}

// takeByHand begins a person's repair. They first report the fault, if they have a name for one that nodemend hasn't seen.
func (p *play) takeByHand(n *node, fault string) {
	n.inHand = true
	if fault != "" {
		p.narrate(n, "A person reports "+fault+".")
		_ = p.Report(events.Report{Node: n.Name, Type: fault}) // If it is refused, they do without a plan.
		p.Run(0)
	}
	if new(p.Status(n.Name)).OpenPlan() == nil {
		n.cordonedByHand = true
		p.cordon(n, true)
	}
	p.keepHeld(n)
	// The cordon lands first, or the pods' successors would come right back.
	empty := max(n.timeToSave(), Span(time.Second))
	p.after(empty, func() {
		for _, t := range n.tenants {
			t.saved = t.Checkpoint > 0
		}
		p.deletePods(n)
	})
	work, words := empty, "A person takes the node, empties it and reboots it."
	needsParts := p.has(n, func(f *Fault) bool { return !n.outage[f.name()] && f.needsParts() })
	if needsParts {
		work = max(work, p.assume.HardwareRepair)
	}
	if needsParts || p.ailing(n) {
		words = "A person takes the node, empties it and has its hardware repaired."
	}
	p.narrate(n, words)
	p.after(work, func() { p.finishByHand(n) })
}

// keepHeld asks for the node whenever it has a plan that isn't held, which is refused while a repair call is out.
func (p *play) keepHeld(n *node) {
	if status := p.Status(n.Name); status.OpenPlan() == nil || status.Reason == api.Held || n.holding {
		return
	}
	n.holding = true
	p.request(n, api.Request{Verb: api.VerbHold})
	p.after(retryHold, func() { n.holding, p.changed[n.Name] = false, true })
}

// finishByHand times the machine's last boot to end with its outage, if it is in one.
func (p *play) finishByHand(n *node) {
	if boot := n.outUntil.Add(-time.Duration(p.assume.Reboot)); boot.After(p.Now()) {
		p.at(boot, func() { p.finishByHand(n) })
		return
	}
	p.poller.readBMC(n)
	p.endOutage(n)
	p.Fleet.Mend(n.Name)
	p.Fleet.Reboot(n.Name)
	p.after(p.assume.Reboot+comingUp, func() {
		if len(n.outage) > 0 { // It has failed again in their hands.
			p.finishByHand(n)
			return
		}
		if p.Status(n.Name).Reason == api.Held {
			p.request(n, api.Request{Verb: api.VerbRelease})
		}
		if n.cordonedByHand {
			p.cordon(n, false)
		}
		n.inHand, n.cordonedByHand = false, false
		p.narrate(n, "The person gives the node back.")
	})
}

func (p *play) deletePods(n *node) {
	doomed := p.running(n)
	p.outcome.Counts.Deleted += len(doomed)
	p.interrupt(n, doomed)
	for _, pod := range p.Pods(n.Name) {
		// On a dead node, those that were evicted terminate for ever.
		if pod.DeletionTimestamp != nil {
			doomed = append(doomed, pod)
		}
	}
	for _, pod := range doomed {
		p.Cluster.DeletePod(pod.Namespace, pod.Name)
	}
}

func (p *play) cordon(n *node, on bool) {
	p.Cluster.EditNode(n.Name, func(node *corev1.Node) { node.Spec.Unschedulable = on })
}

// request needs no answer: the timeline has it, and a node that is still stuck gets another visit.
func (p *play) request(n *node, request api.Request) {
	person := operator.Operator{Cluster: p.Cluster, By: "a person", Now: p.Now}
	person.Request(p.ctx, []operator.Target{{Name: n.Name, Node: p.Node(n.Name), Record: p.Record(n.Name)}}, request)
}
