package agent

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/devices"
	"github.com/nodemend/nodemend/shared/text"
)

const (
	pciDir  = "sys/bus/pci/devices"
	rdmaDir = "sys/class/infiniband"
	dmiDir  = "sys/class/dmi/id"

	kindSwitch = "nvswitch"
	kindNIC    = "nic"
	maxPorts   = 64
)

// Sysfs reads a machine's /sys. It opens single files, where a general library would read every counter
// of every port, which on a restricted port floods the kernel's log.
type Sysfs struct {
	Root fs.FS
	// kinds spares two reads of each of a server's hundreds of PCI devices.
	kinds map[string]string
	// restricted holds the ports whose counter has once been refused.
	restricted map[string]bool
	// system and firmware, by adapter, are read once, since it takes a boot to change them.
	system   *api.System
	firmware map[string]string
}

// Hardware is one reading of sysfs.
type Hardware struct {
	system api.System
	// bus is nil if it can't be read.
	bus map[string]busDevice
	// busFailed is true if the machine has a bus all the same.
	busFailed bool
	ports     []portState
	// noPorts says why there is no list of ports, or is empty.
	noPorts string
}

type busDevice struct{ kind, driver string }

type portState struct {
	api.Port
	// state and physical are empty if they can't be read, or say nothing of the hardware.
	state, physical string
	// downs is the adapter's count of lost links, or -1.
	downs int
}

// Read may block for as long as an adapter's firmware does.
func (s *Sysfs) Read() Hardware {
	if s.system == nil {
		said := func(file string) string { return text.Clean(s.value(dmiDir, file), 64) }
		s.system, s.firmware = &api.System{Vendor: said("sys_vendor"), Product: said("product_name"), Serial: said("product_serial"), BIOS: said("bios_version")}, map[string]string{}
	}
	h := Hardware{system: *s.system}
	kinds := map[string]string{}
	entries, err := fs.ReadDir(s.Root, pciDir)
	h.busFailed = err != nil && !errors.Is(err, fs.ErrNotExist)
	for _, entry := range entries {
		address := entry.Name()
		kind, known := s.kinds[address]
		if !known {
			if kind, known = s.kindOf(address); !known {
				h.bus, h.busFailed = nil, true
				break
			}
		}
		if h.bus == nil {
			h.bus = map[string]busDevice{}
		}
		if kinds[address] = kind; kind != "" {
			h.bus[address] = busDevice{kind, s.linked(pciDir, address, "driver")}
		}
	}
	s.kinds = kinds
	adapters, err := fs.ReadDir(s.Root, rdmaDir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		h.noPorts = err.Error()
	}
	for _, adapter := range adapters {
		h.ports = append(h.ports, s.portsOf(adapter.Name())...)
	}
	h.ports = text.First(h.ports, maxPorts)
	return h
}

func (s *Sysfs) kindOf(address string) (kind string, known bool) {
	vendor, class := s.value(pciDir, address, "vendor"), s.value(pciDir, address, "class")
	switch nvidia := vendor == "0x10de"; {
	case nvidia && strings.HasPrefix(class, "0x03") && s.linked(pciDir, address, "physfn") == "":
		return kindGPU, true
	case nvidia && strings.HasPrefix(class, "0x0680"):
		return kindSwitch, true
	case strings.HasPrefix(class, "0x02"):
		return kindNIC, true
	}
	return "", vendor != "" && class != ""
}

// passing are the adapters that come and go on a healthy machine: those made in software, and Alibaba Cloud's elastic ones.
var passing = regexp.MustCompile(`^(rxe|siw|erdma)`)

// virtualIDs are the PCI ids of ConnectX's virtual functions, which inside a virtual machine have no physfn.
var virtualIDs = []string{"0x1004", "0x1014", "0x1016", "0x1018", "0x101a", "0x101c", "0x101e"}

// setDown reports whether an Ethernet port's interface is down on purpose, or in a pod's network namespace.
func (s *Sysfs) setDown(adapter string) bool {
	interfaces, err := fs.ReadDir(s.Root, path.Join(rdmaDir, adapter, "device/net"))
	return err == nil && !slices.ContainsFunc(interfaces, func(entry fs.DirEntry) bool {
		flags, _ := strconv.ParseUint(s.value(rdmaDir, adapter, "device/net", entry.Name(), "flags"), 0, 32)
		return flags&1 != 0 // IFF_UP
	})
}

func (s *Sysfs) portsOf(adapter string) (ports []portState) {
	if _, err := fs.Lstat(s.Root, path.Join(rdmaDir, adapter, "device/physfn")); err == nil || passing.MatchString(adapter) {
		return nil // A virtual function's state is its owner's to set.
	}
	parent := s.linked(rdmaDir, adapter, "device")
	device, _ := devices.Read(api.Device{Address: parent})
	ethernet := s.value(rdmaDir, adapter, "ports/1/link_layer") == "Ethernet"
	if strings.Contains(parent, ".sf.") || ethernet && slices.Contains(virtualIDs, s.value(rdmaDir, adapter, "device/device")) {
		return nil // So is a subfunction's, and a cloud takes its Ethernet functions away while it services a host.
	}
	if _, read := s.firmware[adapter+parent]; !read {
		s.firmware[adapter+parent] = text.Clean(s.value(rdmaDir, adapter, "fw_ver"), 32)
	}
	entries, _ := fs.ReadDir(s.Root, path.Join(rdmaDir, adapter, "ports"))
	for _, entry := range entries {
		dir := path.Join(rdmaDir, adapter, "ports", entry.Name())
		word := func(file string) string {
			_, word, _ := strings.Cut(s.value(dir, file), ": ")
			return word
		}
		port := portState{Port: api.Port{Name: text.Clean(adapter, 64), Firmware: s.firmware[adapter+parent]}, state: word("state"), downs: -1}
		if port.Number, _ = strconv.Atoi(entry.Name()); device != nil {
			port.Address = device.Address
		}
		if !port.active() {
			if port.physical = word("phys_state"); ethernet && s.setDown(adapter) {
				port.state = ""
			}
			ports = append(ports, port)
			continue
		}
		_, _ = fmt.Sscanf(s.value(dir, "rate"), "%d", &port.Rate) // 2.5 is 2.
		if !s.restricted[dir] {
			port.downs = s.count(dir)
		}
		ports = append(ports, port)
	}
	return ports
}

func (s *Sysfs) count(port string) int {
	downs, err := strconv.Atoi(s.value(port, "counters/link_downed"))
	if err == nil {
		return downs
	}
	if s.restricted == nil {
		s.restricted = map[string]bool{}
	}
	s.restricted[port] = true
	return -1
}

// value is empty if the file can't be read.
func (s *Sysfs) value(elements ...string) string {
	file, err := s.Root.Open(path.Join(elements...))
	if err != nil {
		return ""
	}
	defer file.Close()
	var content [128]byte
	n, _ := file.Read(content[:])
	return strings.TrimSpace(string(content[:max(n, 0)]))
}

// linked is the name of what a link points at, or empty.
func (s *Sysfs) linked(elements ...string) string {
	target, err := fs.ReadLink(s.Root, path.Join(elements...))
	return when(err == nil, "%s", path.Base(target))
}

// SeeHardware takes one reading of sysfs.
func (a *Agent) SeeHardware(h Hardware, now time.Time) {
	a.checkup.Inventory.System = cmp.Or(h.system, a.checkup.Inventory.System)
	a.judgeBus(h, now)
	a.judgePorts(h, now)
}
