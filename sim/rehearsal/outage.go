package rehearsal

import (
	"maps"
	"slices"
	"time"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/sim/machines"
)

// An outage is a fault whose length is given. Nobody knows what another remedy would have done, so none shortens it.

const (
	shortestOutage = time.Minute
	// unnamed stands on a machine for a fault that has no name in the catalogue.
	unnamed = "Unnamed"
	// suspect is what people report of a machine that no detector has blamed.
	suspect = "MachineSuspect"
)

// detected reports whether anything on or about this machine tells nodemend of the fault.
func (f *Fault) detected(m machine, fleet *machines.Fleet) bool {
	return (f.SeenBy == byDetector || f.SeenBy == byAgent && m.Agent) && fleet.Check(m.Name, f.name()) == nil
}

func (p *play) beginOutage(n *node, f *Fault, lasts time.Duration) {
	p.account(n)
	name, detected, cure := f.name(), f.detected(n.machine, p.Fleet), machines.ByPerson
	if lasts < time.Duration(p.assume.Brief) {
		cure = f.lightestCure()
	}
	if p.Fleet.Check(n.Name, name) != nil {
		name = unnamed
	}
	p.suffer(n, f)
	if !n.outage[name] || !p.Fleet.Has(n.Name, name) || n.struck[name] == nil || n.struck[name].Harmless {
		n.struck[name] = f
	}
	n.outage[name] = true
	nature := append(f.reading(), cure)
	switch {
	case detected && f.SeenAfter == 0:
		p.Fleet.Break(n.Name, name, nature...)
	case detected:
		p.after(f.SeenAfter, func() {
			if p.Fleet.Has(n.Name, name) {
				p.Fleet.Break(n.Name, name, nature...)
			}
		})
		fallthrough
	default:
		p.Fleet.Break(n.Name, name, append(nature, machines.Unnoticed())...)
	}
	p.narrate(n, "The machine gets "+f.title()+", for "+Span(lasts).String()+".")
	p.poller.readBMC(n)

	if end := p.Now().Add(lasts); end.After(n.outUntil) {
		n.outUntil = end
		p.at(end, func() {
			if p.changed[n.Name] = true; n.outUntil.Equal(end) && !n.inHand {
				p.endOutage(n)
			}
		})
	}
	switch {
	case f.SeenBy == byPeople && !n.inHand:
		p.outcome.Counts.Visits++
		p.takeByHand(n, f.Name)
	case !detected:
		n.unexplained = true
	}
}

// lightestCure is for an outage that was too short for parts to be changed.
func (f *Fault) lightestCure() machines.Cure {
	switch d := faults.Builtin().Find(f.Name); {
	case d != nil && d.Resets:
		return machines.ByReset
	case d != nil && d.Action == api.ActionCommand && d.Name != faults.Ready:
		return machines.ByCommand
	}
	return machines.ByReboot
}

// ailing reports whether the machine still has the fault of an outage.
func (p *play) ailing(n *node) bool {
	return len(n.outage) > 0 && slices.ContainsFunc(p.Fleet.Faults(n.Name), func(name string) bool { return n.outage[name] })
}

func (p *play) endOutage(n *node) {
	if len(n.outage) == 0 {
		return
	}
	if p.ailing(n) {
		p.Fleet.Mend(n.Name, slices.Sorted(maps.Keys(n.outage))...)
		p.narrate(n, "The outage ends.")
		p.rouseAgent(n)
	}
	p.poller.readBMC(n)
	maps.DeleteFunc(n.struck, func(name string, _ *Fault) bool { return n.outage[name] })
	clear(n.outage)
	n.unexplained = false
}
