package demo

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/provider"
	"github.com/nodemend/nodemend/shared/text"
	"github.com/nodemend/nodemend/sim/machines"
	"github.com/nodemend/nodemend/sim/simcloud"
)

const hyperNode = "hn-1"

var (
	rack     = []string{"rack-1", "rack-2", "rack-3", "rack-4"}
	trainers = []string{"train-1", "train-2", "train-3"}
	// llm is a gang: a pod on each trainer.
	llm = machines.Workload{
		Name: "llm", Replicas: 3, Pool: "train", GPUs: 8, Labels: map[string]string{"jobset.sigs.k8s.io/jobset-name": "llm"},
		Annotations: map[string]string{api.CheckpointAnnotation: "5m", machines.SavesInAnnotation: "100s"},
	}
	// metal has a spare, and its gang's pods keep their names, so that one is replaced only once it is gone.
	metal     = []string{"metal-1", "metal-2", "metal-3"}
	diffusion = machines.Workload{
		Name: "diffusion", Replicas: 2, Pool: "metal", GPUs: 8, Stateful: true, Labels: map[string]string{"jobset.sigs.k8s.io/jobset-name": "diffusion"},
		Annotations: map[string]string{api.CheckpointAnnotation: "10m"},
	}
	// serving has no pod to spare.
	serving = machines.Workload{Name: "serving", Replicas: 2, NodeSelector: map[string]string{"role": "serving"}, GPUs: 8, MinAvailable: 2}
)

func furnish(fleet *machines.Fleet) {
	role := func(role string) map[string]string { return map[string]string{"role": role} }
	withAgent := func(name, pool, role string, localDisks int) machines.Spec {
		return machines.Spec{Name: name, Pool: pool, GPUs: 8, Ports: 4, Agent: true, Labels: map[string]string{"role": role}, LocalDisks: localDisks}
	}
	fleet.Add(withAgent("infer-1", "infer", "inference", 0))
	for _, name := range metal {
		fleet.Add(machines.Spec{Name: name, Kind: provider.Other, Pool: "metal", GPUs: 8, Ports: 4, Agent: true, BMC: true})
	}
	fleet.Add(
		withAgent("gpu-1", "gpu", "batch", 0), withAgent("gpu-2", "gpu", "serving", 0), withAgent("gpu-3", "gpu", "serving", 0),
		withAgent("gpu-4", "gpu", "serving", 0), withAgent("gpu-5", "gpu", "batch", 0), withAgent("gpu-6", "gpu", "batch", 2),
		withAgent("gpu-7", "gpu", "batch", 0),
	)
	for _, name := range trainers {
		fleet.Add(withAgent(name, "train", "training", 0))
	}
	var members []machines.Spec
	for _, name := range rack {
		members = append(members, machines.Spec{Name: name, Pool: "rack", GPUs: 8})
	}
	fleet.AddHyperNode(hyperNode, members...)
	fleet.Deploy(
		serving, llm, diffusion,
		machines.Workload{Name: "chat", Replicas: 8, Pool: "infer", GPUs: 1},
		machines.Workload{Name: "finetune", Replicas: 6, NodeSelector: role("batch"), GPUs: 2, StopsIn: 20 * time.Second},
		machines.Workload{Name: "pretrain", Replicas: 4, Pool: "rack", GPUs: 4, StopsIn: 25 * time.Second},
		machines.Workload{Name: "launcher", Replicas: 1, Node: "rack-1", Grace: time.Minute, StopsIn: 40 * time.Second},
		machines.Workload{Name: "checkpoint", Replicas: 1, Node: "rack-3", Grace: 10 * time.Minute, StopsIn: 3 * time.Minute},
	)
}

// act is one fault, from its start until its nodes are healed.
type act struct {
	title string
	nodes []string
	fault string
	// cause says what happens to the machine.
	cause string
	// meanwhile, if set, plays the part of people and of bad luck.
	meanwhile func(s *stage, node string)
}

var acts = []act{
	{
		title: "One GPU of eight fails, and is reset alone", nodes: []string{"infer-1"}, fault: "NvidiaXID48Error",
		cause: "The driver logs Xid 48 on a node that runs eight pods, one on each GPU. The node's agent reads it.", meanwhile: countUndisturbed,
	},
	{
		title: "A fault takes a reboot", nodes: []string{"gpu-1"}, fault: "PCIeFatalError",
		cause: "The kernel logs a fatal error of the PCIe bus.",
	},
	{
		title: "Bare metal is repaired through its BMC", nodes: []string{"metal-3"}, fault: "PCIeFatalError",
		cause: "The same befalls a machine that is in no cloud.",
	},
	{
		title: "A node dies under a training job", nodes: []string{"metal-1"}, fault: faults.Ready,
		cause: "The machine hangs. Its pod of the JobSet diffusion can't start elsewhere while it may still be running here.", meanwhile: awaitGang,
	},
	{
		title: "A disruption budget holds the drain", nodes: []string{"gpu-2"}, fault: "NvidiaXID119Error",
		cause: "A GPU hangs under a service that has no pod to spare.", meanwhile: scaleUp,
	},
	{
		title: "A command is enough", nodes: []string{"gpu-5"}, fault: "RuntimeOffline",
		cause: "containerd stops answering. RuntimeOffline must last 90 seconds to count.",
	},
	{
		title: "ECS announces maintenance, and nodemend is killed", nodes: []string{"gpu-3"}, fault: "SystemMaintenance.Reboot",
		cause: "ECS will reboot this instance tomorrow, drained or not.", meanwhile: killAtTheCall,
	},
	{
		title: "A repair that erases disks waits for a person", nodes: []string{"gpu-6"}, fault: "SystemMaintenance.Redeploy",
		cause: "ECS must move this instance, which has local disks.", meanwhile: approve,
	},
	{
		title: "An InfiniBand cable works loose", nodes: []string{"gpu-7"}, fault: "RDMAPortDown",
		cause: "A port that has been active loses its link. The agent gives it a minute to come back.", meanwhile: reseat,
	},
	{
		title: "A training job saves its work, and restarts once", nodes: trainers[:2], fault: "NvidiaXID95Error",
		cause: "GPUs fail on two of the three nodes of the JobSet llm, whose pods have nodemend.io/checkpoint: 5m.", meanwhile: followGang,
	},
	{
		title: "A hypernode is repaired whole", nodes: rack, fault: faults.HyperNodePrefix + faults.LingjunReboot,
		cause: "Lingjun asks to reboot the hypernode " + hyperNode + ". A pod on rack-3 needs three minutes to save its work.",
	},
}

func runs(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodRunning && pod.DeletionTimestamp == nil
}

func countUndisturbed(s *stage, node string) {
	before := s.Pods(node)
	s.RunUntil(func() bool { return s.Healed(node) }, patience)
	kept := slices.DeleteFunc(s.Pods(node), func(pod *corev1.Pod) bool {
		return !slices.ContainsFunc(before, func(old *corev1.Pod) bool { return old.UID == pod.UID })
	})
	s.narrate(node, fmt.Sprintf("%d of the %d pods never stopped.", len(kept), len(before)))
}

func awaitGang(s *stage, node string) {
	if !s.RunUntil(func() bool { return !s.Fleet.Powered(node) }, patience) {
		return
	}
	off := s.Now()
	if s.RunUntil(func() bool {
		return slices.ContainsFunc(s.Pods(metal[1]), runs) && slices.ContainsFunc(s.Pods(metal[2]), runs)
	}, patience) {
		s.narrate(node, fmt.Sprintf("The job is whole again on %s and %s, %s after the power went off.", metal[1], metal[2], text.Duration(s.Now().Sub(off))))
	}
}

func scaleUp(s *stage, node string) {
	if s.runUntil(node, api.DrainBlocked) {
		s.linger(4 * time.Minute)
		s.narrate(node, "The service's autoscaler adds a replica elsewhere.")
		larger := serving
		larger.Replicas++
		s.Fleet.Deploy(larger)
	}
}

// followGang counts the times that the job goes from all its pods running to fewer.
func followGang(s *stage, node string) {
	s.Fleet.Break(trainers[1], "NvidiaXID95Error")
	count := func(matches func(*corev1.Pod) bool) (n int) {
		for _, trainer := range trainers {
			n += len(slices.DeleteFunc(s.Pods(trainer), func(pod *corev1.Pod) bool { return !strings.HasPrefix(pod.Name, llm.Name) || !matches(pod) }))
		}
		return n
	}
	saved := func(pod *corev1.Pod) bool { return pod.Annotations[api.CheckpointDoneAnnotation] != "" }
	if s.RunUntil(func() bool { return count(saved) == len(trainers) }, patience) {
		s.narrate(node, "All three pods have saved their work, also the one on the sound node.")
	}
	stops, whole := 0, true
	s.RunUntil(func() bool {
		was := whole
		if whole = count(runs) == len(trainers); was && !whole {
			stops++
		}
		return whole && s.Healed(trainers[0]) && s.Healed(trainers[1])
	}, patience)
	s.narrate(node, "The job runs again from its checkpoint, after "+text.Count(stops, "restart")+".")
}

func killAtTheCall(s *stage, node string) {
	s.Cloud.Intercept(func(call simcloud.Call, moment simcloud.Moment) bool {
		if call.Mutating && moment == simcloud.After {
			s.Cloud.Intercept(nil)
			s.narrate(node, "nodemend is killed before it reads the cloud's answer. Its successor must not reboot the node a second time.")
			s.Restart()
		}
		return false
	})
}

func approve(s *stage, node string) {
	if s.runUntil(node, api.ApprovalRequired) {
		s.linger(12 * time.Minute)
		s.narrate(node, "The engineer on call runs `nodemend approve "+node+"`.")
		s.Approve(node, "on-call")
	}
}

func reseat(s *stage, node string) {
	if s.runUntil(node, api.ManualRepairNeeded) {
		s.linger(20 * time.Minute)
		s.narrate(node, "A technician reseats the cable, and tells nobody. The link must stay up for five minutes.")
		s.Fleet.Mend(node)
	}
}
