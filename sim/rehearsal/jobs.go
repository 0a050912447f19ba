package rehearsal

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/sim/machines"
)

// Jobs start and end all year, so they are kept here and not in the cluster. Their pods are made only
// on a node that has a fault or a plan, where nodemend drains them like any others.

// jobsNamespace holds those pods.
const jobsNamespace = "jobs"

// job is one place in the stream of a kind of job.
type job struct {
	*Jobs
	name string
	// rank is its kind's place in the scenario's list.
	rank   int
	seed   uint64
	ending *rand.Rand
	// cue is when the cause of its latest start came.
	cue time.Time
	// It has been waiting for room, or else on these nodes, from since.
	waiting bool
	since   time.Time
	nodes   []*node
	// stalledAt is when the node stalledBy stopped it. It stands until it starts anew.
	stalledAt time.Time
	stalledBy *node
}

// tenant is a job's pod on one node.
type tenant struct {
	*job
	// pod is its name in the cluster, if it is there. hit is true while a fault keeps it from working.
	pod        string
	hit, saved bool
}

func (j *job) stalled() bool { return j.stalledBy != nil }

func (j *job) hours(d time.Duration) float64 { return float64(j.Pods*j.GPUs) * d.Hours() }

func (p *play) startJobs(kinds []Jobs, seed uint64) {
	for rank := range kinds {
		kind := &kinds[rank]
		p.outcome.Jobs = append(p.outcome.Jobs, Interruptions{Name: kind.Name, Pods: kind.Pods})
		for i := range kind.Count {
			dice := rand.New(rand.NewPCG(seed, jobDice+uint64(len(p.jobs))))
			j := &job{
				Jobs: kind, name: fmt.Sprintf("%s.%d", kind.Name, i+1), rank: rank, waiting: true, since: p.Now(),
				seed: dice.Uint64(), ending: dice,
			}
			p.jobs = append(p.jobs, j)
			p.awaitEnd(j, j.ending.Float64())
		}
	}
	p.reschedule = true
	p.schedule()
	for _, j := range p.jobs {
		if !j.waiting {
			j.since = j.since.Add(-day) // It has work to lose from the start.
		}
	}
}

// showPods puts the pods of a node's jobs in the cluster, if it is watched, and otherwise takes them out.
func (p *play) showPods(n *node) {
	for _, t := range n.tenants {
		if !n.watched {
			p.hidePod(t)
		} else if t.pod == "" {
			p.podsMade++
			t.pod = fmt.Sprintf("%s-%d", t.name, p.podsMade)
			p.Cluster.AddPod(t.podOn(n))
		}
	}
}

func (p *play) hidePod(t *tenant) {
	if t.pod != "" {
		p.Cluster.DeletePod(jobsNamespace, t.pod)
		t.pod = ""
	}
}

func (t *tenant) podOn(n *node) *corev1.Pod {
	owner := &metav1.ObjectMeta{Name: t.name, UID: types.UID(t.name)}
	gpus := corev1.ResourceList{gpuResource: *resource.NewQuantity(int64(t.GPUs), resource.DecimalSI)}
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: jobsNamespace, Name: t.pod, Annotations: checkpointing(t.Checkpoint),
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(owner, batchv1.SchemeGroupVersion.WithKind("Job"))},
		},
		Spec: corev1.PodSpec{NodeName: n.Name, Containers: []corev1.Container{{Name: "main", Resources: corev1.ResourceRequirements{Limits: gpus}}}},
	}
	if t.Pods > 1 {
		pod.Labels = map[string]string{gangLabel: t.name}
	}
	return pod
}

func checkpointing(needs Span) map[string]string {
	if needs == 0 {
		return nil
	}
	return map[string]string{api.CheckpointAnnotation: (2 * time.Duration(needs)).String(), machines.SavesInAnnotation: time.Duration(needs).String()}
}

// reviewJobs stops the jobs that a node's fault has hit, and restarts those that are free of it or whose pod has gone.
func (p *play) reviewJobs(n *node) {
	if len(n.tenants) == 0 || !n.watched {
		return
	}
	present := p.Pods(n.Name)
	for _, t := range slices.Clone(n.tenants) {
		i := slices.IndexFunc(present, func(pod *corev1.Pod) bool { return pod.Name == t.pod })
		// A service's pod is replaced as soon as it terminates, and a job's only once it has gone.
		if i < 0 || t.Stateless && present[i].DeletionTimestamp != nil {
			p.loseWork(t.job, n, false, t.saved)
			n.tenants = slices.DeleteFunc(n.tenants, func(other *tenant) bool { return other == t })
			p.stall(t.job, n)
			p.restart(t.job)
			continue
		}
		was := t.hit
		t.hit, t.saved = p.hits(n, present[i]), present[i].Annotations[api.CheckpointDoneAnnotation] != ""
		if t.hit && !was {
			p.loseWork(t.job, n, n.spoilt, t.saved)
			p.stall(t.job, n)
		} else if was && !t.hit {
			p.restart(t.job)
		}
	}
}

// hits reports whether a pod can't work. The fault of one GPU is on a machine's first.
func (p *play) hits(n *node, pod *corev1.Pod) bool {
	if !p.crippled(n) {
		return false
	}
	if p.Fleet.Has(n.Name, faults.Ready) || p.has(n, func(f *Fault) bool { return harmful(f) && !f.ofOneGPU() }) || gpusOf(pod) == int64(n.GPUs) {
		return true
	}
	held := p.Fleet.GPUsOf(pod)
	return len(held) > 0 && held[0] == p.Fleet.GPUUUID(n.Name, 0)
}

func (f *Fault) ofOneGPU() bool {
	d := faults.Builtin().Find(f.Name)
	return d != nil && d.Family == api.FamilyGPU && (d.Resets || d.Action == api.ActionManual)
}

// loseWork books a stop of a job, which has no more to lose than the time since it began.
func (p *play) loseWork(j *job, n *node, byFault, saved bool) {
	if j.stalled() {
		return
	}
	ran, lost := p.Now().Sub(j.since), p.assume.Restart
	if !saved && !j.Stateless {
		lost += p.assume.LostWork
	}
	tally := &p.outcome.Jobs[j.rank]
	line, count := &p.outcome.GPUHours.LostToRepairs, &tally.ByRepairs
	if byFault {
		line, count = &p.outcome.GPUHours.LostToFaults, &tally.ByFaults
	}
	if p.book(n, line, j.hours(min(time.Duration(lost), ran))); ran > time.Duration(p.assume.Restart) {
		*count++
	}
}

func (p *play) stall(j *job, n *node) {
	if !j.stalled() {
		j.stalledAt, j.stalledBy = p.Now(), n
	}
}

// restart waits for a pod on a node that is down, since no controller starts a job anew before all its pods have gone.
func (p *play) restart(j *job) {
	for _, n := range j.nodes {
		if slices.ContainsFunc(n.tenants, func(t *tenant) bool { return t.job == j && t.hit }) && p.Fleet.Has(n.Name, faults.Ready) {
			return
		}
	}
	p.requeue(j)
}

func (p *play) requeue(j *job) {
	if j.cue = p.Now(); j.stalled() {
		j.cue = j.stalledBy.lastAt
	}
	p.bookStall(j)
	for _, n := range j.nodes {
		if i := slices.IndexFunc(n.tenants, func(t *tenant) bool { return t.job == j }); i >= 0 {
			p.hidePod(n.tenants[i])
			n.tenants = slices.Delete(n.tenants, i, i+1)
		}
	}
	j.waiting, j.since, j.nodes, j.stalledBy, p.reschedule = true, p.Now(), nil, nil, true
}

// bookStall leaves out the pod on the faulty node, whose time is that node's.
func (p *play) bookStall(j *job) {
	if j.stalled() {
		p.book(j.stalledBy, &p.outcome.GPUHours.JobsStalled, j.hours(p.Now().Sub(j.stalledAt))*float64(j.Pods-1)/float64(j.Pods))
	}
}

func (n *node) holdsUpAJob() bool {
	return slices.ContainsFunc(n.tenants, func(t *tenant) bool { return t.hit })
}

// timeToSave is the longest that a job at work on the node needs for a checkpoint.
func (n *node) timeToSave() (longest Span) {
	for _, t := range n.tenants {
		if !t.stalled() {
			longest = max(longest, t.Checkpoint)
		}
	}
	return longest
}
