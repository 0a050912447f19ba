package world

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"runtime/debug"
	"slices"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
)

var errCrashed = errors.New("the function crashed")

// Pass is one call of a function, or one turn of watch. It is a coroutine: a hook
// of the cluster, the cloud or Redis can halt it there while all else goes on.
type Pass struct {
	Function string
	// Event is zero for watch and ingest.
	Event event.Event

	healer *healer
	ctx    context.Context
	cancel context.CancelFunc
	stall  func(time.Duration) (alive bool)
	stop   func()
	// awaited is true if the world itself waits for the answer, so that the pass can't stall.
	awaited, over bool
}

// killed unwinds a pass whose process has died.
type killed struct{}

// Running returns the pass that has called the hook, or nil if that wasn't nodemend.
func (w *World) Running() *Pass { return w.running }

// Stall, called from a hook, halts the pass for that long. With zero, all that is due now goes first.
func (w *World) Stall(d time.Duration) {
	if p := w.running; !p.awaited && p.ctx.Err() == nil && !p.stall(d) {
		panic(killed{})
	}
}

// Stalled reports whether any pass is halted in Stall.
func (w *World) Stalled() bool { return w.healer != nil && len(w.healer.stalled) > 0 }

// Crash, called from a hook, ends the pass there, and doesn't return. Unlike Stop, it spares the other functions.
func (w *World) Crash() {
	if w.running.Function == watchName {
		w.Restart()
	}
	w.running.cancel()
	panic(killed{})
}

// begin runs work until it ends or stalls. ended is called unless the whole process dies first.
func (w *World) begin(h *healer, p *Pass, work func(context.Context) error, ended func(error)) {
	p.healer = h
	p.ctx, p.cancel = context.WithCancel(h.ctx)
	err := errCrashed
	next, stop := iter.Pull(func(yield func(time.Duration) bool) {
		defer func() {
			if cause := recover(); cause != nil && cause != (killed{}) {
				panic(fmt.Sprintf("%v\n%s", cause, debug.Stack())) // Or the coroutine's stack would be lost.
			}
		}()
		p.stall = yield
		err = work(p.ctx)
	})
	p.stop = stop
	var resume func()
	resume = func() {
		var wait time.Duration
		var stalled bool
		w.enter(p, func() { wait, stalled = next() })
		w.unwindIfDead()
		if stalled {
			h.stalled = append(h.stalled, p)
			h.plan(w.now.Add(wait), resume)
			return
		}
		p.over = true
		if p.cancel(); h.ctx.Err() == nil {
			ended(err)
		}
	}
	resume()
}

// enter runs a pass's own code.
func (w *World) enter(p *Pass, run func()) {
	p.healer.stalled = slices.DeleteFunc(p.healer.stalled, func(other *Pass) bool { return other == p })
	outer := w.running
	defer func() { w.running = outer }()
	w.running = p
	run()
}

func (w *World) unwindIfDead() {
	if w.running != nil && w.running.ctx.Err() != nil {
		panic(killed{})
	}
}

// clock is the time as the running function has it.
func (w *World) clock() time.Time {
	if w.running == nil {
		return w.now.Add(w.Skew[watchName]) // Only watch reads it between passes.
	}
	return w.now.Add(w.Skew[w.running.Function])
}
