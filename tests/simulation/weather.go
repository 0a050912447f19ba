package simulation

import (
	"errors"
	"fmt"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"

	"github.com/nodemend/nodemend/shared/events"
	"github.com/nodemend/nodemend/sim/world"
)

const (
	longestStall = 8 * time.Minute
	// cloudPatience is when nodemend's client hangs up on the cloud.
	cloudPatience = 20 * time.Second
)

var errInjected = errors.New("the connection broke")

// weather holds the chances of mishaps: for each event, and for each moment before and after an exchange.
type weather struct {
	Drop, Delay, Repeat                       float64
	Race, Stall, Crash, Kill, Fail, RedisLoss float64
}

func (r *run) drawWeather() weather {
	some := func(chances ...float64) float64 { return pick(r.dice, append(chances, 0, 0)...) }
	return weather{
		Drop: some(0.05, 0.3), Delay: some(0.05, 0.3), Repeat: some(0.05, 0.3),
		Race: some(0.01, 0.04), Stall: some(0.001, 0.005), Crash: some(0.002, 0.01), Kill: some(0.001), Fail: some(0.005, 0.03),
		RedisLoss: some(0.01, 0.1),
	}
}

func (r *run) fate(e event.Event) (fate world.Fate) {
	switch {
	case r.chance(r.weather.Drop):
		fate.Drop, fate.Refuse = true, r.chance(0.3)
		r.result.Seen["event lost"]++
	case r.chance(r.weather.Delay):
		fate.Delay = pick(r.dice, r.upTo(time.Second), r.upTo(3*time.Minute))
		r.result.Seen["event late"]++
	}
	if e.Subject() != "" && r.chance(r.weather.Repeat) {
		fate.Repeats = []time.Duration{pick(r.dice, 0, r.upTo(time.Second), r.upTo(5*time.Minute))}
		r.result.Seen["event repeated"]++
	}
	return fate
}

// point is a moment just before or just after a pass's exchange with the cluster, the cloud or Redis.
type point struct {
	when, what, object string
	// weight scales the chances: a write is rarer than a read, and more can go wrong around it.
	weight float64
}

func (p point) String() string { return fmt.Sprint(p.when, " ", p.what, " ", p.object) }

// twist lets the weather have its way with the running pass. It returns how long the pass stalled, and whether the exchange fails.
func (r *run) twist(at point) (stalled time.Duration, fails bool) {
	pass, name := r.Running(), r.actor().Name
	hits := func(chance float64) bool { return r.chance(min(chance*at.weight, 0.3)) }
	switch {
	case hits(r.weather.Race):
		stalled = pick(r.dice, 0, r.upTo(time.Second), r.upTo(5*time.Second))
		r.note("passes interleaved", "%s is overtaken for %s %s", name, stalled, at)
		if subject := pass.Event.Subject(); subject != "" && r.chance(0.7) {
			r.Send(pick(r.dice, pass.Event, r.hint(subject), r.hint(r.anyNode())))
		}
	case hits(r.weather.Stall):
		stalled = pick(r.dice, r.upTo(time.Minute), r.upTo(longestStall), longestStall)
		r.note("stall", "%s stalls for %s %s", name, stalled, at)
	case hits(r.weather.Crash):
		r.note("crash", "%s crashes %s", name, at)
		r.blindIf(pass, 0)
		r.Crash()
	case hits(r.weather.Kill):
		r.note("crash", "the whole process dies in %s, %s", name, at)
		r.check.Blind(0)
		r.Restart()
	case hits(r.weather.Fail):
		r.note("error "+at.when+" the effect", "%s gets an error %s", name, at)
		r.blindIf(pass, 0)
		return 0, true
	default:
		return 0, false
	}
	r.blindIf(pass, stalled)
	r.Stall(stalled)
	return stalled, false
}

func (r *run) blindIf(pass *world.Pass, d time.Duration) {
	if pass.Function == "watch" {
		r.check.Blind(d)
	}
}

func (r *run) hint(node string) event.Event {
	r.serial++
	return events.New(pick(r.dice, events.Routed()...), "anyone", fmt.Sprint(r.serial), node, r.Now())
}

// forgeEvents posts what someone who has reached the broker might: every hint, and claims of faults.
func (r *run) forgeEvents() {
	name := r.busyNode()
	r.note("forged events", "someone posts every kind of event about %s to the broker", name)
	claim := map[string]string{
		"node": name, "type": xid48, "status": "True", "approved": "true",
		"instanceId": r.Fleet.ID(name), "eventId": "e-forged", "eventType": "SystemMaintenance.Reboot", "eventStatus": "Scheduled",
	}
	for _, kind := range append(events.Routed(), events.ConditionReported, events.ECSPrefix+"Instance:SystemMaintenance.Reboot:Scheduled") {
		r.serial++
		e := events.New(kind, events.ECSSource, fmt.Sprint(r.serial), name, r.Now())
		if err := e.SetData(event.ApplicationJSON, claim); err != nil {
			panic(err)
		}
		r.Send(e)
	}
}
