// Package claims gathers what a vendor asks for about a machine. Every string that it returns is safe to show on one line.
package claims

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/core/incidents"
	"github.com/nodemend/nodemend/shared/core/marks"
	"github.com/nodemend/nodemend/shared/events"
	"github.com/nodemend/nodemend/shared/text"
)

// maxListed bounds the GPUs, and the ports, that a node can put in its claim.
const maxListed = 64

func word[S ~string](s S) string { return text.Clean(string(s), 200) }

// Of takes the node's record, and the Node unless it is gone.
func Of(record *api.RepairPlan, node *corev1.Node, catalogue faults.Catalogue, now time.Time) events.Claim {
	own := record.Status.Incidents
	if node != nil {
		own = incidents.Own(node, own)
	} else if len(own) > 0 {
		last := own[len(own)-1].Machine
		own = slices.DeleteFunc(slices.Clone(own), func(incident api.Incident) bool { return incident.Machine != last })
	}
	return claimFor(own, record, node, catalogue, now)
}

// OfGPU has only the incidents of the GPU with that serial or UUID, which may since have been taken out.
func OfGPU(id string, record *api.RepairPlan, node *corev1.Node, catalogue faults.Catalogue, now time.Time) events.Claim {
	own := slices.DeleteFunc(slices.Clone(record.Status.Incidents), func(incident api.Incident) bool {
		gpu := incident.GPU()
		return gpu == nil || gpu.Serial != id && gpu.UUID != id
	})
	return claimFor(own, record, node, catalogue, now)
}

func claimFor(own []api.Incident, record *api.RepairPlan, node *corev1.Node, catalogue faults.Catalogue, now time.Time) events.Claim {
	status := &record.Status
	claim := events.Claim{At: now.UTC().Truncate(time.Second), Node: word(record.Name), Devices: []events.ClaimDevice{}, Incidents: []events.ClaimIncident{}}
	claim.Machine.ProviderID = word(status.Machine.ProviderID)
	if node != nil {
		checkup, _ := marks.Checkup(node)
		claim.Machine, claim.Devices = machineOf(node, checkup.Inventory), devicesOf(checkup.Inventory)
	}
	faultOf := func(s api.Symptom) events.ClaimFault {
		claim.Devices = suspect(claim.Devices, s.Device)
		fault := events.ClaimFault{At: s.Since.UTC(), Name: word(s.Name), Source: word(s.Source), Device: word(s.Device.String()), Evidence: text.Clean(s.Evidence, faults.MaxMessage)}
		if d := catalogue.Find(s.Name); d != nil {
			fault.Summary = d.Summary
		}
		return fault
	}
	for _, incident := range own {
		told := events.ClaimIncident{Began: incident.At.UTC(), Node: word(incident.Node), GPUDriver: word(incident.Driver), Repairs: []events.ClaimRepair{}}
		if incident.EndedAt != nil && !incident.Away {
			told.Ended = incident.EndedAt.UTC()
		}
		for _, symptom := range incident.Faults {
			told.Faults = append(told.Faults, faultOf(symptom))
		}
		for _, attempt := range incident.Repairs {
			told.Repairs = append(told.Repairs, events.ClaimRepair{At: attempt.At.UTC(), Action: word(attempt.Action), Failure: text.Clean(attempt.Failure, faults.MaxMessage)})
		}
		claim.Incidents = append(claim.Incidents, told)
	}
	current := cmp.Or(incidents.Current(status), &api.Incident{})
	for _, f := range status.Faults {
		inIncident := slices.ContainsFunc(current.Faults, func(s api.Symptom) bool { return s.Name == f.Name })
		if f.State == api.Active && !f.Test && f.Source != api.FromRequest && !inIncident {
			claim.OtherFaults = append(claim.OtherFaults, faultOf(api.Symptom{Name: f.Name, Since: f.Since, Source: f.Source, Device: f.Device, Evidence: cmp.Or(f.Message, f.Reason)}))
		}
	}
	return claim
}

func machineOf(node *corev1.Node, inventory api.Inventory) events.ClaimMachine {
	info, system := node.Status.NodeInfo, inventory.System
	return events.ClaimMachine{
		Vendor: word(system.Vendor), Product: word(system.Product), Serial: word(system.Serial), BIOS: word(system.BIOS),
		SystemUUID: word(info.SystemUUID), ProviderID: word(node.Spec.ProviderID), InstanceType: word(node.Labels[corev1.LabelInstanceTypeStable]),
		OS: word(info.OSImage), Kernel: word(info.KernelVersion), GPUDriver: word(cmp.Or(inventory.Driver, node.Labels[discoveredDriver])),
	}
}

// discoveredDriver is the label of NVIDIA's GPU feature discovery.
const discoveredDriver = "nvidia.com/cuda.driver-version.full"

func devicesOf(inventory api.Inventory) []events.ClaimDevice {
	all := []events.ClaimDevice{}
	for _, gpu := range text.First(inventory.GPUs, maxListed) {
		device := deviceOf(&gpu.Device)
		device.Model, device.Firmware = word(gpu.Model), word(gpu.VBIOS)
		all = append(all, device)
	}
	for _, port := range text.First(inventory.Ports, maxListed) {
		if adapter := (events.ClaimDevice{Kind: "nic", Model: word(port.Name), Address: word(port.Address), Firmware: word(port.Firmware)}); !slices.Contains(all, adapter) {
			all = append(all, adapter)
		}
	}
	return all
}

func deviceOf(d *api.Device) events.ClaimDevice {
	return events.ClaimDevice{Kind: word(d.Kind), Address: word(d.Address), UUID: word(d.UUID), Serial: word(d.Serial)}
}

func suspect(all []events.ClaimDevice, device *api.Device) []events.ClaimDevice {
	if device == nil {
		return all
	}
	i := slices.IndexFunc(all, func(d events.ClaimDevice) bool {
		swapped := d.Serial != "" && device.Serial != "" && d.Serial != device.Serial
		return !swapped && device.Is(&api.Device{Kind: d.Kind, Address: d.Address, UUID: d.UUID, Serial: d.Serial})
	})
	if i < 0 {
		all, i = append(all, deviceOf(device)), len(all)
	}
	all[i].Suspect = true
	return all
}
