package agent_test

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/nodemend/nodemend/agent"
	"github.com/nodemend/nodemend/shared/api"
)

func (m *machine) down(port int) { m.port(port, "state", "1: DOWN", "phys_state", "2: Polling") }
func (m *machine) up(port int)   { m.port(port, "state", "4: ACTIVE", "phys_state", "5: LinkUp") }

func TestAPortIsDownAfterAMinuteAndWellAfterFive(t *testing.T) {
	m := newMachine(0, 2)
	m.down(0)
	m.pass(30 * time.Second)
	m.has(t)
	m.restart()
	m.pass(time.Minute)
	m.has(t, "RDMAPortDown")
	require.Equal(t, nic0, m.finding("RDMAPortDown").Device.Address)
	m.up(5)
	m.pass(time.Hour)
	m.has(t, "RDMAPortDown")
	m.up(0)
	m.pass(4 * time.Minute)
	m.has(t, "RDMAPortDown")
	m.pass(time.Minute)
	m.has(t)
}

func TestAPortGetsTimeToComeUpAfterABoot(t *testing.T) {
	m := newMachine(0, 2)
	m.down(0)
	m.reboot()
	m.pass(9 * time.Minute)
	m.has(t)
	m.pass(3 * time.Minute)
	m.has(t, "RDMAPortDown")
	m.rebaseline()
	m.pass(time.Hour)
	m.has(t)
}

func TestPortsThatAreNoFault(t *testing.T) {
	for name, change := range map[string]func(*machine){
		"never cabled": func(m *machine) { m.down(5) },
		"a virtual function": func(m *machine) {
			m.up(5)
			m.link("sys/class/infiniband/mlx5_5/device/physfn", "../"+nic0)
			m.pass(time.Minute)
			m.down(5)
		},
		"a subfunction": func(m *machine) {
			m.up(5)
			m.link("sys/class/infiniband/mlx5_5/device", "../../mlx5_core.sf.2")
			m.pass(time.Minute)
			m.remove("mlx5_5")
		},
		"Ethernet that is set down": func(m *machine) {
			m.files["sys/bus/pci/devices/"+nic0+"/net/eth2/flags"] = &fstest.MapFile{Data: []byte("0x1002\n")}
			m.port(0, "link_layer", "Ethernet")
			m.down(0)
		},
		"in a pod's namespace, on a bus that can't be read": func(m *machine) {
			m.remove("mlx5_0")
			m.files["sys/bus/pci/devices/0000:01:00.0/nothing"] = &fstest.MapFile{}
		},
		"in a pod's namespace":      func(m *machine) { m.remove("mlx5_0") },
		"unreadable":                func(m *machine) { m.remove("mlx5_0/ports/1/state") },
		"a counter that is cleared": func(m *machine) { m.port(0, "counters/link_downed", "0") },
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(0, 2)
			change(m)
			m.pass(time.Hour)
			m.has(t)
		})
	}
}

func TestWhatElseAPortCanHave(t *testing.T) {
	for fault, change := range map[string]func(*machine){
		"RDMAPortSlowed":   func(m *machine) { m.port(0, "rate", "2.5 Gb/sec (1X SDR)") },
		"RDMAPortInactive": func(m *machine) { m.port(0, "state", "2: INIT") },
		"RDMAPortVanished": func(m *machine) { m.remove("mlx5_0", nic0) },
		"RDMAPortFlapping": func(m *machine) { m.port(0, "counters/link_downed", "10") },
	} {
		m := newMachine(0, 2)
		change(m)
		m.pass(6 * time.Minute)
		m.has(t, fault)
	}
}

func TestADropCountsOnceAndFlappingEndsWhenTheLinkHolds(t *testing.T) {
	m := newMachine(0, 1)
	for drop := 1; drop <= 3; drop++ {
		m.has(t)
		m.down(0)
		m.pass(0)
		m.up(0)
		m.port(0, "counters/link_downed", fmt.Sprint(7+drop))
		m.pass(time.Minute)
	}
	m.pass(20 * time.Minute)
	m.has(t, "RDMAPortFlapping")
	m.pass(10 * time.Minute)
	m.has(t)
}

// counting counts the reads of counters.
type counting struct {
	fstest.MapFS
	reads *[]string
}

func (c counting) Open(name string) (fs.File, error) {
	if strings.Contains(name, "counters") {
		*c.reads = append(*c.reads, name)
	}
	return c.MapFS.Open(name)
}

func TestARestrictedPortsCounterIsAskedForOnce(t *testing.T) {
	m := newMachine(0, 2)
	m.remove("counters")
	m.down(1)
	var reads []string
	m.sysfs = &agent.Sysfs{Root: counting{m.files, &reads}}
	m.pass(time.Hour)
	require.Equal(t, []string{"sys/class/infiniband/mlx5_0/ports/1/counters/link_downed"}, reads)
}

func FuzzPort(f *testing.F) {
	f.Add("4: ACTIVE", "5: LinkUp", "2.5 Gb/sec (1X SDR)", "9")
	f.Fuzz(func(t *testing.T, state, physical, rate, downs string) {
		m := newMachine(0, 1)
		m.port(0, "state", state, "phys_state", physical, "rate", rate, "counters/link_downed", downs)
		m.pass(time.Minute)
		requireClean(t, m.Checkup())
	})
}

func TestTheInventoryHasWhatAVendorAsksFor(t *testing.T) {
	m := newMachine(0, 1)
	for name, value := range map[string]string{"dmi/id/product_serial": "SN 7", "dmi/id/bios_version": "2.4", "infiniband/mlx5_0/fw_ver": "28.39.1002"} {
		m.files["sys/class/"+name] = &fstest.MapFile{Data: []byte(value + "\n")}
	}
	m.reboot()
	m.pass(time.Minute)
	require.Equal(t, api.System{Serial: "SN 7", BIOS: "2.4"}, m.Checkup().Inventory.System)
	require.Equal(t, "28.39.1002", m.Checkup().Inventory.Ports[0].Firmware)
}
