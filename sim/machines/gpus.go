package machines

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/nodemend/nodemend/agent"
	"github.com/nodemend/nodemend/deploy"
	"github.com/nodemend/nodemend/shared/core/pods"
)

// resetTakes is how long a built-in Job runs.
const resetTakes = 3 * time.Second

// card is a GPU, by the machine and the slot that it came in.
type card struct{ machine, slot int }

func (m *machine) card(index int) card { return cmp.Or(m.swapped[index], card{m.serial, index}) }

func (m *machine) gpuUUID(index int) string {
	return fmt.Sprintf("GPU-%08d-0000-4000-8000-%012d", m.card(index).machine, m.card(index).slot)
}

// SwapGPUs exchanges the GPUs in one slot of two machines, and reboots both. Their faults stay where they were.
func (f *Fleet) SwapGPUs(node, other string, index int) {
	f.change(node, func(a *machine) {
		b := f.find(other)
		a.swapped[index], b.swapped[index] = b.card(index), a.card(index)
	})
	f.Reboot(node)
	f.Reboot(other)
}

// grant gives a pod that starts the first GPUs that are free, as the kubelet would. A claim is for one.
func (m *machine) grant(pod *corev1.Pod, all []*corev1.Pod) {
	wanted := len(pod.Spec.ResourceClaims)
	for _, container := range pod.Spec.Containers {
		limit := container.Resources.Limits[gpuResource]
		wanted += int(limit.Value())
	}
	for i := 0; i < m.GPUs && len(m.granted[pod.UID]) < wanted; i++ {
		if m.holder(i, all) == nil {
			m.granted[pod.UID] = append(m.granted[pod.UID], i)
		}
	}
}

func (m *machine) holder(gpu int, all []*corev1.Pod) *corev1.Pod {
	for _, pod := range all {
		if pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed && slices.Contains(m.granted[pod.UID], gpu) {
			return pod
		}
	}
	return nil
}

// holders is what the kubelet tells the agent.
func (m *machine) holders(all []*corev1.Pod) agent.Holders {
	holders := agent.Holders{}
	for i := range m.GPUs {
		if pod := m.holder(i, all); pod != nil {
			id := m.gpuUUID(i)
			if m.Offer.Driver != "" {
				id = fmt.Sprint(m.Offer.Driver, "/", m.Name, "/gpu-", i)
			}
			holders[pods.Name(pod)] = append(holders[pods.Name(pod)], id)
		}
	}
	return holders
}

// GPUsOf returns the UUIDs of the GPUs that a pod was given.
func (f *Fleet) GPUsOf(pod *corev1.Pod) (uuids []string) {
	defer f.lock()()
	m := f.find(pod.Spec.NodeName)
	for _, index := range m.granted[pod.UID] {
		uuids = append(uuids, m.gpuUUID(index))
	}
	return uuids
}

// GPUUUID is that of a node's GPU.
func (f *Fleet) GPUUUID(node string, index int) string {
	defer f.lock()()
	return f.find(node).gpuUUID(index)
}

// builtIn returns the command of the agent that a pod runs, if it is one of the built-in Jobs, and what that is told.
func builtIn(pod *corev1.Pod) (command string, env map[string]string) {
	if len(pod.Spec.Containers) == 0 || pod.Spec.Containers[0].Image != "nodemend-agent" {
		return "", nil
	}
	env = map[string]string{}
	for _, variable := range pod.Spec.Containers[0].Env {
		env[variable.Name] = variable.Value
	}
	return pod.Spec.Containers[0].Args[0], env
}

// resetGPU fails while a pod has the GPU.
func (m *machine) resetGPU(uuid string, all []*corev1.Pod, now time.Time) (done bool) {
	for i := range m.GPUs {
		if m.gpuUUID(i) == uuid && m.holder(i, all) == nil && !m.ResetFails {
			m.ailments = slices.DeleteFunc(m.ailments, func(a *ailment) bool {
				if a.gpu && a.device == i {
					a.logged = false
				}
				return a.gpu && a.device == i && a.cure <= ByReset && a.relieve(now)
			})
			m.logLine(agent.ResetMark(gpuAddress(i)), now)
			m.guard.lookedAt = time.Time{}
			return true
		}
	}
	return false
}

// BuiltInJobs returns the templates that ship for the actions reset and reboot. A simulated kubelet plays them by their arguments.
func BuiltInJobs() (reset, reboot *batchv1.CronJob) {
	if err := errors.Join(yaml.Unmarshal(deploy.ResetJob, &reset), yaml.Unmarshal(deploy.RebootJob, &reboot)); err != nil {
		panic(err) // They are in the binary, and tested.
	}
	return reset, reboot
}
