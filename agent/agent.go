// Package agent judges one machine by its kernel log, nvidia-smi and sysfs, and remembers what it has found.
// It is handed what was read and the time, so the same code runs on a node and in a simulated machine.
//
// A false alarm comes on every like machine at once, so a device is judged against its own past and its siblings, never an ideal.
package agent

import (
	"io/fs"
	"slices"
	"time"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/text"
)

// Source is where the agent reads from.
type Source string

// The sources.
const (
	KernelLog    Source = "kernel log"
	SMI          Source = api.SMISource
	Bus          Source = api.BusSource
	RDMA         Source = api.RDMASource
	PodResources Source = api.HoldersSource
)

// Boot is the one that the agent runs in.
type Boot struct {
	ID string
	// At is zero if it isn't known.
	At time.Time
	// Root, if set, has the machine's proc and sys.
	Root fs.FS
}

// Agent is not safe for concurrent use.
type Agent struct {
	checkup api.Checkup
	boot    Boot
	// glance is true for a single look, which can't wait to see whether something lasts.
	glance bool
	// news is true while the checkup has something that can't wait for the heartbeat.
	news bool

	// turned holds since when a check has disagreed with its finding, or with there being none.
	turned map[topic]time.Time
	// lastLine is the newest kernel record, and recent holds the times of the messages that count by their rate.
	lastLine uint64
	recent   map[topic][]time.Duration
	// askedAt holds, for each GPU whose driver asks for a reset, the newest record when it last did.
	askedAt map[string]uint64
	links   map[string]*link
	// handedOver holds the GPUs that are bound to another driver on purpose, as for a virtual machine.
	handedOver map[string]bool
}

// New returns an agent that goes on from the last checkup of its Node, which may be empty.
func New(boot Boot, last api.Checkup) *Agent {
	a := &Agent{checkup: *last.DeepCopy(), boot: boot, turned: map[topic]time.Time{}, recent: map[topic][]time.Duration{}, links: map[string]*link{}, askedAt: map[string]uint64{}}
	if last.BootID == boot.ID {
		return a
	}
	a.checkup.BootID, a.checkup.Awaited, a.checkup.Holders, a.news = boot.ID, nil, nil, true
	a.checkup.Findings = slices.DeleteFunc(a.checkup.Findings, func(f api.Finding) bool { return f.State == api.Over || check(f.Check) == checkKernel })
	for i := range a.checkup.Findings {
		a.checkup.Findings[i].State = api.Unconfirmed
	}
	return a
}

// Glance returns an agent for one look at a machine whose past isn't known.
func Glance(boot Boot) *Agent {
	a := New(boot, api.Checkup{})
	a.glance = true
	return a
}

// Checkup returns a copy of all that the agent has to say.
func (a *Agent) Checkup() api.Checkup {
	checkup := *a.checkup.DeepCopy()
	for i := range checkup.Findings {
		if f := &checkup.Findings[i]; f.Device != nil && f.Device.UUID == "" {
			f.Device = a.identified(f.Device)
		}
	}
	return checkup
}

// identified adds what the inventory knows of a device, which may no longer answer for itself.
func (a *Agent) identified(device *api.Device) *api.Device {
	for _, gpu := range a.checkup.Inventory.GPUs {
		if device != nil && gpu.Address == device.Address {
			return &gpu.Device
		}
	}
	return device
}

// Skip says why a source can't be read, or with "" that it can. Its findings stay as they are.
func (a *Agent) Skip(source Source, why string) {
	if a.checkup.Skipped == nil {
		a.checkup.Skipped = map[string]string{}
	}
	if a.checkup.Skipped[string(source)] = text.Clean(why, 200); why == "" {
		delete(a.checkup.Skipped, string(source))
	}
}

// rebaseline forgets what the machine had, and with it each fault that was only a difference from that.
func (a *Agent) rebaseline(id string) {
	a.checkup.Baseline, a.checkup.Inventory, a.news = id, api.Inventory{}, true
	a.links, a.checkup.Awaited = map[string]*link{}, nil
	a.endAll(func(f *api.Finding) bool {
		return slices.Contains([]check{checkBus, checkListed, checkLanes, checkPorts}, check(f.Check))
	})
}

// take compares the parts that are there with those that were, by their ids. If there are as many as before they become
// the measure, since a virtual machine's devices get new addresses when it moves. Otherwise it returns those that are missing.
func take[Part api.GPU | api.Device | api.Port](a *Agent, known *[]Part, seen []Part, id func(Part) string, checks ...check) (missing []Part) {
	for _, part := range *known {
		if !slices.ContainsFunc(seen, func(other Part) bool { return id(other) == id(part) }) {
			missing = append(missing, part)
		}
	}
	if len(seen) < len(*known) {
		return missing
	}
	a.endAll(func(f *api.Finding) bool {
		return slices.Contains(checks, check(f.Check)) && f.Part != "" && !slices.ContainsFunc(seen, func(part Part) bool { return id(part) == f.Part })
	})
	a.news = a.news || !slices.Equal(*known, seen)
	*known = seen
	return nil
}
