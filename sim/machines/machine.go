package machines

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/shared/provider"
	"github.com/nodemend/nodemend/shared/provider/alibaba"
	"github.com/nodemend/nodemend/sim/simbmc"
	"github.com/nodemend/nodemend/sim/simcloud"
)

// PoolLabel holds a node's Spec.Pool. It is the label by which a policy divides nodes by default.
const PoolLabel = "node.alibabacloud.com/nodepool-id"

// Spec describes a machine and its Node.
type Spec struct {
	Name string
	// Kind is ECS if empty.
	Kind             provider.Kind
	Pool             string
	Labels           map[string]string
	GPUs, LocalDisks int
	Offer            Offer
	// With Agent, the real agent reads the machine, which then has that many InfiniBand Ports.
	Agent bool
	Ports int
	// AlsoDetector has the simulated detector tell of what the agent finds, too.
	AlsoDetector bool
	// BMC and Karpenter say who else can act on it.
	BMC, Karpenter bool
	// ResetFails keeps its GPUs from being reset, as a hypervisor may.
	ResetFails bool
}

type machine struct {
	Spec
	// serial numbers machines, also those that have had the same name.
	serial        int
	id, hyperNode string
	hardware      simcloud.Hardware
	// bootedAt is zero in the first boot, and upSince never.
	bootedAt, upSince time.Time
	ailments          []*ailment
	lost              []loss
	// swapped holds, by slot, the GPUs that came from another machine.
	swapped map[int]card
	// slice is what its DRA driver last published.
	slice *resourcev1.ResourceSlice

	// mustLeave and mustJoin are the kubelet's errands, and away keeps a boot from rejoining.
	mustLeave, mustJoin, away bool
	// starting holds when the kubelet first saw each pod that isn't Ready.
	starting map[types.UID]time.Time
	// saving holds when each pod first saw each request to save its work.
	saving   map[string]time.Time
	detector detector
	guard    guard
	// granted holds the indexes of each pod's GPUs.
	granted map[types.UID][]int
	quirks  simbmc.Quirks
	orders  []string
	// goesAt is set once its NodeClaim is deleted.
	addedAt, goesAt time.Time
}

// Add adds running machines.
func (f *Fleet) Add(specs ...Spec) {
	defer f.lock()()
	for _, spec := range specs {
		f.add(spec)
	}
}

// AddHyperNode adds Lingjun machines that the cloud repairs together, under that id.
func (f *Fleet) AddHyperNode(id string, members ...Spec) {
	defer f.lock()()
	ids := make([]string, len(members))
	for i, spec := range members {
		spec.Kind = alibaba.Lingjun
		m := f.add(spec)
		m.hyperNode, ids[i] = id, m.id
	}
	f.cloud.AddHyperNode(id, ids...)
}

func (f *Fleet) add(spec Spec) *machine {
	if spec.Name == "" || f.byName[spec.Name] != nil {
		panic(fmt.Sprintf("machines: the name %q is empty or taken", spec.Name))
	}
	spec.Kind = cmp.Or(spec.Kind, alibaba.ECS)
	f.serial++
	m := &machine{Spec: spec, serial: f.serial, upSince: f.options.Now().Add(-time.Hour), mustJoin: true, saving: map[string]time.Time{}, hardware: simcloud.Hardware{Running: true}}
	m.addedAt, m.granted, m.swapped = f.options.Now(), map[types.UID][]int{}, map[int]card{}
	// The cloud also powers a machine of another kind, under an id that no Node gives away.
	prefix := map[provider.Kind]string{alibaba.ECS: "i", alibaba.Lingjun: "e01", provider.Other: "metal"}[spec.Kind]
	m.id = fmt.Sprintf("%s-sim%05d", prefix, m.serial)
	if spec.Kind == alibaba.Lingjun {
		f.cloud.AddLingjunNode(m.id)
	} else {
		f.cloud.AddInstance(simcloud.Instance{ID: m.id, GPUs: spec.GPUs, LocalDisks: spec.LocalDisks})
	}
	f.cloud.SetGuest(m.id, f.guest(m))
	f.byName[m.Name], f.byID[m.id] = m, m
	f.wake(m.Name)
	return m
}

// Reboot restarts a machine from within, as an administrator might. The cloud's API doesn't notice.
func (f *Fleet) Reboot(node string) {
	f.change(node, func(m *machine) { f.cloud.Restart(m.id) })
}

// Leave deletes a machine's Node, and keeps the machine out of the cluster until Rejoin.
func (f *Fleet) Leave(node string) {
	f.change(node, func(m *machine) { m.mustLeave, m.mustJoin, m.away = true, false, true })
}

// Rejoin deletes a machine's Node if it has one, and registers a new one as soon as the machine runs.
func (f *Fleet) Rejoin(node string) {
	f.change(node, func(m *machine) { m.mustLeave, m.mustJoin, m.away = true, true, false })
}

// Rename has a machine that has left join under another name.
func (f *Fleet) Rename(node, name string) {
	defer f.lock()()
	m := f.find(node)
	delete(f.byName, node)
	delete(f.due, node)
	m.Name, m.mustJoin, m.away, f.byName[name] = name, true, false, m
	f.wake(name)
}

// Replace stops a machine, and puts a healthy one with a new Node under its name. That one is in no hypernode.
func (f *Fleet) Replace(node string) {
	f.change(node, func(old *machine) {
		f.cloud.SetStatus(old.id, "Stopped")
		delete(f.byName, node)
		delete(f.byID, old.id)
		f.add(old.Spec).mustLeave = true
	})
}

// catchUp applies what the cloud and the clock have done to the machine.
func (m *machine) catchUp(hardware simcloud.Hardware, now time.Time) {
	if hardware.Replacements != m.hardware.Replacements {
		m.treat(ByHardwareRepair, now)
	}
	if hardware.Boots != m.hardware.Boots {
		m.treat(ByReboot, now)
		m.bootedAt, m.upSince, m.starting, m.guard = now, now, nil, guard{stopped: m.guard.stopped}
		m.mustJoin = !m.away
		m.detector.restart()
		for _, a := range m.ailments {
			a.forgotten, a.logged = false, false
		}
	}
	m.hardware = hardware
}

// treat ends all that the cure, or a lesser one, ends.
func (m *machine) treat(cure Cure, now time.Time) {
	m.lost = slices.DeleteFunc(m.lost, func(device loss) bool { return device.cure <= cure })
	m.ailments = slices.DeleteFunc(m.ailments, func(a *ailment) bool { return a.cure <= cure && a.relieve(now) })
}

func (m *machine) bootID() string {
	return fmt.Sprintf("b0070000-0000-4000-8000-%06d%06d", m.serial, m.hardware.Boots)
}

func (m *machine) providerID(region string) string {
	switch m.Kind {
	case alibaba.ECS:
		return region + "." + m.id
	case alibaba.Lingjun:
		return m.id
	default:
		return "metal://sim." + m.id
	}
}
