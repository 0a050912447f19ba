package agent

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/text"
)

const (
	deviceLost = "NvidiaDeviceLost"
	// awayFor is longer than a reset, a change of MIG or a driver's start keeps a GPU from the list.
	awayFor = 3 * time.Minute

	checkComplaints check = "nvidia-smi's errors"
)

// judgeLost reports whether a GPU is listed but gives no readings.
func (a *Agent) judgeLost(gpu gpuState, now time.Time) bool {
	lost := gpu.says("GPU is lost")
	a.judge(gpu.verdict(deviceLost, when(lost, "nvidia-smi: GPU is lost")), now)
	return lost
}

// judgeListed keeps the inventory, and finds the GPUs that the driver used to list.
func (a *Agent) judgeListed(answer Answer, now time.Time) {
	inventory := &a.checkup.Inventory
	var seen []api.GPU
	for _, gpu := range answer.gpus {
		entry := api.GPU{Device: gpu.device, Model: text.Clean(gpu.Model, 64), VBIOS: text.Clean(stated(gpu.VBIOS), 32), Lanes: gpu.lanes(), NoReset: gpu.noReset(len(answer.gpus))}
		if i := slices.IndexFunc(inventory.GPUs, func(known api.GPU) bool { return known.Address == entry.Address && known.Is(&entry.Device) }); i >= 0 {
			if entry.Lanes = max(entry.Lanes, inventory.GPUs[i].Lanes); entry.UUID == "" {
				entry = inventory.GPUs[i]
			}
		}
		seen = append(seen, entry)
	}
	inventory.Driver = cmp.Or(answer.driver, inventory.Driver)
	missing := take(a, &inventory.GPUs, seen, func(gpu api.GPU) string { return gpu.Address }, checkListed, checkState, checkLanes, checkComplaints)
	for _, gpu := range inventory.GPUs {
		gone := slices.Contains(missing, gpu) && !a.handedOver[gpu.Address]
		evidence := when(gone, "nvidia-smi lists %d of the %s that it has listed before", len(seen), text.Count(len(inventory.GPUs), "GPU"))
		a.judge(verdict{topic: topic{checkListed, deviceLost, gpu.Address}, device: &gpu.Device, evidence: evidence, lasts: awayFor}, now)
	}
}

// judgeComplaints reads what nvidia-smi says in place of a GPU's part of the XML, or of all of it.
func (a *Agent) judgeComplaints(answer Answer, now time.Time) {
	var heard []topic
	for _, line := range answer.complaints {
		fault := deviceLost
		switch {
		case strings.Contains(line, "infoROM"):
			fault = "NvidiaInfoRomCorrupted"
		case strings.Contains(line, "insufficiently powered"):
			fault = "NvidiaPowerCableErr"
		case !strings.Contains(line, "Unknown Error") && !strings.Contains(line, "GPU is lost"):
			continue
		}
		if gpu := deviceIn(strings.Replace(line, "GPU", "GPU ", 1), kindGPU); gpu != nil {
			heard = append(heard, topic{checkComplaints, fault, gpu.Address})
			a.judge(verdict{topic: heard[len(heard)-1], device: gpu, evidence: "nvidia-smi: " + line, lasts: time.Minute}, now)
		}
	}
	silent := func(t topic) bool { return t.check == checkComplaints && !slices.Contains(heard, t) }
	maps.DeleteFunc(a.turned, func(t topic, _ time.Time) bool { return silent(t) })
	a.endAll(func(f *api.Finding) bool {
		listed := slices.ContainsFunc(answer.gpus, func(gpu gpuState) bool { return gpu.device.Address == f.Part })
		return listed && silent(topic{check(f.Check), f.Name, f.Part})
	})
}
