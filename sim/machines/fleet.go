// Package machines simulates the machines of a cluster. Each plays its kubelet
// and its fault detector, and is powered by a simulated cloud.
//
// The methods that set the scene change only the machines; the cluster learns of
// it at the next Tick. They panic on a node that was never added or a fault that
// can't be, which is a mistake in the test: put a person's input to Check first.
package machines

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodemend/nodemend/sim/simcloud"
)

// Options sets up a Fleet. What takes no time happens in the same Tick.
type Options struct {
	// Now must be the cloud's clock; time.Now if nil.
	Now func() time.Time
	// PodStart is how long a pod takes to turn Ready.
	PodStart time.Duration
	// PodStop is how long a pod takes to exit, if its grace period allows.
	PodStop time.Duration
	// GPUStart is how long after a boot the GPUs become allocatable.
	GPUStart time.Duration
	// LookEvery is how often an agent reads hardware that is unwell; 10s if zero.
	LookEvery time.Duration
}

// Fleet is a set of machines, and is safe for concurrent use. It has no
// randomness: the same calls at the same times give the same result.
type Fleet struct {
	// OnBMCOrder, if set, is told of each order that reaches a machine by the BMC of that node.
	OnBMCOrder func(node, machine, order string, performed bool)
	// Successor, if set, chooses the machine that Karpenter starts in another's place, or with no name none. Otherwise it is a like one.
	Successor func(Spec) Spec

	backend Backend
	cloud   *simcloud.Cloud
	options Options

	mu     sync.Mutex
	serial int
	byName map[string]*machine
	byID   map[string]*machine
	// due holds the nodes that have something to do, and when; zero is at once.
	due       map[string]time.Time
	workloads []Workload
	miswired  map[string]string
}

// New returns a fleet with no machines.
func New(backend Backend, cloud *simcloud.Cloud, options Options) *Fleet {
	if options.Now == nil {
		options.Now = time.Now
	}
	return &Fleet{
		backend: backend, cloud: cloud, options: options,
		byName: map[string]*machine{}, byID: map[string]*machine{}, due: map[string]time.Time{}, miswired: map[string]string{},
	}
}

// Tick lets each machine that has something to do do it, and reports whether any
// had. The cost is that of those machines alone. What fails is tried again at the next Tick.
func (f *Fleet) Tick(ctx context.Context) (busy bool, err error) {
	stirred, err := f.backend.Stirred(ctx)
	if err != nil {
		return false, err
	}
	defer f.lock()()
	now := f.options.Now()
	names := f.awake(stirred, now)
	var failures []error
	for _, name := range names {
		delete(f.due, name)
		if err := f.sync(ctx, f.byName[name], now); err != nil {
			f.wake(name)
			if !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
				failures = append(failures, fmt.Errorf("node %s: %w", name, err))
			}
		}
	}
	busy = len(names) > 0 || len(f.workloads) > 0
	return busy, errors.Join(append(failures, f.applyWorkloads(ctx))...)
}

// awake lists, sorted, the nodes that must be looked at now.
func (f *Fleet) awake(stirred []string, now time.Time) []string {
	names := slices.DeleteFunc(stirred, func(name string) bool { return f.byName[name] == nil })
	for _, id := range f.cloud.Stirred() {
		if m := f.byID[id]; m != nil {
			names = append(names, m.Name)
		}
	}
	for name, at := range f.due {
		if !at.After(now) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Next is when a machine or the cloud next does something by itself, as of the last Tick, or zero.
func (f *Fleet) Next() time.Time {
	defer f.lock()()
	next := f.cloud.Next()
	for _, at := range f.due {
		if !at.IsZero() && (next.IsZero() || at.Before(next)) {
			next = at
		}
	}
	return next
}

// Run ticks in real time until ctx ends, and passes each failure to report.
func (f *Fleet) Run(ctx context.Context, every time.Duration, report func(error)) {
	repeat(ctx, every, func(ctx context.Context) error {
		_, err := f.Tick(ctx)
		return err
	}, report)
}

// repeat works now and then that often, and reports each failure that ctx's end didn't cause.
func repeat(ctx context.Context, every time.Duration, work func(context.Context) error, report func(error)) {
	ticker := time.NewTicker(every)
	defer ticker.Stop()
	for {
		if err := work(ctx); err != nil && ctx.Err() == nil {
			report(err)
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

// Names lists the nodes, sorted.
func (f *Fleet) Names() []string {
	defer f.lock()()
	return slices.Sorted(maps.Keys(f.byName))
}

// ID is the cloud's id of the machine that is behind a node now.
func (f *Fleet) ID(node string) string {
	defer f.lock()()
	return f.find(node).id
}

func (f *Fleet) lock() (unlock func()) {
	f.mu.Lock()
	return f.mu.Unlock
}

// find returns a machine that has caught up with the clock.
func (f *Fleet) find(node string) *machine {
	m := f.byName[node]
	if m == nil {
		panic(fmt.Sprintf("machines: %q was never added", node))
	}
	m.catchUp(f.cloud.Hardware(m.id), f.options.Now())
	return m
}

// change edits a machine, and has it looked at in the next Tick.
func (f *Fleet) change(node string, edit func(*machine)) {
	defer f.lock()()
	edit(f.find(node))
	f.wake(node)
}

func (f *Fleet) wake(node string) { f.due[node] = time.Time{} }

// reached reports whether the time has come. If not, the node is looked at when it has.
func (f *Fleet) reached(node string, at, now time.Time) bool {
	if !now.Before(at) {
		return true
	}
	if earlier, set := f.due[node]; !set || at.Before(earlier) {
		f.due[node] = at
	}
	return false
}
