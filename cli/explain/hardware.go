package explain

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/core/marks"
	"github.com/nodemend/nodemend/shared/text"
)

// maxComponents bounds each list of the inventory, which a node writes of itself.
const maxComponents = 72

// Hardware is a machine's GPUs and links, by its agent's checkup and by the devices that its faults name.
type Hardware struct {
	Components []Component `json:"components,omitempty"`
	// Doubts say why some of them are Unchecked, or may be missing.
	Doubts []string `json:"doubts,omitempty"`
}

// Soundness is what is known of a component.
type Soundness string

// A component is Sound only while an agent watches it.
const (
	Sound     Soundness = "Sound"
	Faulty    Soundness = "Faulty"
	Unchecked Soundness = "Unchecked"
)

// Component is a GPU, a link, or another device that has a fault.
type Component struct {
	api.Device
	// Name is such as "GPU 3", in the order of the PCI bus, or "mlx5_0 port 1".
	Name string `json:"name"`
	// Detail is a GPU's model, or a link's best rate.
	Detail string    `json:"detail,omitempty"`
	State  Soundness `json:"state"`
	Faults []string  `json:"faults,omitempty"`
	// Pods use it. The agent says so only while a GPU has a fault or the node is cordoned.
	Pods []string `json:"pods,omitempty"`

	// port tells a link from the others of its adapter, as a finding does.
	port string
}

const (
	kindGPU    = api.KindGPU
	kindSwitch = "nvswitch"
	kindNIC    = "nic"
)

// HardwareOf is empty for a node that has no agent, and no fault that names a device.
func HardwareOf(f Facts, name string) Hardware {
	node := cmp.Or(f.Nodes[name], &corev1.Node{})
	checkup, hasAgent := marks.Checkup(node)
	h := Hardware{Components: inventory(checkup)}
	catalogue := faults.Builtin()
	if owner, _ := f.placeOf(name); owner != nil {
		catalogue = owner.Catalogue
	}
	var unplaced []*faults.Definition
	// The review adds what the Node shows and no healer has recorded.
	for _, fault := range standing(f.review(name).Status()) {
		if d := catalogue.Of(&fault); !h.mark(&fault, checkup.Findings) && d.Action != api.ActionAlert {
			unplaced = append(unplaced, d)
		}
	}
	if len(h.Components) == 0 {
		return h
	}
	if !hasAgent {
		h.Doubts = []string{"No agent reports on this node, so only the devices that a fault names are shown."}
		return h
	}
	h.doubtCheckup(node, checkup, f.Now)
	for _, d := range unplaced {
		if kind := map[api.Family]string{api.FamilyGPU: kindGPU, api.FamilyNetwork: kindNIC}[d.Family]; kind != "" {
			h.doubt(ofKind(kind), d.Name+" doesn't say which device has it.")
		}
	}
	return h
}

func inventory(checkup api.Checkup) (all []Component) {
	byAddress := func(a, b api.GPU) int { return cmp.Compare(a.Address, b.Address) }
	gpus := slices.Clone(text.First(checkup.Inventory.GPUs, maxComponents))
	var switches []Component
	for _, d := range text.First(checkup.Inventory.Bus, maxComponents) {
		switch {
		case d.Kind == kindSwitch:
			switches = append(switches, Component{Device: cleanDevice(d), Name: fmt.Sprint("NVSwitch ", len(switches)), State: Sound})
		case !slices.ContainsFunc(gpus, func(gpu api.GPU) bool { return gpu.Address == d.Address }):
			gpus = append(gpus, api.GPU{Device: d}) // No driver has listed it.
		}
	}
	for i, gpu := range slices.SortedFunc(slices.Values(gpus), byAddress) {
		gpu.Kind = kindGPU
		all = append(all, Component{Device: cleanDevice(gpu.Device), Name: fmt.Sprint("GPU ", i), Detail: word(gpu.Model), State: Sound, Pods: users(checkup.Holders, gpu.UUID)})
	}
	all = append(all, switches...)
	for _, port := range text.First(checkup.Inventory.Ports, maxComponents) {
		link := Component{Device: cleanDevice(api.Device{Kind: kindNIC, Address: port.Address}), Name: word(port.String()), State: Sound, port: port.ID()}
		if port.Rate > 0 {
			link.Detail = fmt.Sprint(port.Rate, " Gb/s")
		}
		all = append(all, link)
	}
	return all
}

func users(holders *api.Holders, uuid string) (pods []string) {
	if holders == nil || uuid == "" {
		return nil
	}
	for _, pod := range slices.Sorted(maps.Keys(holders.Pods)) {
		// A shared GPU's id is its UUID and a number.
		if slices.ContainsFunc(holders.Pods[pod], func(id string) bool { return strings.HasPrefix(id, uuid) }) {
			pods = append(pods, word(pod))
		}
	}
	return text.First(pods, maxComponents)
}

// mark reports false if the fault says nothing of where it is.
func (h *Hardware) mark(fault *api.Fault, findings []api.Finding) bool {
	onPort := func(c Component) bool {
		return c.port != "" && slices.ContainsFunc(findings, func(f api.Finding) bool {
			return f.Name == fault.Name && f.Part == c.port && f.State != api.Over && (fault.Device == nil || fault.Device.Is(&c.Device))
		})
	}
	has := onPort
	if !slices.ContainsFunc(h.Components, onPort) {
		if fault.Device == nil {
			return false
		}
		device := cleanDevice(*fault.Device)
		if has = func(c Component) bool { return device.Is(&c.Device) }; !slices.ContainsFunc(h.Components, has) {
			h.Components = append(h.Components, Component{Device: device, Name: cmp.Or(map[string]string{kindGPU: "GPU"}[device.Kind], device.Kind, "device")})
		}
	}
	for i := range h.Components {
		if c := &h.Components[i]; has(*c) && !slices.Contains(c.Faults, word(fault.Name)) {
			c.State, c.Faults = Faulty, append(c.Faults, word(fault.Name))
		}
	}
	return true
}

func (h *Hardware) doubtCheckup(node *corev1.Node, checkup api.Checkup, now time.Time) {
	every := func(Component) bool { return true }
	switch {
	case !faults.IsReady(node):
		h.doubt(every, "The node isn't Ready, so its agent's word may be old.")
	case faults.AgentSilent(node, now):
		h.doubt(every, "The agent is silent.")
	case checkup.BootID != node.Status.NodeInfo.BootID:
		h.doubt(every, "The agent has yet to report on this boot.")
	}
	for _, read := range [][2]string{{api.SMISource, kindGPU}, {api.BusSource, kindSwitch}, {api.RDMASource, kindNIC}} {
		if why := checkup.Skipped[read[0]]; why != "" {
			h.doubt(ofKind(read[1]), "The agent can't read "+read[0]+": "+why+".")
		}
	}
	h.doubt(func(c Component) bool { return slices.Contains(checkup.Awaited, c.Name) }, "Some links have yet to come up in this boot.")
}

func ofKind(kind string) func(Component) bool {
	return func(c Component) bool { return c.Kind == kind }
}

// doubt takes back the word Sound, and says why if there was any to take back.
func (h *Hardware) doubt(affects func(Component) bool, why string) {
	changed := false
	for i := range h.Components {
		if c := &h.Components[i]; c.State == Sound && affects(*c) {
			c.State, changed = Unchecked, true
		}
	}
	if changed {
		h.Doubts = append(h.Doubts, sentence(why))
	}
}

func cleanDevice(d api.Device) api.Device {
	return api.Device{Kind: word(d.Kind), Address: word(d.Address), UUID: word(d.UUID), Serial: word(d.Serial)}
}
