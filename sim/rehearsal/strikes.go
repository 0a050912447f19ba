package rehearsal

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/text"
	"github.com/nodemend/nodemend/shared/text/userfile"
	"github.com/nodemend/nodemend/sim/machines"
	"github.com/nodemend/nodemend/sim/memcluster"
	"github.com/nodemend/nodemend/sim/simcloud"
)

// strike is one fault on one node.
type strike struct {
	*Fault
	node string
	// lasts is zero unless it is an outage.
	at, lasts time.Duration
}

// draw is what breaks when.
type draw struct {
	strikes  []strike
	drawn    []Drawn
	replayed *Replayed
}

// A scenario's entries have the first dice, and then come these.
const (
	traceDice = maxEntries + iota
	jobDice
)

// The shape of made-up outages, fitted to the InfiniteHBD trace.
const (
	// outageSpread is the sigma of their log-normal lengths, by which the mean is 6.7 times the median.
	outageSpread = 1.95
	// A relapse comes from soonestRelapse to a week after, evenly on a log scale, and so 70% within a day.
	soonestRelapse = 15 * time.Minute
)

// Drawn is a scenario's fault, and how often it strikes.
type Drawn struct {
	Fault
	Strikes int `json:"strikes"`
}

// draw settles what breaks when, before any policy has a say.
func (s *Scenario) draw(stage *Stage) (*draw, error) {
	fleet := machines.New(memcluster.New(nil), simcloud.New(simcloud.Options{}), machines.Options{})
	stage.addMachines(fleet)
	d := &draw{}
	if s.trace != nil {
		if err := s.replay(stage, fleet, d); err != nil {
			return nil, err
		}
	}
	for i, source := range s.source.Get("faults").Items() {
		fault := &s.Faults[i]
		// Each entry has its own dice, so that editing one leaves the others' victims alone.
		dice := rand.New(rand.NewPCG(s.Seed, uint64(i)))
		window := time.Duration(fault.window(s.Length))
		victims, err := fault.victims(stage, fleet, window, dice, source)
		if err != nil {
			return nil, err
		}
		before := len(d.strikes)
		for _, node := range victims {
			delay := time.Duration(dice.Float64() * float64(window)).Truncate(time.Second)
			d.add(strike{fault, node, time.Duration(fault.At) + delay, 0}, time.Duration(s.Length), dice)
		}
		if len(d.strikes) > maxStrikes {
			return nil, source.Problem("this makes more than the limit of %d faults; lower the numbers, or shorten the scenario", maxStrikes)
		}
		d.drawn = append(d.drawn, Drawn{*fault, len(d.strikes) - before})
	}
	return d, nil
}

// add gives an outage its length and its relapses.
func (d *draw) add(s strike, end time.Duration, dice *rand.Rand) {
	if s.Lasts == 0 {
		d.strikes = append(d.strikes, s)
		return
	}
	for s.at < end && len(d.strikes) <= maxStrikes {
		lasts := min(float64(s.Lasts)*math.Exp(outageSpread*dice.NormFloat64()), float64(maxLength))
		s.lasts = max(time.Duration(lasts).Truncate(time.Second), shortestOutage)
		if d.strikes = append(d.strikes, s); 100*dice.Float64() >= float64(s.Relapses) {
			return
		}
		s.at += s.lasts + time.Duration(float64(soonestRelapse)*math.Pow(float64(week/soonestRelapse), dice.Float64())).Truncate(time.Second)
	}
}

// victims may stop short once they are past the limit.
func (f *Fault) victims(stage *Stage, fleet *machines.Fleet, window time.Duration, dice *rand.Rand, source *userfile.Value) ([]string, error) {
	for i, node := range f.Nodes {
		if at := source.Get("nodes").Items()[i]; fleet.CheckNode(node) != nil {
			return nil, at.Problem("is no node of %s; %s", stage.Source, suggest(node, fleet.Names()))
		} else if err := fleet.Check(node, f.name()); err != nil {
			return nil, at.Problem("%s", text.Clean(err.Error(), 400))
		}
	}
	if len(f.Nodes) > 0 {
		return f.Nodes, nil
	}
	selector, _ := labels.Parse(f.Selector) // Load has checked it.
	var able []string
	for _, m := range stage.machines {
		if !m.cordoned && selector.Matches(labels.Set(m.Labels)) && fleet.Check(m.Name, f.name()) == nil {
			able = append(able, m.Name)
		}
	}
	if len(able) == 0 && f.Selector != "" {
		return nil, source.Get("selector").Problem("matches no node of %s that can have this fault", stage.Source)
	}
	if f.Rate > 0 {
		var victims []string
		expected := f.Rate * (1 - float64(f.Relapses)/100) / 1000 * float64(len(able)) * window.Hours() / 24
		for sum := dice.ExpFloat64(); sum < expected && len(victims) <= maxStrikes; sum += dice.ExpFloat64() {
			victims = append(victims, able[dice.IntN(len(able))])
		}
		return victims, nil
	}
	count := min(cmp.Or(f.Count, int(math.Ceil(float64(f.Share)*float64(len(able))/100))), len(able))
	if f.Together {
		return able[dice.IntN(len(able)-count+1):][:count], nil
	}
	dice.Shuffle(len(able), func(i, j int) { able[i], able[j] = able[j], able[i] })
	return slices.Clip(able[:count]), nil
}

// nature tells the machine how the fault behaves.
func (f *Fault) nature() []machines.Option {
	var options []machines.Option
	switch {
	case f.Cure != "":
		options = append(options, cures[f.Cure])
	case f.Until > 0 && f.ReturnsAfter == 0:
		options = append(options, machines.ByPerson)
	}
	if f.ReturnsAfter > 0 {
		options = append(options, machines.ReturnsAfter(time.Duration(f.ReturnsAfter)))
	}
	return append(options, f.reading()...)
}

func (f *Fault) reading() []machines.Option {
	if f.Condition == "" {
		return nil
	}
	return []machines.Option{machines.Reading(cmp.Or(f.Status, corev1.ConditionTrue), cmp.Or(f.Reason, "Simulated"))}
}

// needsParts reports whether a person has more to do than reboot the machine.
func (f *Fault) needsParts() bool {
	d := faults.Builtin().Find(f.Name)
	return f.Until == 0 && (f.ReturnsAfter > 0 || f.Cure == "hardware" || f.Cure == "" && d != nil && d.Action == api.ActionManual)
}

// describe says in a few words what the scenario assumes of the fault.
func (f *Fault) describe() []string {
	var words []string
	say := func(applies bool, format string, args ...any) {
		if applies {
			words = append(words, fmt.Sprintf(format, args...))
		}
	}
	say(f.Name != "" && f.title() != f.Name, "as %s", f.Name)
	say(f.SeenBy != "" && f.SeenBy != byDetector, "seen by %s", f.SeenBy)
	say(f.Lasts > 0, "median %s", f.Lasts)
	say(f.Relapses > 0, "%s relapse", f.Relapses)
	say(f.Rate > 0, "%g a day per 1,000 nodes", f.Rate)
	say(f.Rate == 0 && f.Over == 0 && (f.SeenBy == "" || f.Lasts > 0), "at %s", f.At)
	say(f.Over > 0, "from %s to %s", f.At, f.At+f.Over)
	say(f.Cure != "", "cure: %s", f.Cure)
	say(f.ReturnsAfter > 0, "back %s after each repair", f.ReturnsAfter)
	say(f.Until > 0, "ends at %s", f.Until)
	say(f.Harmless, "harmless")
	return words
}
