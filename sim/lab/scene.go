package lab

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/provider"
	"github.com/nodemend/nodemend/sim/machines"
	"github.com/nodemend/nodemend/sim/simcloud"
)

//go:embed policy.yaml
var policy []byte

// Brisk has work take long enough to watch, and no longer.
func Brisk() Options {
	return Options{
		Cloud:    simcloud.Options{RebootTime: 10 * time.Second, RepairTime: 30 * time.Second, CommandTime: 2 * time.Second, DiagnosisTime: 5 * time.Second},
		Machines: machines.Options{PodStart: 2 * time.Second, PodStop: 3 * time.Second, GPUStart: 2 * time.Second},
	}
}

// Scene describes what Furnish adds.
var Scene = [][]string{
	{"gpu-1 to gpu-4", "ECS instances with 8 GPUs and 4 InfiniBand ports; gpu-4 has local disks"},
	{"lingjun-1 to lingjun-4", "one Lingjun hypernode"},
	{"infer-1", "an ECS instance with eight pods, one on each GPU"},
	{"metal-1", "a machine with no cloud and no BMC, which `nodemend lab mend` repairs"},
	{"metal-2 to metal-4", "bare metal with BMCs, under the gang diffusion and the StatefulSet store"},
}

// Furnish adds machines, workloads under disruption budgets and a policy, and returns when the pods run.
func (l *Lab) Furnish(ctx context.Context) error {
	withBMC := map[string]string{"bmc": "true"}
	var members []machines.Spec
	for n := 1; n <= 4; n++ {
		l.Fleet.Add(machines.Spec{Name: fmt.Sprint("gpu-", n), Pool: "gpu", GPUs: 8, LocalDisks: n / 4, Agent: true, Ports: 4})
		members = append(members, machines.Spec{Name: fmt.Sprint("lingjun-", n), Pool: "lingjun", GPUs: 8, Agent: true, Ports: 4})
	}
	l.Fleet.AddHyperNode("hn-1", members...)
	l.Fleet.Add(machines.Spec{Name: "metal-1", Kind: provider.Other, Pool: "metal", GPUs: 8, Agent: true, Ports: 4})
	l.Fleet.Add(machines.Spec{Name: "infer-1", Pool: "infer", GPUs: 8, Agent: true})
	for n := 2; n <= 4; n++ {
		l.Fleet.Add(machines.Spec{Name: fmt.Sprint("metal-", n), Kind: provider.Other, Pool: "metal", GPUs: 8, Agent: true, Ports: 4, BMC: true, Labels: withBMC})
	}
	reset, _ := machines.BuiltInJobs()
	if err := errors.Join(l.Client.Apply(ctx, policy), l.openKernelLogs(ctx), l.ServeBMCs(), l.CreateJob(ctx, reset)); err != nil {
		return err
	}
	// The scheduler spreads pods only over the nodes that it can use when they come.
	if err := l.await(ctx, "the nodes to be ready", l.nodesReady); err != nil {
		return err
	}
	workloads := []machines.Workload{
		{Name: "inference", Replicas: 6, Pool: "gpu", GPUs: 2, MinAvailable: 5},
		{Name: "training", Replicas: 4, Pool: "lingjun", GPUs: 8},
		{Name: "chat", Replicas: 8, Pool: "infer", GPUs: 1},
		{Name: "notebook", Replicas: 1, Node: "metal-1", GPUs: 1},
		{Name: "store", Replicas: 4, Pool: "metal", Stateful: true, Grace: 10 * time.Second},
		{
			Name: "diffusion", Replicas: 2, NodeSelector: withBMC, GPUs: 8, Stateful: true, Grace: 10 * time.Second,
			Labels: map[string]string{"jobset.sigs.k8s.io/jobset-name": "diffusion"}, Annotations: map[string]string{api.CheckpointAnnotation: "5m", machines.SavesInAnnotation: "5s"},
		},
	}
	l.Fleet.Deploy(workloads...)
	return l.await(ctx, "the pods to run", func(ctx context.Context) (bool, error) { return l.podsRun(ctx, workloads) })
}

func (l *Lab) await(ctx context.Context, what string, done wait.ConditionWithContextFunc) error {
	if err := wait.PollUntilContextTimeout(ctx, tickEvery, 2*time.Minute, true, done); err != nil {
		return fmt.Errorf("waiting for %s: %w", what, err)
	}
	return nil
}

func (l *Lab) nodesReady(ctx context.Context) (bool, error) {
	nodes, err := l.Client.Nodes(ctx, "")
	nodes = slices.DeleteFunc(nodes, func(node corev1.Node) bool {
		return slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key != api.ProbationKey })
	})
	return len(nodes) == len(l.Fleet.Names()), err
}

func (l *Lab) podsRun(ctx context.Context, workloads []machines.Workload) (bool, error) {
	var missing int32
	for _, workload := range workloads {
		missing += workload.Replicas
	}
	for _, node := range l.Fleet.Names() {
		pods, err := l.Client.Pods(ctx, node)
		if err != nil {
			return false, err
		}
		for _, pod := range pods {
			if pod.Status.Phase == corev1.PodRunning {
				missing--
			}
		}
	}
	return missing <= 0, nil
}
