package notify

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/advice"
	"github.com/nodemend/nodemend/shared/core/policy"
	"github.com/nodemend/nodemend/shared/core/pools"
)

// A pool whose fuse is open, or that is at its cap, pages once, however many nodes wait in it.
// It has a cursor as a node has, under a name that no node can have, for as long as it needs a person.

const poolPrefix = "pool:"

// subject names the cursor that knows whether the notice's need lasts.
func (n *Notice) subject() string {
	if n.Node == "" {
		return poolPrefix + n.Pool
	}
	return n.Node
}

func isPool(subject string) bool { return strings.HasPrefix(subject, poolPrefix) }

// poolAsks returns a notice for each pool that needs a person, by its subject.
func (n *notifier) poolAsks(ctx context.Context) (map[string]Notice, error) {
	policies, err := n.env.Cluster.Policies(ctx)
	asks := map[string]Notice{}
	for _, p := range policy.CompileAll(policies) {
		for i := range p.Status.Pools {
			pool := &p.Status.Pools[i]
			if need := pools.NeedOf(p, pool, n.env.Now()); need.Reason != "" && !n.env.DryRun {
				ask := poolNotice(need.Reason, api.PoolKey(p.Name, pool.Name), need.Since)
				ask.Message, ask.Commands = need.Message, advice.ForPool(p, pool, need.Reason)
				asks[ask.subject()] = ask
			}
		}
	}
	return asks, err
}

func poolNotice(reason api.Reason, pool string, since time.Time) Notice {
	return Notice{
		ID: fmt.Sprintf("%s%s/%s/%d", poolPrefix, pool, reason, since.UnixMilli()), At: since.UTC().Truncate(time.Millisecond),
		Topic: api.TopicPlan, Severity: Critical, Reason: reason, Pool: pool,
	}
}

// collectPools moves what is new about the pools to the outboxes. Asking holds, for each route, the pools that needed a person before.
func (n *notifier) collectPools(ctx context.Context, asking []map[string]storedCursor) error {
	asks, err := n.poolAsks(ctx)
	if err != nil {
		return err
	}
	for i, r := range n.routes {
		subjects := slices.Concat(slices.Collect(maps.Keys(asking[i])), slices.Collect(maps.Keys(asks)))
		slices.Sort(subjects)
		for _, subject := range slices.Compact(subjects) {
			to, letters := r.advancePool(asking[i][subject].parse(), asks[subject], n.env.Now(), n.config.RemindEvery)
			// A race is lost only to a pass that has just read the policies.
			if _, err := n.move(ctx, r, subject, asking[i][subject], to, letters); err != nil {
				return err
			}
		}
	}
	return nil
}

// advancePool is advance for a pool, whose ask is the zero Notice if it needs nobody.
func (r *Receiver) advancePool(from cursor, ask Notice, now time.Time, remindEvery time.Duration) (to cursor, letters []letter) {
	if ask.Reason != "" && r.wants(&ask) {
		to.Need = need{Reason: ask.Reason, Pool: ask.Pool, Since: ask.At.UnixMilli()}
	}
	letters = r.end(from, to, poolNotice(from.Need.Reason, from.Need.Pool, time.UnixMilli(from.Need.Since)))
	if to.Need.exists() {
		letters = append(letters, r.ask(from, &to, ask, now, pace{every: remindEvery})...)
	}
	return to, letters
}
