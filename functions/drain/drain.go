// Package drain empties a node, by eviction alone.
package drain

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/drains"
	"github.com/nodemend/nodemend/shared/core/plans"
	"github.com/nodemend/nodemend/shared/core/pods"
	"github.com/nodemend/nodemend/shared/core/view"
	"github.com/nodemend/nodemend/shared/events"
	"github.com/nodemend/nodemend/shared/pass"
	"github.com/nodemend/nodemend/shared/text"
)

// New returns the function.
func New(env pass.Env) events.Handler { return env.Handler(pass.When(view.Drain, drain)) }

func drain(ctx context.Context, p *pass.Pass) error {
	running, err := p.Env.Cluster.Pods(ctx, p.Name)
	if err != nil {
		return err
	}
	if unknown, err := drains.Rescope(p.View, running); err != nil || awaitsHolders(p.View, unknown) {
		return err
	}
	progress := &p.Plan().Drain
	left := sortPods(p.View, running)
	if left.Remaining() == 0 {
		markDrained(p.View, left)
		return nil
	}
	if said := p.Status().Message; Spares(p.View, left) {
		if said != p.Status().Message {
			p.WarnOfAnnotations(ctx, pods.Protected(left.Evict))
		}
		return nil
	}
	if !progress.Prepared {
		if waits, err := prepare(ctx, p, left); waits {
			return err
		}
	}
	if len(left.Evict) > 0 {
		if err := p.Commit(ctx); err != nil {
			return err
		}
	}
	StartDrain(p.View)
	var refused []api.Blocker
	leaving := left.Terminating
	for _, pod := range left.Evict {
		switch err := p.Env.Cluster.Evict(ctx, pod); {
		case err == nil:
			p.TellPod(ctx, pod, pass.EvictedForRepair, fmt.Sprintf("Evicted from the node %s for %s. To see more: nodemend why %[1]s", p.Name, plans.Cause(p.Plan())))
			fallthrough
		case apierrors.IsNotFound(err), apierrors.IsConflict(err):
			// A conflict is another pod under the same name, which the next pass sees.
			pods.NoteEvicted(pod, left.Evict, progress)
			leaving = append(leaving, pod)
		case ctx.Err() != nil:
			return err
		default:
			refused = append(refused, api.Blocker{Pod: pods.Name(pod), Why: refusal(err)})
		}
	}
	Draining(p.View, refused, terminating(leaving))
	return nil
}

func refusal(err error) string {
	if cause, found := apierrors.StatusCause(err, policyv1.DisruptionBudgetCause); found {
		return text.Clean(cause.Message, 200)
	}
	return text.Clean("eviction failed: "+err.Error(), 200)
}

func terminating(leaving []*corev1.Pod) []api.Blocker {
	blockers := make([]api.Blocker, len(leaving))
	for i, pod := range leaving {
		blockers[i] = api.Blocker{Pod: pods.Name(pod), Why: pods.Leaving + "; of " + pods.Owner(pod)}
	}
	slices.SortFunc(blockers, func(a, b api.Blocker) int { return strings.Compare(a.Pod, b.Pod) })
	return blockers
}
