package watch

import (
	"context"
	"sync"
	"time"

	"github.com/nodemend/nodemend/shared/events"
)

// Each function has places of its own for events in flight, so one that hangs starves no other. Pools take turns at them.

// function is one that events go to.
type function int

const (
	plan function = iota
	cordon
	drain
	repair
	verify
	diagnose
	translate
	notify
	functionCount
)

var functionOf = map[events.Type]function{
	events.NodeChanged: plan, events.StepCordon: cordon, events.StepUncordon: cordon, events.StepDrain: drain,
	events.StepPreflight: repair, events.StepRepair: repair, events.StepVerify: verify, events.StepDiagnose: diagnose,
	events.TickPoll: translate, events.PlanUpdated: notify, events.TickSummary: notify,
}

var placesOf = [functionCount]int{plan: 32, cordon: 32, drain: 16, repair: 32, verify: 16, diagnose: 8, translate: 1, notify: 8}

// quickCordon is the longest that a cordon takes on an API server with room to spare. Each that is slower costs cordon a place, down
// to fewPlaces, and each that is quicker wins one back: more would only wait at the server, in front of another pool's fault.
const quickCordon = 100 * time.Millisecond

// yieldFor is the pause between a function's ordinary events for a pool whose cordons wait.
// Each moment that a broken node is schedulable, a job may land on it.
const yieldFor = time.Second

// fewPlaces is the most that background work gets, and the least that cordon does.
const fewPlaces = 4

// precedence orders the events of one pool for one function.
type precedence int

const (
	// underWay is for a plan that has a slot, or whose turn it is, and for a page.
	underWay precedence = iota
	ordinary
	// background is for what no repair waits on.
	background
	precedenceCount
)

// claim says where an event stands in line.
type claim struct {
	function   function
	pool       string
	precedence precedence
}

type waiter struct {
	serial  int
	granted chan struct{}
}

// line is one pool's events for one function.
type line struct {
	inFlight int
	// yielding is true during that pause.
	yielding bool
	waiting  [precedenceCount][]waiter
}

// next returns the precedence of the first event that waits.
func (l *line) next() (first precedence, waits bool) {
	for first = range precedenceCount {
		if l != nil && len(l.waiting[first]) > 0 {
			return first, true
		}
	}
	return 0, false
}

// places bounds the events in flight.
type places struct {
	mutex    sync.Mutex
	serial   int
	inFlight [functionCount]int
	lines    [functionCount]map[string]*line
	// wonPlaces is how many cordon has beyond fewPlaces.
	wonPlaces int
}

// take waits for a place. Unless ctx has ended, which is the end of all sending, the place must be given back.
func (p *places) take(ctx context.Context, c claim) (giveBack func(), err error) {
	granted := make(chan struct{})
	p.change(c, func(l *line) {
		p.serial++
		l.waiting[c.precedence] = append(l.waiting[c.precedence], waiter{p.serial, granted})
	})
	select {
	case <-granted:
		start := time.Now()
		return func() { p.change(c, func(l *line) { p.giveBack(c.function, l, time.Since(start)) }) }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (p *places) giveBack(f function, l *line, took time.Duration) {
	l.inFlight--
	p.inFlight[f]--
	switch {
	case f != cordon:
	case took > quickCordon:
		p.wonPlaces = max(p.wonPlaces-1, 0)
	default:
		p.wonPlaces = min(p.wonPlaces+1, placesOf[cordon]-fewPlaces)
	}
}

func (p *places) change(c claim, edit func(*line)) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.lines[c.function] == nil {
		p.lines[c.function] = map[string]*line{}
	}
	l := p.lines[c.function][c.pool]
	if l == nil {
		l = &line{}
		p.lines[c.function][c.pool] = l
	}
	edit(l)
	if _, waits := l.next(); !waits && l.inFlight == 0 && !l.yielding {
		delete(p.lines[c.function], c.pool)
	}
	for f := range functionCount {
		for p.grant(f) {
		}
	}
}

// grant gives one place, to the pool that has the fewest, and of those to the one that has waited longest.
func (p *places) grant(f function) bool {
	var best *line
	var first claim
	for pool, l := range p.lines[f] {
		next, waits := l.next()
		if !waits || !p.hasRoom(claim{f, pool, next}, l) {
			continue
		}
		if best == nil || l.inFlight < best.inFlight || l.inFlight == best.inFlight && l.waiting[next][0].serial < best.waiting[first.precedence][0].serial {
			best, first = l, claim{f, pool, next}
		}
	}
	if best == nil {
		return false
	}
	close(best.waiting[first.precedence][0].granted)
	best.waiting[first.precedence] = best.waiting[first.precedence][1:]
	best.inFlight++
	p.inFlight[f]++
	if p.behindCordons(first) && !best.yielding {
		best.yielding = true
		time.AfterFunc(yieldFor, func() { p.change(first, func(l *line) { l.yielding = false }) })
	}
	return true
}

func (p *places) behindCordons(c claim) bool {
	_, cordonsWait := p.lines[cordon][c.pool].next()
	return cordonsWait && c.function != cordon
}

func (p *places) hasRoom(c claim, l *line) bool {
	switch taken, most := p.inFlight[c.function], placesOf[c.function]; {
	case p.behindCordons(c) && (l.inFlight > 0 || l.yielding && c.precedence != underWay):
		return false
	case c.precedence == background:
		return taken < fewPlaces
	case l.inFlight == 0:
		return taken < 2*most // Another pool's events may all hang.
	case c.function == cordon:
		return taken < fewPlaces+p.wonPlaces
	default:
		return taken < most
	}
}
