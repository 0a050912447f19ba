package world

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/nodemend/nodemend/functions"
	"github.com/nodemend/nodemend/functions/notify"
	"github.com/nodemend/nodemend/shared/events"
	"github.com/nodemend/nodemend/shared/pass"
	"github.com/nodemend/nodemend/shared/provider/alibaba"
	"github.com/nodemend/nodemend/shared/provider/owner"
	"github.com/nodemend/nodemend/shared/provider/redfish"
	"github.com/nodemend/nodemend/shared/transport/external"
	"github.com/nodemend/nodemend/sim/machines"
	"github.com/nodemend/nodemend/sim/simbmc"
	"github.com/nodemend/nodemend/sim/simcloud"
)

// Token is the push token.
const Token = "the-world-s-own-push-token"

// Service is the name of Options.Service.
const Service = "bmc"

// healer is all that a nodemend process holds in memory, and so all that is lost with it.
type healer struct {
	ctx      context.Context
	cancel   context.CancelFunc
	env      pass.Env
	leaders  []*leader
	handlers map[string]events.Handler
	ingest   http.Handler
	// agenda holds what the process is yet to do, soonest first.
	agenda []errand
	// stalled holds the passes that wait in Stall.
	stalled []*Pass
}

type errand struct {
	at time.Time
	do func()
}

// plan puts work on the agenda, behind any other of the same time.
func (h *healer) plan(at time.Time, do func()) {
	i := sort.Search(len(h.agenda), func(i int) bool { return h.agenda[i].at.After(at) })
	h.agenda = slices.Insert(h.agenda, i, errand{at, do})
}

// Env is what the functions are given.
func (w *World) Env() pass.Env {
	env := pass.Env{
		Cluster: w.Cluster, Redis: w.redis, Now: w.clock, DryRun: w.Options.DryRun,
		Log: cmp.Or(w.Options.Log, slog.New(slog.DiscardHandler)),
	}
	if !w.Options.NoCredentials {
		client, err := alibaba.New(alibaba.Config{
			Credentials: alibaba.StaticCredentials(accessKey, accessKey), Region: w.Cloud.Region(),
			Endpoint: "http://cloud.invalid", Transport: w.Cloud.Transport(),
		})
		w.check(err)
		env.Providers = client.Providers()
	}
	var bmcs []redfish.Machine
	for _, node := range w.Fleet.WithBMCs() {
		bmcs = append(bmcs, redfish.Machine{Node: node, URL: "https://" + node + bmcDomain})
	}
	if len(bmcs) > 0 {
		// A poll that went on by itself would make one run differ from the next.
		options := redfish.Options{Password: simbmc.Password, Transport: bmcNetwork{w}, Patience: time.Hour}
		env.Providers = append(env.Providers, redfish.New(redfish.Config{Username: simbmc.Username, Machines: bmcs}, options))
	}
	if w.Options.Karpenter {
		env.Providers = append(env.Providers, owner.Providers(machines.Karpenter{Fleet: w.Fleet, OnDelete: w.OnClaimDeleted})...)
	}
	if w.Options.Service != nil {
		var err error
		env.Services, err = external.Parse([]string{Service + "=http://service.invalid"}, Token)
		w.check(err)
		env.Services.Transport = inProcess{w.Options.Service}
	}
	return env
}

// Start starts nodemend, unless it runs. It is told of the BMCs of the machines that there are by then.
func (w *World) Start() {
	if w.healer != nil {
		return
	}
	env := w.Env()
	receivers := []string{"webhook=http://webhook.invalid/"}
	if w.Options.NoReceivers {
		receivers = nil
	}
	network := http.NewServeMux()
	network.Handle("webhook.invalid/", w.Webhook)
	if w.Options.Chat != nil {
		receivers = append(receivers, "slack=http://chat.invalid/")
		network.Handle("chat.invalid/", w.Options.Chat)
	}
	alerts, err := notify.Load(receivers, "")
	w.check(err)
	alerts.Transport, alerts.Notebook = inProcess{network}, &w.notebook
	h := &healer{
		env:      env,
		handlers: functions.Handlers(env, functions.Options{Notify: alerts}),
		ingest:   functions.Ingester(env, Token, sink{w}),
	}
	h.ctx, h.cancel = context.WithCancel(context.Background())
	w.elect(h)
	w.healer = h
}

// Stop kills nodemend, with the events in flight. Redis keeps its data. Called
// from a hook of the cluster or the cloud, it ends the pass there and doesn't return.
func (w *World) Stop() { w.kill(func() {}) }

// Restart is Stop and then Start.
func (w *World) Restart() { w.kill(w.Start) }

func (w *World) kill(then func()) {
	if h := w.healer; h != nil {
		h.cancel()
		for len(h.stalled) > 0 {
			w.enter(h.stalled[0], h.stalled[0].stop)
		}
	}
	w.healer = nil
	then()
	w.unwindIfDead()
}

// inProcess is a transport that calls a handler.
type inProcess struct{ http.Handler }

func (t inProcess) RoundTrip(request *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	t.ServeHTTP(recorder, request)
	return recorder.Result(), nil
}

const bmcDomain = ".bmc.invalid"

// bmcNetwork leads to each machine's BMC.
type bmcNetwork struct{ *World }

func (n bmcNetwork) RoundTrip(request *http.Request) (*http.Response, error) {
	node := strings.TrimSuffix(request.URL.Host, bmcDomain)
	// A poll reads on goroutines of its own, which can't be stalled.
	seen := func(moment simcloud.Moment) error {
		if n.OnBMC == nil || n.running == nil || n.running.Function != "repair" {
			return nil
		}
		return n.OnBMC(node, request, moment)
	}
	if err := seen(simcloud.Before); err != nil {
		return nil, err
	}
	reply, _ := inProcess{n.Fleet.BMC(node)}.RoundTrip(request)
	if err := seen(simcloud.After); err != nil {
		return nil, errors.Join(err, reply.Body.Close())
	}
	return reply, nil
}
