package agent

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/text"
)

const checkPorts check = "RDMA ports"

const (
	downFor = time.Minute
	// staysUp is how long a link must hold for its fault to be over.
	staysUp = 5 * time.Minute
	// comesUpIn is how long after a boot a port may take, with a driver that a container builds.
	comesUpIn = 10 * time.Minute

	flaps, flapWindow, flapCalm = 3, 15 * time.Minute, 15 * time.Minute
)

// link is what this agent has seen of a port.
type link struct {
	up, wasUp bool
	downs     int
	// drops are the last times at which it went down.
	drops []time.Time
}

func (p portState) active() bool { return p.state == "ACTIVE" }

// judgePorts judges only ports that have been active. One with no cable is down for good.
func (a *Agent) judgePorts(h Hardware, now time.Time) {
	known := &a.checkup.Inventory.Ports
	if a.Skip(RDMA, cmp.Or(h.noPorts, when(len(h.ports) == 0, "the machine shows no RDMA port"))); h.noPorts != "" {
		a.interrupt(checkPorts)
		return
	}
	var inUse []api.Port
	for _, port := range h.ports {
		i := slices.IndexFunc(*known, func(was api.Port) bool { return was.ID() == port.ID() })
		if i >= 0 {
			port.Rate = max(port.Rate, (*known)[i].Rate)
		}
		if port.active() || i >= 0 {
			inUse = append(inUse, port.Port)
		}
	}
	take(a, known, inUse, api.Port.ID, checkPorts)
	var awaited []string
	for _, port := range *known {
		if judged := a.judgePort(port, h, now); judged && !a.links[port.ID()].wasUp && now.Sub(a.boot.At) < comesUpIn+2*downFor {
			awaited = append(awaited, port.String())
		}
	}
	a.news = a.news || !slices.Equal(awaited, a.checkup.Awaited)
	a.checkup.Awaited = awaited
}

// judgePort reports false if sysfs doesn't tell how the port is.
func (a *Agent) judgePort(known api.Port, h Hardware, now time.Time) (judged bool) {
	id, name := known.ID(), known.String()
	seen := cmp.Or(a.links[id], &link{downs: -1})
	a.links[id] = seen
	starting := !seen.wasUp && now.Sub(a.boot.At) < comesUpIn
	judge := func(fault, evidence string, lasts, heals time.Duration) {
		v := verdict{topic: topic{checkPorts, fault, id}, evidence: evidence, lasts: lasts, heals: heals}
		if known.Address != "" {
			v.device = &api.Device{Kind: kindNIC, Address: known.Address}
		}
		if evidence == "" || !starting {
			a.judge(v, now)
		}
	}
	i := slices.IndexFunc(h.ports, func(port portState) bool { return port.ID() == id })
	switch adapter, onBus := h.bus[known.Address]; {
	case i >= 0:
		judge("RDMAPortVanished", "", 0, 0)
	case !onBus && !h.busFailed:
		judge("RDMAPortVanished", name+" is gone", downFor, 0)
		return true
	case onBus && adapter.driver == "":
		judge("RDMAPortVanished", name+" is gone, and no driver has taken its adapter", comesUpIn, 0)
		return true
	}
	// An adapter that has its driver and shows no port may be in a pod's network namespace.
	if i < 0 || h.ports[i].state == "" || !h.ports[i].active() && h.ports[i].physical == "" {
		maps.DeleteFunc(a.turned, func(t topic, _ time.Time) bool { return t.part == id })
		seen.up, seen.downs = false, -1
		return false
	}
	port := h.ports[i]
	linked := port.active() || port.physical == "LinkUp"
	seen.follow(port, linked, now)
	judge("RDMAPortDown", when(!linked, "%s is %s (%s), and has been active", name, port.state, port.physical), downFor, staysUp)
	judge("RDMAPortInactive", when(linked && !port.active(), "%s has a link, but is %s", name, port.state), staysUp, 0)
	if flapping := len(seen.drops) == flaps && now.Sub(seen.drops[0]) < flapWindow; flapping || linked {
		judge("RDMAPortFlapping", when(flapping, "%s has lost its link %d times within %s", name, flaps, text.Duration(flapWindow)), 0, flapCalm)
	}
	if port.Rate > 0 {
		judge("RDMAPortSlowed", when(port.Rate < known.Rate, "%s runs at %d Gb/s, and has run at %d", name, port.Rate, known.Rate), 2*downFor, staysUp)
	}
	return true
}

// follow counts a drop that a look has seen once, also when the adapter's counter shows it later.
func (l *link) follow(port portState, linked bool, now time.Time) {
	drops := 0
	switch {
	case l.up && !linked:
		if drops = 1; l.downs >= 0 {
			l.downs++
		}
	case port.downs >= 0:
		if l.downs >= 0 {
			drops = min(max(port.downs-l.downs, 0), flaps)
		}
		l.downs = port.downs
	}
	l.drops = append(l.drops, slices.Repeat([]time.Time{now}, drops)...)
	l.drops = l.drops[max(0, len(l.drops)-flaps):]
	l.up, l.wasUp = linked, l.wasUp || port.active()
}
