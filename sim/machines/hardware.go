package machines

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing/fstest"
	"time"

	"github.com/nodemend/nodemend/agent"
	"github.com/nodemend/nodemend/shared/core/faults"
)

// This is what an agent can read of a machine: its kernel's log, its sysfs and its nvidia-smi.

const (
	fullLanes, fullRate = 16, 400
	// flapEvery is the time between two drops of a link that flaps.
	flapEvery = 10 * time.Second
)

// The faults of a simulated machine that its state shows, not its log.
const (
	gpuLost     = "NvidiaDeviceLost"
	gpuNarrowed = "NvidiaPCIeLinkNarrowed"
	portDown    = "RDMAPortDown"
	portFlaps   = "RDMAPortFlapping"
	portSlowed  = "RDMAPortSlowed"
	portGone    = "RDMAPortVanished"
)

var (
	gpuStates  = []string{gpuLost, gpuNarrowed, "NvidiaRemappingRowsRequireReset", "NvidiaRemappingRowsFailed"}
	portStates = []string{portDown, portFlaps, portSlowed, portGone}
)

func gpuAddress(index int) string  { return fmt.Sprintf("0000:%02x:00.0", 0x18+index) }
func portAddress(index int) string { return fmt.Sprintf("0000:%02x:00.0", 0x98+index) }

// kernelLines returns what the kernel logs when a device gets the fault, or nil.
func kernelLines(fault string, index int) []string {
	xid := func(code int, details string) string {
		return fmt.Sprintf("NVRM: Xid (PCI:%s): %d, pid=4711, name=python3, %s", strings.TrimSuffix(gpuAddress(index), ".0"), code, details)
	}
	var code int
	switch _, err := fmt.Sscanf(fault, "NvidiaXID%dError", &code); {
	case err == nil && slices.Contains(agent.KnownMessages().Xids, code):
		return []string{xid(code, faults.Builtin().Find(fault).Summary), xid(45, fmt.Sprint("Ch 00000001 caused by previous Xid ", code))}
	case fault == "PCIeFatalError":
		return []string{"pcieport 0000:00:02.0: AER: Uncorrectable (Fatal) error message received from " + gpuAddress(index)}
	case fault == "DiskLost":
		return []string{"nvme nvme1: Disabling device after reset failure: -19"}
	}
	return nil
}

// agentSees reports whether the machine's hardware shows the fault to its agent, in place of the simulated detector.
func (m *machine) agentSees(fault string) bool {
	return m.Agent && (kernelLines(fault, 0) != nil || slices.Contains(gpuStates, fault) || slices.Contains(portStates, fault) && m.Ports > 0)
}

// shows returns the ailment by which a device has the fault now, or nil.
func (m *machine) shows(fault string, index int, now time.Time) *ailment {
	if i := slices.IndexFunc(m.ailments, func(a *ailment) bool { return a.name == fault && a.device == index && a.present(now) }); i >= 0 {
		return m.ailments[i]
	}
	return nil
}

func (m *machine) sysfs(now time.Time) fs.FS {
	files := fstest.MapFS{}
	put := func(name, content string) { files[name] = &fstest.MapFile{Data: []byte(content + "\n")} }
	onBus := func(address, vendor, class, driver string) {
		dir := "sys/bus/pci/devices/" + address
		put(dir+"/vendor", vendor)
		put(dir+"/class", class)
		files[dir+"/driver"] = &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte("../../drivers/" + driver)}
	}
	onBus("0000:00:00.0", "0x8086", "0x060000", "none")
	for i := range m.GPUs {
		if m.shows(gpuLost, i, now) == nil {
			onBus(gpuAddress(i), "0x10de", "0x030200", "nvidia")
		}
	}
	for i := range m.Ports {
		if m.shows(portGone, i, now) != nil {
			continue
		}
		onBus(portAddress(i), "0x15b3", "0x020700", "mlx5_core")
		dir, state, physical, rate, downs := fmt.Sprint("sys/class/infiniband/mlx5_", i), "4: ACTIVE", "5: LinkUp", fullRate, 0
		if m.shows(portDown, i, now) != nil {
			state, physical = "1: DOWN", "2: Polling"
		}
		if m.shows(portSlowed, i, now) != nil {
			rate /= 4
		}
		if a := m.shows(portFlaps, i, now); a != nil {
			downs = int(now.Sub(a.began) / flapEvery)
		}
		files[dir+"/device"] = &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte("../../../bus/pci/devices/" + portAddress(i))}
		put(dir+"/ports/1/state", state)
		put(dir+"/ports/1/phys_state", physical)
		put(dir+"/ports/1/rate", fmt.Sprint(rate, " Gb/sec (4X NDR)"))
		put(dir+"/ports/1/counters/link_downed", fmt.Sprint(downs))
	}
	return files
}

// GPUSerial is that of a node's GPU.
func (f *Fleet) GPUSerial(node string, index int) string {
	defer f.lock()()
	return f.find(node).gpuSerial(index)
}

func (m *machine) gpuSerial(index int) string {
	return fmt.Sprintf("165%08d%02d", m.card(index).machine, m.card(index).slot)
}

func (m *machine) nvidiaSMI(now time.Time) []byte {
	out := []byte("<nvidia_smi_log><driver_version>580.0-simulated</driver_version>")
	for i := range m.GPUs {
		if m.shows(gpuLost, i, now) != nil {
			continue
		}
		flag := func(fault string) string {
			return map[bool]string{true: "Yes", false: "No"}[m.shows(fault, i, now) != nil]
		}
		lanes := fullLanes
		if m.shows(gpuNarrowed, i, now) != nil {
			lanes /= 4
		}
		out = fmt.Appendf(out, `<gpu id="0000%s"><product_name>Simulated</product_name><product_architecture>Hopper</product_architecture><vbios_version>96.00.00.00.01</vbios_version><serial>%s</serial><uuid>%s</uuid>`+
			`<mig_mode><current_mig>%s</current_mig></mig_mode>`+
			`<pci><pci_gpu_link_info><link_widths><current_link_width>%dx</current_link_width></link_widths></pci_gpu_link_info></pci>`+
			`<remapped_rows><remapped_row_pending>%s</remapped_row_pending><remapped_row_failure>%s</remapped_row_failure></remapped_rows></gpu>`,
			gpuAddress(i), m.gpuSerial(i), m.gpuUUID(i), map[bool]string{true: "Enabled", false: "Disabled"}[strings.Contains(string(m.Offer.Resource), "mig-")], lanes, flag("NvidiaRemappingRowsRequireReset"), flag("NvidiaRemappingRowsFailed"))
	}
	return append(out, "</nvidia_smi_log>"...)
}
