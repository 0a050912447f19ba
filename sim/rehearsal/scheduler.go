package rehearsal

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/faults"
)

// room is what the scheduler of jobs knows of a node.
type room struct {
	// open is true if it takes new pods. shunned is true with a PreferNoSchedule taint, and onProbation with that label.
	open, shunned, onProbation bool
}

func (p *play) roomOf(n *node) room {
	node := p.Node(n.Name)
	tainted := func(effects ...corev1.TaintEffect) bool {
		return slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return slices.Contains(effects, t.Effect) })
	}
	_, labelled := node.Labels[api.ProbationKey]
	// The device plugin withdraws a broken GPU under any policy, and no repair gives a machine back before its outage ends.
	withdrawn := p.has(n, func(f *Fault) bool { return harmful(f) && f.ofOneGPU() }) || p.Now().Before(n.outUntil) && !p.ailing(n)
	return room{
		open:    !withdrawn && !node.Spec.Unschedulable && faults.IsReady(node) && !tainted(corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute),
		shunned: tainted(corev1.TaintEffectPreferNoSchedule), onProbation: labelled,
	}
}

// schedule places the jobs that wait, in the order of the scenario's list.
func (p *play) schedule() {
	if !p.reschedule {
		return
	}
	for _, j := range p.jobs {
		if j.waiting {
			p.place(j)
		}
	}
	p.reschedule = false // Whoever was preempted comes later in the list, and has had a turn.
}

// place starts all of a job's pods, each on a node of its own, or none. Like kube-scheduler it takes
// the nodes with no PreferNoSchedule taint first, then the emptiest, and in a tie any.
func (p *play) place(j *job) {
	usable := func(n *node) bool { return n.open && (j.Probation != refuses || !n.onProbation) }
	var fitting, taken []*node
	// The lots go by the cause of the start and not by its time, so that two policies differ by chance as little as they can.
	lots := rand.New(rand.NewPCG(j.seed, uint64(j.cue.Unix())))
	for _, n := range p.pools[j.Pool] {
		if n.lot = lots.Uint64(); usable(n) && n.free(nil) >= j.GPUs {
			fitting = append(fitting, n)
		} else if usable(n) && len(n.tenants) > 0 && n.free(j.outranks) >= j.GPUs {
			taken = append(taken, n)
		}
	}
	if len(fitting)+len(taken) < j.Pods {
		return
	}
	if len(fitting) < j.Pods {
		p.preempt(j, taken)
		p.place(j)
		return
	}
	shunned := func(n *node) int {
		if n.shunned && j.Probation != ignores {
			return 1
		}
		return 0
	}
	slices.SortFunc(fitting, func(a, b *node) int {
		return cmp.Or(shunned(a)-shunned(b), b.free(nil)-a.free(nil), cmp.Compare(a.lot, b.lot))
	})
	p.outcome.WaitedForRoom += j.hours(p.Now().Sub(j.since))
	j.waiting, j.since, j.nodes = false, p.Now(), fitting[:j.Pods]
	for _, n := range j.nodes {
		n.tenants = append(n.tenants, &tenant{job: j})
		p.showPods(n)
	}
}

func (j *job) outranks(other *job) bool { return j.rank < other.rank && !other.stalled() }

// free counts the GPUs that no job has, or none that would stay.
func (n *node) free(leaves func(*job) bool) int {
	free := n.GPUs
	for _, t := range n.tenants {
		if leaves == nil || !leaves(t.job) {
			free -= t.GPUs
		}
	}
	return free
}

// preempt stops the job that comes last in the scenario's list, of those on these nodes.
func (p *play) preempt(j *job, nodes []*node) {
	var victim *job
	for _, n := range nodes {
		for _, t := range n.tenants {
			if j.outranks(t.job) && (victim == nil || t.rank > victim.rank) {
				victim = t.job
			}
		}
	}
	p.loseWork(victim, nil, false, victim.Checkpoint > 0)
	p.requeue(victim)
}

// awaitEnd has the next job of its kind follow at a time that no policy has a say in.
func (p *play) awaitEnd(j *job, share float64) {
	if j.Runs == 0 {
		return
	}
	p.at(p.Now().Add(time.Duration(share*float64(j.Runs))).Truncate(time.Minute).Add(time.Minute), func() {
		if !j.waiting && !j.stalled() {
			p.requeue(j)
		}
		p.awaitEnd(j, 0.5+j.ending.Float64())
	})
}
