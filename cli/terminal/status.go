package terminal

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/nodemend/nodemend/cli/explain"
	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/text"
)

// shortList is how many nodes a section shows, so that a storm doesn't push what needs a person off the screen.
const shortList = 10

// Status draws the overview. Unless whole is set, long sections are cut.
func (s Screen) Status(o explain.Overview, whole bool) {
	s.healer(o.Healer)
	if o.Healer.Message != "" && o.NeedsPerson() {
		s.line("")
	}
	if !o.NeedsPerson() && o.Healer.State != explain.HealerAbsent {
		s.line("%s", s.paint(green, "No node needs a person."))
	}
	for i, need := range o.PoolNeeds {
		s.poolNeed(need, o.At)
		if i+1 < len(o.PoolNeeds) || o.Count(explain.NeedsPerson) > 0 {
			s.line("")
		}
	}
	first := o.Count(explain.NeedsPerson) > 0
	nodes := o.Nodes
	for _, attention := range explain.Attentions() {
		count := o.Count(attention)
		if count == 0 {
			continue
		}
		if !first {
			s.line("")
		}
		first = false
		s.section(nodes[:count], o.At, whole)
		nodes = nodes[count:]
	}
	s.pools(o)
	if len(o.Cautions) > 0 {
		s.line("")
		s.cautions(o.Cautions)
	}
}

// healer comes first, since all that follows is only as new as its last look.
func (s Screen) healer(h explain.Healer) {
	switch h.State {
	case explain.HealerAbsent:
		s.prose(s.paint(attentions[explain.NeedsPerson].style, "! "), 2, h.Message)
	case explain.HealerUnknown:
		s.cautions([]string{h.Message})
	case explain.HealerRunning:
	}
}

func (s Screen) poolNeed(need explain.PoolNeed, now time.Time) {
	s.line("%s", s.paint(attentions[explain.NeedsPerson].style, fmt.Sprintf("The pool %s needs a person (%s for %s)", need.Pool, need.Reason, age(now.Sub(need.Since)))))
	s.prose("  ", 2, need.Message)
	for _, next := range need.Next {
		s.line("  %s", s.Offer(next.Line))
		s.prose("      ", 6, next.Effect)
	}
}

func (s Screen) section(nodes []explain.Brief, now time.Time, whole bool) {
	kind := attentions[nodes[0].Attention]
	s.line("%s", s.paint(kind.style, fmt.Sprintf("%s (%d)", capital(kind.words), len(nodes))))
	shown := nodes
	if !whole && len(nodes) > shortList+1 {
		shown = nodes[:shortList]
	}
	var rows [][]string
	for _, node := range shown {
		next := ""
		if node.Attention == explain.NeedsPerson || node.Attention == explain.Held {
			next = s.Offer(node.Next[0].Line)
		}
		rows = append(rows, []string{node.Node, cmp.Or(node.Fault, "-"), reason(node), since(node, now), next})
	}
	leads, _ := columns(rows)
	for i, row := range rows {
		s.line("  %s%s", leads[i], row[len(row)-1])
		if wait := shown[i].Parts; wait != nil {
			s.prose("      ", 6, wait.Keeping()+"; "+wait.Cost(now))
		}
	}
	if hidden := len(nodes) - len(shown); hidden > 0 {
		s.line("  %s", s.paint(dim, fmt.Sprintf("and %d more; --all lists them", hidden)))
	}
}

func reason(node explain.Brief) string {
	if node.LeftToPerson {
		return "left unrepaired"
	}
	return string(node.Reason)
}

func since(node explain.Brief, now time.Time) string {
	if node.Since.IsZero() {
		return "-"
	}
	return age(now.Sub(node.Since))
}

func (s Screen) pools(o explain.Overview) {
	rows := [][]string{{"POOL", "MODE", "NODES", "FAULTY", "SLOTS", "QUEUED", "FUSE", "IN THE SLOTS"}}
	for _, p := range o.Policies {
		mode := string(p.Mode)
		if p.Pause != nil {
			mode = "Paused"
		}
		if len(p.Pools) == 0 {
			rows = append(rows, []string{p.Name, mode, "-", "-", "-", "-", "-", ""})
		}
		for _, pool := range p.Pools {
			rows = append(rows, []string{
				pool.Name, mode, strconv.Itoa(pool.Size), strconv.Itoa(pool.Faulty), fmt.Sprintf("%d/%d", pool.SlotsInUse, pool.Slots),
				strconv.Itoa(pool.Waiting), lower(pool.Fuse), text.List(pool.Holders, 3),
			})
		}
	}
	if len(rows) == 1 {
		return
	}
	s.line("")
	s.grid(rows)
	if o.Unmanaged > 0 {
		s.line("%s", s.paint(dim, "No policy manages "+text.Count(o.Unmanaged, "other node")+"."))
	}
	if notes := s.Notes(o); len(notes) > 0 {
		s.line("")
		s.cautions(notes)
	}
}

// Notes tell of what waits for parts, of planned work, and of each pause, open fuse and risky setting.
func (s Screen) Notes(o explain.Overview) []string {
	var notes []string
	if waits := o.PartsWaits(); len(waits) > 1 && waits[0].GPUHours > 0 {
		var total int64
		for _, wait := range waits {
			total += wait.GPUHours
		}
		notes = append(notes, fmt.Sprintf("%d machines wait for parts or for someone's hands, and have cost %s so far; %s has cost the most.",
			len(waits), text.Count(int(total), "GPU-hour"), waits[0].Node))
	}
	for _, w := range o.PlannedWork {
		notes = append(notes, plannedWork(w))
	}
	for _, p := range o.Policies {
		notes = append(notes, s.policyNotes(p, o.At)...)
	}
	return notes
}

func (s Screen) policyNotes(p explain.Policy, now time.Time) []string {
	var notes []string
	if p.Pause != nil {
		until := "someone runs `nodemend resume " + p.Name + "`"
		if !p.Pause.Until.IsZero() {
			until = s.Deadline(p.Pause.Until, now)
		}
		notes = append(notes, fmt.Sprintf("%s is paused until %s: %s", p.Name, until, p.Pause.Reason))
	}
	if !p.FuseOverriddenUntil.IsZero() {
		notes = append(notes, fmt.Sprintf("The fuse of %s is overridden until %s.", p.Name, s.Deadline(p.FuseOverriddenUntil, now)))
	}
	for _, pool := range p.Pools {
		switch {
		case pool.Fuse != api.FuseTripped || !p.FuseOverriddenUntil.IsZero():
		case pool.FuseCloses.IsZero():
			notes = append(notes, fmt.Sprintf("The fuse of %s is open: %d nodes are faulty, and it allows %d.", pool.Name, pool.Faulty, pool.FuseLimit))
		default:
			notes = append(notes, fmt.Sprintf("The fuse of %s closes at %s.", pool.Name, s.Deadline(pool.FuseCloses, now)))
		}
	}
	for _, warning := range p.Warnings {
		notes = append(notes, p.Name+": "+warning)
	}
	return notes
}

func plannedWork(w explain.PlannedWork) string {
	words := "Planned work, " + w.What
	if w.Reason != "" {
		words += " (" + w.Reason + ")"
	}
	words += fmt.Sprintf(": %d of %d done, %d under way, %d waiting", w.Done, w.Done+w.UnderWay+w.Waiting+w.Failed+w.CalledOff, w.UnderWay, w.Waiting)
	if w.Failed > 0 {
		words += fmt.Sprintf(", %d failed", w.Failed)
	}
	if w.CalledOff > 0 {
		words += fmt.Sprintf(", %d called off", w.CalledOff)
	}
	return words + "."
}
