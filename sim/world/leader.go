package world

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"

	"github.com/nodemend/nodemend/functions/watch"
	"github.com/nodemend/nodemend/shared/api"
)

const watchName = "watch"

// leader is a replica of watch that believes it leads, with the informers that feed it.
type leader struct {
	watch  *watch.Watch
	world  *World
	healer *healer
	resign context.CancelFunc
	// synced is true once it has seen all that existed, begun once it has had a turn, and busy during one.
	synced, begun, busy bool
	// backlog counts the changes that are on their way, of which the last arrives at caughtUp.
	backlog  int
	caughtUp time.Time
}

func (w *World) elect(h *healer) *leader {
	ctx, resign := context.WithCancel(h.ctx)
	l := &leader{world: w, healer: h, resign: resign}
	l.watch = watch.New(h.env, watch.Options{
		Resync: w.Options.Resync, PollInterval: w.Options.PollInterval, SummaryInterval: w.Options.SummaryInterval, Heartbeat: w.Options.Heartbeat,
	})
	w.check(w.Cluster.Watch(ctx, l))
	l.synced, h.leaders = true, append(h.leaders, l)
	return l
}

// AddLeader runs a second watch for that long, as when a Lease changes hands late.
func (w *World) AddLeader(d time.Duration) {
	h := w.healer
	if h == nil {
		return
	}
	second := w.elect(h)
	h.plan(w.now.Add(d), func() {
		second.resign()
		h.leaders = slices.DeleteFunc(h.leaders, func(l *leader) bool { return l == second })
	})
}

// ask gives a leader its turn, and reports whether anything came of it.
func (w *World) ask(h *healer, l *leader) bool {
	if next := w.nextOf(l); next.IsZero() || next.After(w.now) {
		return false
	}
	l.begun, l.busy = true, true
	sent := false
	w.begin(h, &Pass{Function: watchName}, func(ctx context.Context) error {
		for _, e := range l.watch.Due(ctx) {
			sent = true
			w.accept(h, e, func(err error) { l.watch.Done(e, err) })
		}
		return nil
	}, func(error) { l.busy = false })
	return sent || l.busy
}

// nextOf is when a leader needs its next turn by the world's clock, or zero while it is in one.
func (w *World) nextOf(l *leader) time.Time {
	if l.busy {
		return time.Time{}
	}
	if !l.begun {
		return w.now
	}
	return l.watch.Next().Add(-w.Skew[watchName])
}

// inform passes a change on after the lag, and never ahead of an earlier one.
func (l *leader) inform(tell func()) {
	if !l.synced || l.world.WatchLag == 0 && l.backlog == 0 {
		tell()
		return
	}
	if at := l.world.now.Add(l.world.WatchLag); at.After(l.caughtUp) {
		l.caughtUp = at
	}
	l.backlog++
	l.healer.plan(l.caughtUp, func() {
		l.backlog--
		tell()
	})
}

func (l *leader) ObserveNode(name string, node *corev1.Node) {
	l.inform(func() { l.watch.ObserveNode(name, node) })
}

func (l *leader) ObservePlan(name string, record *api.RepairPlan) {
	l.inform(func() { l.watch.ObservePlan(name, record) })
}

func (l *leader) ObserveSlice(name string, slice *resourcev1.ResourceSlice) {
	l.inform(func() { l.watch.ObserveSlice(name, slice) })
}

func (l *leader) ObservePolicy(name string, policy *api.RepairPolicy) {
	l.inform(func() { l.watch.ObservePolicy(name, policy) })
}
