package ingest

import (
	"log/slog"
	"maps"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/nodemend/nodemend/shared/events"
	"github.com/nodemend/nodemend/shared/provider"
	"github.com/nodemend/nodemend/shared/text"
)

// The limits of one process. A rate is per second, and comes after its burst.
const (
	maxAlerts = 1000

	pushRate, pushBurst = 100, 2000
	// Requests without the token have a limit of their own, so that they take nothing from the others.
	strangerRate, strangerBurst = 10, 100
	pollRate, pollBurst         = 1, 20
	// No regular poll finds a spot reclaim, and they come by the hundred.
	reclaimRate, reclaimBurst = 5, 500

	// mergeFor is how long a hint counts as a repeat of one that was passed on.
	mergeFor = time.Minute
	// reclaimAgainAfter spaces the polls for one reclaim, whose large burst is meant for many.
	reclaimAgainAfter = 5 * time.Second

	// A list of all nodes is dear, and a suggestion for a misspelt name isn't needed each time.
	listEvery, listBurst = 10 * time.Second, 5

	logEvery, logBurst = 10 * time.Second, 10
)

type limits struct {
	pushes, strangers *rate.Limiter
	polls, reclaims   *rate.Limiter
	lists             *rate.Limiter

	mu       sync.Mutex
	passedOn map[provider.Push]time.Time
}

func newLimits() *limits {
	return &limits{
		pushes: rate.NewLimiter(pushRate, pushBurst), strangers: rate.NewLimiter(strangerRate, strangerBurst),
		polls: rate.NewLimiter(pollRate, pollBurst), reclaims: rate.NewLimiter(reclaimRate, reclaimBurst),
		lists: rate.NewLimiter(rate.Every(listEvery), listBurst), passedOn: map[provider.Push]time.Time{},
	}
}

// admit counts requests, or the further alerts of one.
func (l *limits) admit(now time.Time, count int) error {
	if l.pushes.AllowN(now, count) {
		return nil
	}
	return problem(http.StatusTooManyRequests, "too many pushes or alerts (the limit is %d a second); send this again later", pushRate)
}

// admitPoll reports whether a push gets a poll of its own. One that has nothing
// new to say gets it only while half the burst is left for those that have.
func (l *limits) admitPoll(now time.Time, p provider.Push) (bool, error) {
	bucket := l.polls
	if p.Type == events.SpotInterruption {
		bucket = l.reclaims
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	nothingNew := p.Hint == events.Hint{} || now.Sub(l.passedOn[p]) < mergeFor
	switch {
	case bucket == l.reclaims && now.Sub(l.passedOn[p]) < reclaimAgainAfter,
		nothingNew && bucket.TokensAt(now) < float64(bucket.Burst()/2+1):
		return false, nil
	case !bucket.AllowN(now, 1):
		return false, problem(http.StatusTooManyRequests, "too many pushes ask for a poll (the limit is %.0f a second); send this again later%s", bucket.Limit(), unlessReclaim(p, orWait))
	}
	return true, nil
}

func (l *limits) notePoll(now time.Time, p provider.Push) {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.passedOn, func(_ provider.Push, at time.Time) bool { return now.Sub(at) >= mergeFor })
	l.passedOn[p] = now
}

// sparseLog keeps a flood of refusals from becoming one of lines.
type sparseLog struct {
	log      *slog.Logger
	limiter  *rate.Limiter
	unlogged atomic.Int64
}

func newSparseLog(log *slog.Logger) *sparseLog {
	return &sparseLog{log: log, limiter: rate.NewLimiter(rate.Every(logEvery), logBurst)}
}

func (s *sparseLog) warn(now time.Time, message, cause string, facts ...any) {
	if !s.limiter.AllowN(now, 1) {
		s.unlogged.Add(1)
		return
	}
	if unlogged := s.unlogged.Swap(0); unlogged > 0 {
		facts = append(facts, "unloggedBefore", unlogged)
	}
	s.log.Warn(message, append(facts, "error", text.Clean(cause, maxLine))...)
}
