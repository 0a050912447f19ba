package rehearsal

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/core/pods"
	"github.com/nodemend/nodemend/sim/memcluster"
)

// state is what a node's time is booked as.
type state int

const (
	atWork state = iota
	inOutage
	inPlan
	cordonedByHand
	faultyInService
)

// avoidable lists the lines of a Cost that a policy has a say in.
var avoidable = []struct {
	title string
	of    func(Cost) float64
}{
	{"Out of service in a plan", func(c Cost) float64 { return c.OutOfService }},
	{"Cordoned outside a plan", func(c Cost) float64 { return c.CordonedByHand }},
	{"Faulty but in service", func(c Cost) float64 { return c.FaultyInService }},
	{"Jobs stalled by a faulty node", func(c Cost) float64 { return c.JobsStalled }},
	{"Work lost to faults", func(c Cost) float64 { return c.LostToFaults }},
	{"Work lost to repairs", func(c Cost) float64 { return c.LostToRepairs }},
}

// has reports whether the machine really has a fault of the scenario that passes a check.
func (p *play) has(n *node, counts func(*Fault) bool) bool {
	return slices.ContainsFunc(p.Fleet.Faults(n.Name), func(name string) bool { return n.struck[name] != nil && counts(n.struck[name]) })
}

func harmful(f *Fault) bool { return !f.Harmless }

// crippled reports whether the machine can do no work: it is down, or has a harmful fault.
func (p *play) crippled(n *node) bool {
	return p.has(n, harmful) || n.struck[faults.Ready] == nil && p.Fleet.Has(n.Name, faults.Ready)
}

func (p *play) stateOf(n *node) state {
	status, cordoned := p.Status(n.Name), p.Node(n.Name).Spec.Unschedulable
	switch plan := status.OpenPlan(); {
	case n.cordoned:
		return atWork
	case p.Now().Before(n.outUntil):
		return inOutage
	case plan != nil && plan.Milestones.Cordoned != nil:
		return inPlan
	case cordoned:
		return cordonedByHand
	case p.crippled(n):
		return faultyInService
	}
	return atWork
}

// book adds avoidable hours that a node has caused. With no node, they were lost to make room.
func (p *play) book(n *node, line *float64, hours float64) {
	cause := "Preemption"
	if n != nil && n.last != nil {
		cause = n.last.title()
	} else if n != nil {
		cause = "Another node's fault"
	}
	if hours > 0 {
		*line += hours
		p.outcome.ByFault[cause] += hours
	}
}

// account books the time since the node was last looked at, and any boot.
func (p *play) account(n *node) {
	cost, passed := &p.outcome.GPUHours, p.Now().Sub(n.since).Hours()
	switch hours := float64(n.GPUs) * passed; n.state {
	case inOutage:
		cost.Outages += hours
	case inPlan:
		p.book(n, &cost.OutOfService, hours)
	case cordonedByHand:
		p.book(n, &cost.CordonedByHand, hours)
	case faultyInService:
		p.book(n, &cost.FaultyInService, hours)
	case atWork:
		if n.onProbation {
			p.outcome.OnProbation += passed
		}
	}
	status := p.Status(n.Name)
	if plan := status.Plan; plan != nil && plan.ID != n.plan {
		n.plan = plan.ID
		p.outcome.Plans++
	}
	if status.Reason != n.reason && status.OpenPlan() != nil && !status.NeedsPerson() && !n.inHand {
		p.rouseAgent(n)
	}
	n.reason = status.Reason
	if bootID := p.Node(n.Name).Status.NodeInfo.BootID; bootID != n.bootID {
		n.bootID = bootID
		p.rouseAgent(n)
		under := p.running(n)
		p.outcome.Counts.Reboots++
		p.outcome.Counts.RebootedUnder += len(under)
		p.interrupt(n, under)
	}
	if !p.has(n, func(f *Fault) bool { return f.name() == faults.Ready }) && !n.struck[faults.Ready].mayReturn() {
		delete(n.struck, faults.Ready) // From now on, Ready means only that the machine is down.
	}
	// A fault that comes back by itself is no strike of the scenario, and stops the pods all the same.
	if !n.spoilt && p.has(n, func(f *Fault) bool { return harmful(f) && f.mayReturn() }) {
		p.book(n, &cost.LostToFaults, p.stop(p.running(n)))
	}
	n.state, n.since, n.spoilt = p.stateOf(n), p.Now(), p.has(n, harmful)
	if room := p.roomOf(n); room != n.room {
		n.room, p.reschedule = room, true
	}
	n.watched = n.watched || p.troubled(n)
	p.showPods(n)
	p.reviewJobs(n)
	n.watched = p.troubled(n)
	p.showPods(n)
}

// troubled reports whether anything may stop a node's pods.
func (p *play) troubled(n *node) bool {
	return n.dueFaults > 0 || n.inHand || new(p.Status(n.Name)).OpenPlan() != nil || len(p.Fleet.Faults(n.Name)) > 0
}

func (f *Fault) mayReturn() bool { return f != nil && f.ReturnsAfter > 0 }

// running lists the pods on a node that a drain would evict.
func (p *play) running(n *node) []*corev1.Pod {
	var all []corev1.Pod
	for _, pod := range p.Pods(n.Name) {
		all = append(all, *pod)
	}
	return evictable(all)
}

func (p *play) countEvictions() {
	var before []*corev1.Pod
	draining := func(r memcluster.Request) *node {
		if r.Resource != "pods/eviction" {
			return nil
		}
		return p.nodes[p.Running().Event.Subject()]
	}
	p.Cluster.Intercept(func(r memcluster.Request) error {
		if n := draining(r); n != nil {
			before = p.running(n)
		}
		return nil
	})
	p.Cluster.InterceptReplies(func(r memcluster.Request, err error) error {
		if n := draining(r); n != nil && err == nil {
			left := p.running(n)
			gone := slices.DeleteFunc(before, func(pod *corev1.Pod) bool {
				return slices.ContainsFunc(left, func(other *corev1.Pod) bool { return other.UID == pod.UID })
			})
			p.outcome.Counts.Evicted += len(gone)
			p.interrupt(n, gone)
		}
		return err
	})
}

// interrupt books pods that a repair stops. On a spoilt node, the fault has had their work already.
func (p *play) interrupt(n *node, stopped []*corev1.Pod) {
	if !n.spoilt {
		p.book(n, &p.outcome.GPUHours.LostToRepairs, p.stop(stopped))
	}
}

// stop returns the GPU-hours that these pods and their gangs lose. None loses more than the time since its last stop.
func (p *play) stop(stopped []*corev1.Pod) (hours float64) {
	for _, pod := range stopped {
		if pod.Namespace == jobsNamespace && len(p.jobs) > 0 {
			continue // reviewJobs books those.
		}
		lost, gpus, gang := p.assume.Restart+p.assume.LostWork, gpusOf(pod), pods.GangOf(pod)
		if pod.Annotations[api.CheckpointDoneAnnotation] != "" {
			lost = p.assume.Restart
		}
		if gang.Name != "" {
			gpus = p.gpusOfGang(gang)
		}
		job := cmp.Or(gang.Name, string(pod.UID))
		hours += float64(gpus) * min(time.Duration(lost), p.Now().Sub(p.stopped[job])).Hours()
		p.stopped[job] = p.Now()
	}
	return hours
}

func (p *play) gpusOfGang(gang pods.Gang) (gpus int64) {
	members, _ := p.Cluster.PodsIn(p.ctx, gang.Namespace, gang.Selector) // It fails only once the rehearsal is called off.
	for i := range members {
		if pods.GangOf(&members[i]) == gang {
			gpus += gpusOf(&members[i])
		}
	}
	return gpus
}

func gpusOf(pod *corev1.Pod) (gpus int64) {
	for _, container := range pod.Spec.Containers {
		limit := container.Resources.Limits[gpuResource]
		gpus += limit.Value()
	}
	return gpus
}
