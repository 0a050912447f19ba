package rehearsal

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/sim/machines"
	"github.com/nodemend/nodemend/sim/world"
)

// Stage is a cluster to play a scenario on. Playing doesn't change it.
type Stage struct {
	// Source says where it comes from.
	Source string
	// unlabelled is true for a made-up cluster that gives its nodes no labels of its own.
	unlabelled bool
	machines   []machine
	// A made-up cluster has workloads, and a snapshot the rest.
	workloads   []machines.Workload
	jobs        []Jobs
	pods        []*corev1.Pod
	controllers []*appsv1.Deployment
	budgets     []policyv1.PodDisruptionBudget
}

type machine struct {
	machines.Spec
	hyperNode string
	// cordoned is true for a node that was out of service to begin with, which costs no policy anything.
	cordoned bool
}

// MadeUp is the cluster that the scenario describes.
func (s *Scenario) MadeUp() (*Stage, error) {
	if len(s.Pools) == 0 {
		return nil, s.source.Problem("pools is missing; describe a cluster, or play on your own with --live")
	}
	stage := &Stage{Source: "a made-up cluster", jobs: s.Jobs, unlabelled: true}
	for _, pool := range s.Pools {
		stage.unlabelled = stage.unlabelled && len(pool.Labels) == 0
		for i := range pool.Nodes {
			m := machine{Spec: machines.Spec{
				Name: fmt.Sprintf("%s-%d", pool.Name, i+1), Kind: kinds[pool.Kind], Pool: pool.Name, GPUs: pool.GPUs, LocalDisks: pool.LocalDisks,
				Labels: map[string]string{machines.PoolLabel: pool.Name}, Agent: pool.Agent, BMC: pool.BMC, Ports: 1,
			}}
			maps.Copy(m.Labels, pool.Labels)
			if pool.HyperNode > 0 {
				m.hyperNode = fmt.Sprintf("hn-%s-%d", pool.Name, i/pool.HyperNode+1)
			}
			stage.machines = append(stage.machines, m)
		}
	}
	for _, workload := range s.Workloads {
		stage.workloads = append(stage.workloads, workload.deployments()...)
	}
	return stage, nil
}

const gangLabel = "scheduling.x-k8s.io/pod-group"

// deployments has one for each gang.
func (w Workload) deployments() []machines.Workload {
	var all []machines.Workload
	size := cmp.Or(w.Gang, w.Pods)
	for left := w.Pods; left > 0; left -= size {
		one := machines.Workload{Name: w.Name, Pool: w.Pool, Replicas: min(left, size), GPUs: w.GPUs, MinAvailable: min(left, w.MinAvailable)}
		if w.Gang > 0 {
			one.Name = fmt.Sprintf("%s.%d", w.Name, len(all)+1)
			one.Labels = map[string]string{gangLabel: one.Name}
		}
		one.Annotations = checkpointing(w.Checkpoint)
		all = append(all, one)
	}
	return all
}

// addMachines is all that choosing victims needs.
func (s *Stage) addMachines(fleet *machines.Fleet) {
	hyperNodes := map[string][]machines.Spec{}
	for _, m := range s.machines {
		if m.hyperNode == "" {
			fleet.Add(m.Spec)
		} else {
			hyperNodes[m.hyperNode] = append(hyperNodes[m.hyperNode], m.Spec)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(hyperNodes)) {
		fleet.AddHyperNode(id, hyperNodes[id]...)
	}
}

func (s *Stage) set(ctx context.Context, w *world.World, thorough bool) error {
	s.addMachines(w.Fleet)
	for _, m := range s.machines {
		if m.Agent && !thorough {
			w.Fleet.StopAgent(m.Name)
		}
	}
	if slices.ContainsFunc(s.machines, func(m machine) bool { return m.Agent }) {
		reset, _ := machines.BuiltInJobs()
		w.ApplyJobs(reset)
	}
	w.Restart() // It learns of the BMCs as it starts.
	w.Run(0)
	for _, m := range s.machines {
		if m.cordoned {
			w.Cluster.EditNode(m.Name, func(node *corev1.Node) { node.Spec.Unschedulable = true })
		}
	}
	w.Fleet.Deploy(s.workloads...)
	for _, pod := range s.pods {
		w.Cluster.AddPod(pod)
	}
	for _, controller := range s.controllers {
		if err := w.Cluster.ApplyWorkload(ctx, controller, nil); err != nil {
			return err
		}
	}
	for i := range s.budgets {
		w.Cluster.ApplyBudget(&s.budgets[i])
	}
	return nil
}

// Size is what a Stage holds.
type Size struct {
	Nodes   int `json:"nodes"`
	GPUs    int `json:"gpus"`
	Pods    int `json:"pods"`
	Budgets int `json:"budgets"`
}

func (s *Stage) size() Size {
	size := Size{Nodes: len(s.machines), Pods: len(s.pods), Budgets: len(s.budgets)}
	for _, m := range s.machines {
		size.GPUs += m.GPUs
	}
	for _, workload := range s.workloads {
		if size.Pods += int(workload.Replicas); workload.MinAvailable > 0 {
			size.Budgets++
		}
	}
	for _, jobs := range s.jobs {
		size.Pods += jobs.Count * jobs.Pods
	}
	return size
}

// fit returns policies that select a node, if they were written for labels that this made-up cluster says nothing of.
// One policy then gets every pool, and several take the pools in turn.
func (s *Stage) fit(policies []*api.RepairPolicy) (fitted []*api.RepairPolicy, changed bool) {
	var pools []string
	for _, m := range s.machines {
		selects := func(p *api.RepairPolicy) bool {
			selector, err := metav1.LabelSelectorAsSelector(cmp.Or(p.Spec.NodeSelector, &metav1.LabelSelector{}))
			return err != nil || selector.Matches(labels.Merge(m.Labels, labels.Set{corev1.LabelHostname: m.Name}))
		}
		if !s.unlabelled || slices.ContainsFunc(policies, selects) {
			return policies, false
		}
		pools = append(pools, m.Pool)
	}
	for i, pool := range slices.Compact(pools) {
		if i < len(policies) {
			fitted = append(fitted, policies[i].DeepCopy())
			fitted[i].Spec.NodeSelector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: machines.PoolLabel, Operator: metav1.LabelSelectorOpIn}}}
		}
		in := &fitted[i%len(policies)].Spec.NodeSelector.MatchExpressions[0]
		in.Values = append(in.Values, pool)
	}
	return fitted, true
}
