// Package world runs the real functions, routed by the real Triggers, against a
// cluster in memory, simulated machines and a simulated cloud. Time is virtual and
// jumps to whatever is due next, and only one thing runs at a time, so an
// hour takes milliseconds and the same test always goes the same way.
//
//	w := world.For(t, world.Options{})
//	w.Fleet.Add(machines.Spec{Name: "gpu-1", GPUs: 8})
//	w.ApplyPolicy("mode: Enforce\nrules: [{faults: [gpu]}]")
//	w.Fleet.Break("gpu-1", "NvidiaXID48Error")
//	w.AwaitHealed("gpu-1")
package world

import (
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/redis/go-redis/v9"

	"github.com/nodemend/nodemend/shared/transport/broker"
	"github.com/nodemend/nodemend/sim/machines"
	"github.com/nodemend/nodemend/sim/memcluster"
	"github.com/nodemend/nodemend/sim/simcloud"
	"github.com/nodemend/nodemend/sim/webhook"
	"github.com/nodemend/nodemend/triggers"
)

// How long things take, unless Options changes that.
const (
	RebootTime    = 2 * time.Minute
	RepairTime    = 30 * time.Minute
	CommandTime   = 5 * time.Second
	DiagnosisTime = time.Minute
	PodStart      = 10 * time.Second
	PodStop       = 5 * time.Second
	GPUStart      = 15 * time.Second
)

// Epoch is when a world begins.
var Epoch = time.Date(2031, time.May, 6, 3, 0, 0, 0, time.UTC)

const accessKey = "simulated"

// Options sets up a World. The zero value works. Changes to World.Options for
// nodemend itself take effect at the next Restart.
type Options struct {
	// Cloud and Machines may change the simulation's settings.
	Cloud    func(*simcloud.Options)
	Machines func(*machines.Options)

	NoCredentials, NoReceivers, DryRun bool
	// Karpenter gives nodemend the right to NodeClaims.
	Karpenter bool
	// These have nodemend's defaults.
	Resync, PollInterval, SummaryInterval time.Duration
	// Heartbeat is off by default, as it would keep a calm world busy.
	Heartbeat time.Duration
	// Service is the repair service that a rule can name as Service.
	Service http.Handler
	// Chat, if set, plays a Slack channel that hears of alerts too.
	Chat http.Handler
	// Log gets the functions' logs, which are otherwise dropped.
	Log *slog.Logger
}

// World is a cluster with nodemend running in it. It is not safe for concurrent use.
type World struct {
	Options Options
	Cluster *memcluster.Cluster
	Cloud   *simcloud.Cloud
	Fleet   *machines.Fleet
	// Redis is the server: FlushAll empties it, and SetError takes it down.
	Redis   *miniredis.Miniredis
	Webhook *webhook.Receiver
	// OnEvent, if set, decides the fate of each event that the broker takes.
	OnEvent func(event.Event) Fate
	// OnPass, if set, is told how each call of a function ended.
	OnPass func(function string, e event.Event, err error)
	// OnRedis, if set, sees each command before and after Redis does. An error takes the place of the reply.
	OnRedis func(command string, moment simcloud.Moment) error
	// OnBMC is the same for the requests of repair to a node's BMC.
	OnBMC func(node string, request *http.Request, moment simcloud.Moment) error
	// OnClaimDeleted is machines.Karpenter's OnDelete, from the next Start on.
	OnClaimDeleted func(node, machine string, performed bool) error
	// Skew is how far ahead each function's clock is, by its name.
	Skew map[string]time.Duration
	// WatchLag is how late watch learns of changes from now on.
	WatchLag time.Duration

	now time.Time
	// running is the pass whose code is on the stack, or nil.
	running   *Pass
	routes    *broker.Routes
	redis     *redis.Client
	snapshots int
	notebook  memcluster.Notebook
	// healer is nil while nodemend is down.
	healer *healer
	test   Test
}

// Test is what a World needs of a *testing.T.
type Test interface {
	Helper()
	Cleanup(func())
	Fatalf(format string, args ...any)
}

// For returns a world that closes when the test ends, and fails the test where another would panic.
func For(t Test, options Options) *World {
	t.Helper()
	w, err := New(options)
	if err != nil {
		t.Fatalf("%v", err)
	}
	t.Cleanup(w.Close)
	w.test = t
	return w
}

// New returns a world with no machines and no policy, which must be closed. Its
// methods panic when given a scene that can't be, or when a wait runs out.
func New(options Options) (*World, error) {
	routes, err := broker.Load(triggers.FS)
	if err != nil {
		return nil, err
	}
	w := &World{Options: options, now: Epoch, routes: routes, Webhook: &webhook.Receiver{}, test: noTest{}}
	if w.Redis, err = miniredis.Run(); err != nil {
		return nil, fmt.Errorf("starting the embedded Redis on loopback: %w", err)
	}
	w.Redis.SetTime(w.now)
	// The client's retries would wait in real time.
	w.redis = redis.NewClient(&redis.Options{Addr: w.Redis.Addr(), MaxRetries: -1, DialerRetries: 1, ReadTimeout: time.Minute})
	w.redis.AddHook(redisHook{w})

	cloud := simcloud.Options{
		Now: w.Now, AccessKeyID: accessKey, AccessKeySecret: accessKey,
		RebootTime: RebootTime, RepairTime: RepairTime, CommandTime: CommandTime, DiagnosisTime: DiagnosisTime,
	}
	if options.Cloud != nil {
		options.Cloud(&cloud)
	}
	fleet := machines.Options{Now: w.Now, PodStart: PodStart, PodStop: PodStop, GPUStart: GPUStart}
	if options.Machines != nil {
		options.Machines(&fleet)
	}
	w.Cluster, w.Cloud = memcluster.New(w.Now), simcloud.New(cloud)
	w.Fleet = machines.New(w.Cluster, w.Cloud, fleet)
	w.Start()
	return w, nil
}

// Close frees the world's Redis.
func (w *World) Close() {
	w.Stop()
	_ = w.redis.Close()
	w.Redis.Close()
}

// Now is the virtual time.
func (w *World) Now() time.Time { return w.now }

type noTest struct{}

func (noTest) Helper()                           {}
func (noTest) Cleanup(func())                    {}
func (noTest) Fatalf(format string, args ...any) { panic(fmt.Sprintf("world: "+format, args...)) }

func (w *World) check(err error) {
	w.test.Helper()
	if err != nil {
		w.test.Fatalf("%v", err)
	}
}
