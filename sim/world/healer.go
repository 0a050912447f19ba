package world

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"

	"github.com/nodemend/nodemend/functions/cordon"
	"github.com/nodemend/nodemend/functions/diagnose"
	"github.com/nodemend/nodemend/functions/drain"
	"github.com/nodemend/nodemend/functions/ingest"
	"github.com/nodemend/nodemend/functions/notify"
	"github.com/nodemend/nodemend/functions/plan"
	"github.com/nodemend/nodemend/functions/repair"
	"github.com/nodemend/nodemend/functions/translate"
	"github.com/nodemend/nodemend/functions/verify"
	"github.com/nodemend/nodemend/functions/watch"
	"github.com/nodemend/nodemend/shared/cloud/alibaba"
	"github.com/nodemend/nodemend/shared/events"
	"github.com/nodemend/nodemend/shared/step"
)

// Token is the push token.
const Token = "the-world-s-own-push-token"

// healer is all that a nodemend process holds in memory, and so all that is lost with it.
type healer struct {
	ctx      context.Context
	cancel   context.CancelFunc
	watch    *watch.Watch
	handlers map[string]events.Handler
	ingest   http.Handler
	// queue holds the deliveries to come, soonest first.
	queue []*delivery
	// working is true while the process's code is on the stack.
	working bool
}

// killed unwinds a pass whose process has died.
type killed struct{}

// Env is what the functions are given.
func (w *World) Env() step.Env {
	env := step.Env{
		Cluster: w.Cluster, Redis: w.redis, Now: w.Now, DryRun: w.Options.DryRun,
		Log: cmp.Or(w.Options.Log, slog.New(slog.DiscardHandler)),
	}
	if !w.Options.NoCredentials {
		var err error
		env.Cloud, err = alibaba.New(alibaba.Config{
			Credentials: alibaba.StaticCredentials(accessKey, accessKey), Region: w.Cloud.Region(),
			Endpoint: "http://cloud.invalid", Transport: w.Cloud.Transport(),
		})
		w.check(err)
	}
	return env
}

// Start starts nodemend, unless it runs.
func (w *World) Start() {
	if w.healer != nil {
		return
	}
	env := w.Env()
	alerts, err := notify.Load([]string{"webhook=http://webhook.invalid"}, "")
	w.check(err)
	alerts.Transport = inProcess{w.Webhook}
	h := &healer{
		watch: watch.New(env, watch.Options{Resync: w.Options.Resync, PollInterval: w.Options.PollInterval}),
		handlers: map[string]events.Handler{
			"plan": plan.New(env), "cordon": cordon.New(env), "drain": drain.New(env), "repair": repair.New(env), "verify": verify.New(env),
			"translate": translate.New(env), "diagnose": diagnose.New(env), "notify": notify.New(env, alerts),
		},
		ingest: ingest.New(env, ingest.Options{Token: Token, Sink: sink{w}}),
	}
	h.ctx, h.cancel = context.WithCancel(context.Background())
	w.check(w.Cluster.Watch(h.ctx, h.watch))
	w.healer = h
}

// Stop kills nodemend, with the events in flight. Redis keeps its data. Called
// from a hook of the cluster or the cloud, it ends the pass there and doesn't return.
func (w *World) Stop() { w.kill(func() {}) }

// Restart is Stop and then Start.
func (w *World) Restart() { w.kill(w.Start) }

func (w *World) kill(then func()) {
	h := w.healer
	if h != nil {
		h.cancel()
	}
	w.healer = nil
	then()
	if h != nil && h.working {
		panic(killed{})
	}
}

// do runs the process's own code, and reports whether the process has survived it.
func (h *healer) do(work func()) (alive bool) {
	nested := h.working
	h.working = true
	defer func() {
		h.working = nested
		if h.ctx.Err() == nil {
			return
		}
		if cause := recover(); cause != nil && (nested || cause != killed{}) {
			panic(cause)
		}
	}()
	work()
	return true
}

// inProcess is a transport that calls a handler.
type inProcess struct{ http.Handler }

func (t inProcess) RoundTrip(request *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	t.ServeHTTP(recorder, request)
	return recorder.Result(), nil
}
