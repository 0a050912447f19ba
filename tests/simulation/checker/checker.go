// Package checker holds nodemend to its promises from the outside. It sees what an
// audit log would: API objects, evictions and the cloud's calls. Of the product it
// uses only the API's types, and none of their methods.
package checker

import (
	"fmt"
	"maps"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/shared/api"
)

// Promise is one of those in docs/safety.md.
type Promise string

// The promises.
const (
	Justified  Promise = "P1"
	AtMostOnce Promise = "P2"
	Limited    Promise = "P3"
	Approved   Promise = "P4"
	Gentle     Promise = "P5"
	Remembered Promise = "P6"
	OnlyHints  Promise = "P7"
	Observing  Promise = "P8"
	// KeepsBudgets is that no repair stops a pod whose eviction was refused.
	KeepsBudgets Promise = "Budget"
	// KeepsCapacity is that no drain starts beyond the pool's cap.
	KeepsCapacity Promise = "Capacity"
	// Scoped is that a repair of one device evicts only the pods that use it.
	Scoped Promise = "Scope"
	// Fences is that only a machine that is off is tainted, and that none is left off.
	Fences Promise = "Fence"
	// Identifies is that a call goes only to the Node's own machine.
	Identifies Promise = "Identity"
	// Latches is that a GPU fault ends only with a repair or a person's word.
	Latches Promise = "GPU"
	// InOrder is that a repair follows the cordon and the drain.
	InOrder Promise = "Order"
	// Spares is that pods get the time and the protection that they ask for.
	Spares Promise = "Pods"
	// Timely is that repairs keep to windows and to the cloud's dates.
	Timely   Promise = "Windows"
	Budgeted Promise = "Budgets"
	// Proved is that a node passes its rule's Job before it is returned.
	Proved Promise = "Proof"
	// Advises is that each request that a record offers to a person would be granted.
	Advises Promise = "Advice"
	// Staged is that a plan's stage agrees with the rest of its record.
	Staged Promise = "Stage"
	// ComesToRest is that every node ends healthy, or plainly handed to a person.
	ComesToRest Promise = "Rest"
)

// Violation is a broken promise.
type Violation struct {
	Promise Promise
	What    string
}

func (v *Violation) Error() string { return fmt.Sprintf("%s is broken: %s", v.Promise, v.What) }

func broken(promise Promise, format string, args ...any) *Violation {
	return &Violation{promise, fmt.Sprintf(format, args...)}
}

// Options are the facts of a run that no object shows.
type Options struct {
	Now func() time.Time
	// Actor returns the pass that makes the change being observed, or nil if nodemend doesn't make it.
	Actor func() *Pass
	// Pods and Jobs list those that are bound to a node.
	Pods func(node string) []*corev1.Pod
	Jobs func(node string) []*batchv1.Job
	// Powered, Machine and GPUsOf tell the truth about the machine behind a node, and about a pod.
	Powered func(node string) bool
	Machine func(node string) string
	GPUsOf  func(*corev1.Pod) []string
	// Skew is the most by which two clocks differ, and CloudLag how late the cloud's API shows a change.
	Skew, CloudLag time.Duration
	// HyperNodes holds the ids of each one's machines.
	HyperNodes map[string][]string
}

// Checker is a cluster.Observer.
type Checker struct {
	Options
	// First is the first violation, or nil.
	First *Violation

	// written judges the write that is being served. An observer may not call the cluster, so that waits for Requested.
	written    func() *Violation
	history    []moment
	plans      map[string]*planFacts
	cloud      cloudFacts
	asks       map[types.UID][]ask
	admissions []admission
	// blindUntil is the last time at which watch may have been unable to count.
	blindUntil time.Time
	hampered   int
	// looked holds when a pass last read each record.
	looked map[string]time.Time
	// refused holds the pods whose eviction was.
	refused map[types.UID]bool
	// past holds, by node, what its Node and record may forget.
	past map[string]*nodeFacts
}

// moment is the cluster after one change. Its maps are shared with its neighbours.
type moment struct {
	at       time.Time
	nodes    map[string]*node
	records  map[string]*api.RepairPlan
	policies map[string]*api.RepairPolicy
	dryRun   bool
	// sliced counts the devices in each node's ResourceSlice, and takenOut holds the nodes whose drain has begun.
	sliced   map[string]*int
	takenOut map[string]*bool
}

// planFacts is what was seen to happen during one plan.
type planFacts struct {
	// forgotten is true once a person has deleted its record. A call that was on its way then is in no budget.
	forgotten bool
	opened    int
	approved  map[api.Step]bool
	drainFrom time.Time
	// evicted holds the owners of the pods that it has evicted.
	evicted map[string]bool
	// operations are the cloud's that took effect.
	operations []operation
}

// Pass is one run of a function. Whatever it did may rest on anything that was true since it began.
type Pass struct {
	Name  string
	began int
	at    time.Time
	// pods are those that it saw, by node.
	pods map[string][]*corev1.Pod
}

// New returns a Checker of an empty cluster.
func New(options Options) *Checker {
	return &Checker{
		Options: options, history: []moment{{at: options.Now()}},
		plans: map[string]*planFacts{}, looked: map[string]time.Time{}, cloud: newCloudFacts(), asks: map[types.UID][]ask{},
		refused: map[types.UID]bool{}, past: map[string]*nodeFacts{},
	}
}

// Begin notes the start of a pass.
func (c *Checker) Begin(name string) *Pass {
	return &Pass{Name: name, began: len(c.history) - 1, at: c.Now()}
}

// SetDryRun notes that nodemend has started with or without --dry-run.
func (c *Checker) SetDryRun(on bool) { c.change(func(m *moment) { m.dryRun = on }) }

// Blind notes that watch is kept from counting for that long.
func (c *Checker) Blind(d time.Duration) {
	if until := c.Now().Add(d); until.After(c.blindUntil) {
		c.blindUntil = until
	}
}

// Hamper counts, up or down, the troubles of no known end that keep watch from counting.
func (c *Checker) Hamper(by int) { c.hampered += by }

// ObservePolicy is part of cluster.Observer.
func (c *Checker) ObservePolicy(name string, policy *api.RepairPolicy) {
	c.change(func(m *moment) { m.policies = with(m.policies, name, policy) })
}

func (c *Checker) report(v *Violation) {
	if c.First == nil {
		c.First = v
	}
}

func (c *Checker) latest() *moment { return &c.history[len(c.history)-1] }

func (c *Checker) change(edit func(*moment)) {
	next := *c.latest()
	next.at = c.Now()
	edit(&next)
	c.history = append(c.history, next)
}

func with[T any](objects map[string]*T, name string, object *T) map[string]*T {
	changed := make(map[string]*T, len(objects)+1)
	maps.Copy(changed, objects)
	if changed[name] = object; object == nil {
		delete(changed, name)
	}
	return changed
}

func sortedNames[T any](objects map[string]T) []string { return slices.Sorted(maps.Keys(objects)) }

// ago is the moment that stood that long ago.
func (c *Checker) ago(d time.Duration) int {
	i, then := len(c.history)-1, c.Now().Add(-d)
	for i > 0 && !c.history[i].at.Before(then) {
		i--
	}
	return i
}

func (c *Checker) facts(plan string) *planFacts {
	if c.plans[plan] == nil {
		c.plans[plan] = &planFacts{opened: len(c.history) - 1, approved: map[api.Step]bool{}, evicted: map[string]bool{}}
	}
	return c.plans[plan]
}

// lasted reports whether that much time has passed, by the fastest clock.
func (c *Checker) lasted(since time.Time, d time.Duration) bool {
	// The API server keeps some times in whole seconds.
	return !since.IsZero() && c.Now().Sub(since)+c.Skew+time.Second >= d
}

// firstOf returns the first violation, or nil.
func firstOf(violations ...*Violation) *Violation {
	for _, v := range violations {
		if v != nil {
			return v
		}
	}
	return nil
}
