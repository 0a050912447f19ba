package incidents

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/devices"
	"github.com/nodemend/nodemend/shared/core/marks"
	"github.com/nodemend/nodemend/shared/text"
)

// MachineID is what a machine is known by, whatever its Node is called.
func MachineID(node *corev1.Node) string {
	return text.Clean(cmp.Or(strings.ToLower(node.Status.NodeInfo.SystemUUID), node.Spec.ProviderID, string(node.UID)), 200)
}

// partID is what a device is known by, wherever it is plugged in, or "".
func partID(device *api.Device) string { return cmp.Or(device.UUID, device.Serial) }

// samePart goes by all that both say, since the GPUs of one board can share a serial.
func samePart(a, b *api.Device) bool {
	uuids, serials := a.UUID != "" && b.UUID != "", a.Serial != "" && b.Serial != ""
	return (uuids || serials) && (!uuids || a.UUID == b.UUID) && (!serials || a.Serial == b.Serial)
}

// identified adds what the inventory knows of a device.
func identified(device *api.Device, inventory api.Inventory) *api.Device {
	if i := slices.IndexFunc(inventory.GPUs, func(gpu api.GPU) bool { return gpu.Is(device) }); i >= 0 {
		if listed, _ := devices.Read(inventory.GPUs[i].Device); listed != nil && partID(listed) != "" {
			return listed
		}
	}
	known := device.DeepCopy()
	if known != nil && devices.IsGPU(known.UUID) {
		known.Kind = api.KindGPU
	}
	return known
}

// Own returns the incidents of the node's machine and of the GPUs that are in it now.
// A GPU's incident leaves the machine only once an agent lists that GPU no more.
func Own(node *corev1.Node, all []api.Incident) []api.Incident {
	checkup, _ := marks.Checkup(node)
	listed := checkup.Inventory.GPUs
	complete := len(listed) > 0 && !slices.ContainsFunc(listed, func(gpu api.GPU) bool { return partID(&gpu.Device) == "" })
	return slices.DeleteFunc(slices.Clone(all), func(incident api.Incident) bool {
		gpu := incident.GPU()
		if gpu != nil && slices.ContainsFunc(listed, func(other api.GPU) bool { return samePart(gpu, &other.Device) }) {
			return false
		}
		return gpu != nil && complete || incident.Machine != MachineID(node)
	})
}
