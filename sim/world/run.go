package world

import (
	"context"
	"slices"
	"time"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/sim/story"
)

const (
	// Patience is the virtual time that the Await methods wait.
	Patience = 6 * time.Hour
	// maxStepsAtOnce ends a loop in which time can't move on.
	maxStepsAtOnce = 200_000
)

// Run lets that much time pass. Run(0) does all that is due now.
func (w *World) Run(d time.Duration) {
	w.test.Helper()
	w.RunUntil(func() bool { return false }, d)
}

// RunUntil runs until done holds, which it asks after every pass and every change
// to a machine, and reports whether that came within the limit.
func (w *World) RunUntil(done func() bool, limit time.Duration) bool {
	w.test.Helper()
	for end := w.now.Add(limit); ; {
		for steps := 0; ; steps++ {
			// The machines go first, so that done never judges a scene that is half set.
			w.settleMachines()
			if done() {
				return true
			}
			if !w.step() {
				break
			}
			if steps == maxStepsAtOnce {
				w.test.Fatalf("the functions never come to rest at %s", w.now)
			}
		}
		if !w.now.Before(end) {
			return false
		}
		w.jump(w.next(end))
	}
}

func (w *World) settleMachines() {
	for busy := true; busy; {
		worked, err := w.Fleet.Tick(context.Background())
		if err != nil {
			w.check(err)
		}
		busy = w.Cluster.Tick() || worked
	}
}

// step runs one errand or, if none is due, asks watch for events. It reports whether anything happened.
func (w *World) step() bool {
	h := w.healer
	if h == nil {
		return false
	}
	if len(h.agenda) > 0 && !h.agenda[0].at.After(w.now) {
		first := h.agenda[0]
		h.agenda = h.agenda[1:]
		first.do()
		return true
	}
	return slices.ContainsFunc(h.leaders, func(l *leader) bool { return w.ask(h, l) })
}

// next is when something is next due, but no later than end, and never now.
func (w *World) next(end time.Time) time.Time {
	next := end
	consider := func(at time.Time) {
		if !at.IsZero() && at.Before(next) {
			next = at
		}
	}
	consider(w.Fleet.Next())
	consider(w.Cluster.Next())
	if h := w.healer; h != nil {
		for _, l := range h.leaders {
			consider(w.nextOf(l))
		}
		if len(h.agenda) > 0 {
			consider(h.agenda[0].at)
		}
	}
	if !next.After(w.now) {
		return w.now.Add(time.Millisecond)
	}
	return next
}

func (w *World) jump(to time.Time) {
	w.Redis.FastForward(to.Sub(w.now))
	w.Redis.SetTime(to)
	w.now = to
}

// Await runs until a node's record passes a check, and returns it. If it never does, the test fails with the node's story.
func (w *World) Await(node, what string, done func(api.RepairPlanStatus) bool) api.RepairPlanStatus {
	w.test.Helper()
	if !w.RunUntil(func() bool { return done(w.Status(node)) }, Patience) {
		w.test.Fatalf("%s did not %s:\n%s", node, what, w.Story(node))
	}
	return w.Status(node)
}

// AwaitReason runs until a node's record gives this reason.
func (w *World) AwaitReason(node string, reason api.Reason) api.RepairPlanStatus {
	w.test.Helper()
	return w.Await(node, "come to "+string(reason), func(s api.RepairPlanStatus) bool { return s.Reason == reason })
}

// AwaitHealed runs until each node is Healed.
func (w *World) AwaitHealed(nodes ...string) {
	w.test.Helper()
	for _, node := range nodes {
		w.Await(node, "heal", func(api.RepairPlanStatus) bool { return w.Healed(node) })
	}
}

// Healed reports whether a node's plan has succeeded, the node is schedulable, and its machine is really well.
func (w *World) Healed(node string) bool {
	found := w.Node(node)
	return w.Status(node).Phase == api.Succeeded && found != nil && !found.Spec.Unschedulable && w.Fleet.Healthy(node)
}

// Story is a node's timeline and where it stands, for the message of a test that fails.
func (w *World) Story(node string) string { return story.Of(new(w.Status(node))) }
