// Package simcloud simulates the Alibaba Cloud APIs that nodemend calls, at the
// level of the wire. It shares no code with the SDK, so that the two can
// disagree. It has no goroutine, timer or randomness: whatever has come due by
// the injected clock happens at the next use.
//
// The methods that set the scene panic on an id that was never added, which is
// a mistake in the test.
package simcloud

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"sync"
	"time"
)

// Options sets up a Cloud. Work whose duration is zero ends at once.
type Options struct {
	// Now is the clock; time.Now if nil.
	Now                          func() time.Time
	AccessKeyID, AccessKeySecret string
	// Region is where every machine is; cn-hangzhou if empty.
	Region string
	// RepairTime is that of a redeploy or a hardware repair.
	RebootTime, RepairTime, CommandTime, DiagnosisTime time.Duration
	// Lag is how late reads show a change of event phase or Lingjun state.
	Lag time.Duration
	// PageSize, if positive, caps pages below what the caller asks for.
	PageSize int
}

// Cloud is an http.Handler, and is safe for concurrent use.
type Cloud struct {
	options Options

	mu        sync.Mutex
	now       time.Time
	agenda    []step
	serial    int
	nonces    map[string]bool
	calls     []Call
	failures  map[string][]plannedFailure
	intercept func(Call, Moment) bool

	machines map[string]*machine
	// stirred holds the ids of the machines that have gone down or come up since Stirred was called.
	stirred []string
	// doomed holds the ids on which the next work fails.
	doomed map[string]bool
	// blurred holds the status that reads show in place of the true one.
	blurred   map[string]string
	events    []*event
	malformed int
	units     map[string]*unit
	tasks     map[string]*task
	notices   []notice
	commands  map[string]*command
	tokens    map[string]*command
	reports   map[string]*report
}

// step is something that happens by itself at a set time.
type step struct {
	at time.Time
	do func()
}

// New returns a cloud with no machines.
func New(options Options) *Cloud {
	if options.Now == nil {
		options.Now = time.Now
	}
	options.Region = cmp.Or(options.Region, "cn-hangzhou")
	return &Cloud{
		options:  options,
		nonces:   map[string]bool{},
		failures: map[string][]plannedFailure{},
		machines: map[string]*machine{},
		doomed:   map[string]bool{},
		blurred:  map[string]string{},
		units:    map[string]*unit{},
		tasks:    map[string]*task{},
		commands: map[string]*command{},
		tokens:   map[string]*command{},
		reports:  map[string]*report{},
	}
}

// enter takes the lock and catches up with the clock. Each step runs at its own
// time, so the outcome doesn't depend on how often anyone looks.
func (c *Cloud) enter() (leave func()) {
	now := c.options.Now()
	c.mu.Lock()
	if now.Before(c.now) {
		now = c.now
	}
	for len(c.agenda) > 0 && !c.agenda[0].at.After(now) {
		next := c.agenda[0]
		c.agenda = c.agenda[1:]
		c.now = next.at
		next.do()
	}
	c.now = now
	return c.mu.Unlock
}

// after plans a step, behind any others of the same time.
func (c *Cloud) after(delay time.Duration, do func()) {
	at := c.now.Add(max(delay, 0))
	i := sort.Search(len(c.agenda), func(i int) bool { return c.agenda[i].at.After(at) })
	c.agenda = slices.Insert(c.agenda, i, step{at, do})
}

// lagging is a value whose changes reads show late.
type lagging[T any] struct{ actual, shown T }

func (l *lagging[T]) set(c *Cloud, value T) {
	l.actual = value
	c.after(c.options.Lag, func() { l.shown = value })
}

func (c *Cloud) newID(prefix string) string {
	c.serial++
	return fmt.Sprintf("%s-sim%08d", prefix, c.serial)
}

func mustFind[T any](items map[string]*T, id string) *T {
	item := items[id]
	if item == nil {
		panic(fmt.Sprintf("simcloud: %q was never added", id))
	}
	return item
}
