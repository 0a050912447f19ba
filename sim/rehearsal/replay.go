package rehearsal

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/text"
	"github.com/nodemend/nodemend/sim/machines"
)

const week = 7 * day

// Replayed says what became of a trace's faults.
type Replayed struct {
	File   string `json:"file"`
	Faults int    `json:"faults"`
	Played int    `json:"played"`
	// WithCause counts those played that have a stated cause, and Detected those of them that a detector of this cluster names.
	WithCause int `json:"withCause"`
	Detected  int `json:"detected"`
	// Late ones begin after the scenario's end. Unknown counts, by label, those that stand for no fault that their machine can have.
	Late    int            `json:"late,omitempty"`
	Unknown map[string]int `json:"unknown,omitempty"`
}

// origin is the trace's time at the scenario's opening. It keeps each fault's weekday and hour, which windows go by.
func (t *Trace) origin() time.Time {
	first := t.rows[0].start
	const seconds = int64(week / time.Second)
	return first.Add(-time.Duration(((first.Unix()-opening.Unix())%seconds+seconds)%seconds) * time.Second)
}

// length leaves a day for the last machine to be returned.
func (t *Trace) length() Span {
	return Span(min(t.last().Sub(t.origin()), 2*maxLength).Truncate(day) + 2*day)
}

// replay turns the trace's rows into strikes.
func (s *Scenario) replay(stage *Stage, fleet *machines.Fleet, d *draw) error {
	t := s.trace
	homes, err := t.homes(stage, rand.New(rand.NewPCG(s.Seed, traceDice)))
	if err != nil {
		return err
	}
	told := &Replayed{File: t.name, Faults: len(t.rows), Unknown: map[string]int{}}
	meanings, played, origin := map[string]*Fault{}, map[string]int{}, t.origin()
	for _, r := range t.rows {
		if _, known := meanings[r.label]; !known {
			meanings[r.label] = s.meaning(r.label)
		}
		f, home, at := meanings[r.label], homes[r.node], r.start.Sub(origin)
		switch {
		case at >= time.Duration(s.Length):
			told.Late++
			continue
		case f == nil || f.fromCloud() && fleet.Check(home.Name, f.Name) != nil:
			told.Unknown[cmp.Or(r.label, "no fault")]++
			continue
		case f.fromCloud():
			d.strikes = append(d.strikes, strike{f, home.Name, at, 0})
		default:
			d.strikes = append(d.strikes, strike{f, home.Name, at, min(max(r.end.Sub(r.start), shortestOutage), maxLength)})
		}
		told.Played++
		played[r.label]++
		if !f.NoCause {
			if told.WithCause++; f.detected(home, fleet) {
				told.Detected++
			}
		}
	}
	if told.Played == 0 {
		return t.problem(0, "none of its faults can be played; say what %s stand for, under the scenario's labels", text.List(slices.Sorted(maps.Keys(meanings)), 5))
	}
	for _, label := range slices.Sorted(maps.Keys(played)) {
		d.drawn = append(d.drawn, Drawn{*meanings[label], played[label]})
	}
	d.replayed = told
	return nil
}

// meaning is the scenario's word on a label, or else the catalogue's, or nil.
func (s *Scenario) meaning(label string) *Fault {
	if i := slices.IndexFunc(s.Labels, func(l Label) bool { return l.Label == label }); i >= 0 {
		return s.Labels[i].fault()
	}
	if d := faults.Builtin().Find(label); d != nil && d.Owner != faults.ByNodemend {
		f := &Fault{Name: label, Label: label, Sight: Sight{SeenBy: byDetector}}
		f.Harmless = d.CanWait || f.fromCloud()
		return f
	}
	return nil
}

// homes gives each of the trace's nodes the machine of its name, or else one at random.
func (t *Trace) homes(stage *Stage, dice *rand.Rand) (map[string]machine, error) {
	homes, named := map[string]machine{}, map[string]bool{}
	for _, r := range t.rows {
		named[r.node] = true
	}
	var vacant []machine
	for _, m := range stage.machines {
		if named[m.Name] {
			homes[m.Name] = m
		} else if !m.cordoned {
			vacant = append(vacant, m)
		}
	}
	if room := len(homes) + len(vacant); len(named) > room {
		return nil, t.problem(0, "has %d nodes, and %s only %d; play it on a larger one", len(named), stage.Source, room)
	}
	dice.Shuffle(len(vacant), func(i, j int) { vacant[i], vacant[j] = vacant[j], vacant[i] })
	for _, r := range t.rows {
		if _, has := homes[r.node]; !has {
			homes[r.node], vacant = vacant[0], vacant[1:]
		}
	}
	return homes, nil
}
