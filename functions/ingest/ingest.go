// Package ingest is the one public function. It writes the faults that callers
// with the push token report, and turns the cloud's pushes into hints to poll.
package ingest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nodemend/nodemend/shared/events"
	"github.com/nodemend/nodemend/shared/pass"
	"github.com/nodemend/nodemend/shared/text"
	"github.com/nodemend/nodemend/shared/transport/endpoint"
)

const (
	requestTimeout = 45 * time.Second
	maxLine        = 600
)

// Options sets up the function.
type Options struct {
	// Token is the push token. Without one, every request is refused.
	Token string
	// Sink takes the hints.
	Sink events.Sender
}

// New returns the function.
func New(env pass.Env, options Options) http.Handler {
	env.Messenger = true
	return &ingester{
		env: env, token: strings.TrimSpace(options.Token), sink: options.Sink,
		limits: newLimits(), refusals: newSparseLog(env.Log), strangers: newSparseLog(env.Log),
	}
}

type ingester struct {
	env   pass.Env
	token string
	sink  events.Sender
	// pushes keeps apart the ids of hints sent at one instant.
	pushes atomic.Int64

	limits *limits
	// strangers is for requests that don't get past the token, which would otherwise hide the other refusals.
	refusals, strangers *sparseLog
}

// route serves one path, and says in a line for each thing sent what became of it.
type route func(*ingester, http.ResponseWriter, *http.Request) ([]string, error)

var routes = map[string]route{
	"/events":            (*ingester).cloudEvent,
	"/push/cloudmonitor": (*ingester).cloudMonitor,
	"/push/alertmanager": (*ingester).alertmanager,
}

func (in *ingester) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// A report must be written whole, even if the sender hangs up.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), requestTimeout)
	defer cancel()
	serve, err := in.route(w, r)
	if err != nil {
		if !in.limits.strangers.AllowN(in.env.Now(), 1) {
			err = problem(http.StatusTooManyRequests, "too many requests that can't be served; in this one, %v", err)
		}
		in.refuse(w, in.strangers, err)
		return
	}
	var lines []string
	if err = in.limits.admit(in.env.Now(), 1); err == nil {
		lines, err = serve(in, w, r.WithContext(ctx))
	}
	if err != nil {
		in.refuse(w, in.refusals, err)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	// The status is 200, since CloudMonitor is not known to take any other for success.
	for _, line := range lines {
		fmt.Fprintln(w, text.Clean(line, maxLine))
	}
}

func (in *ingester) refuse(w http.ResponseWriter, log *sparseLog, err error) {
	// Not the URL, which may hold the token.
	log.warn(in.env.Now(), "push refused", err.Error())
	if refusal, ok := errors.AsType[*endpoint.Problem](err); ok && refusal.Status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "10")
	}
	endpoint.WriteError(w, err)
}

// route finds what serves a request, if that has the token.
func (in *ingester) route(w http.ResponseWriter, r *http.Request) (route, error) {
	serve, known := routes[strings.TrimSuffix(r.URL.Path, "/")]
	if !known {
		return nil, problem(http.StatusNotFound, "no such path; POST to /events, /push/cloudmonitor or /push/alertmanager")
	}
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		return nil, problem(http.StatusMethodNotAllowed, "%.20s is not supported; use POST", r.Method)
	}
	return serve, in.authenticate(w, r)
}

func problem(status int, format string, args ...any) error {
	return &endpoint.Problem{Status: status, Message: fmt.Sprintf(format, args...)}
}

func malformed(format string, args ...any) error {
	return problem(http.StatusBadRequest, format, args...)
}

// didYouMean suggests the nearest name, or else gives the remedy.
func didYouMean(word string, among []string, remedy string) string {
	if near, ok := text.Nearest(word, among); ok {
		return fmt.Sprintf("did you mean %s?", near)
	}
	return remedy
}
