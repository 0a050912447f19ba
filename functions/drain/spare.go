package drain

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/drains"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/core/plans"
	"github.com/nodemend/nodemend/shared/core/pods"
	"github.com/nodemend/nodemend/shared/core/view"
	"github.com/nodemend/nodemend/shared/text"
)

// Spares reports whether the drain must stand still for a pod that is protected, or may finish.
func Spares(v *view.View, left pods.Sorted) bool {
	plan := v.Plan()
	drain := &plan.Drain
	if protected := drains.Protected(v, left); len(protected) > 0 {
		standStill(v, api.DoNotDisrupt, drains.SparedFor(protected), protected, "must not be disrupted", time.Time{})
		drain.AskedAt = nil
		if !drain.Prepared && plan.HyperNode == nil {
			plans.FreeSlot(v)
			plan.Work = nil
		}
		return true
	}
	// With no kubelet to report it, no pod would be seen to finish.
	if drain.Prepared || drain.AskedAt != nil || !faults.IsReady(v.Node) {
		return false
	}
	// An edit can change whom the rule waits for as well as how long, and both promises hold.
	live, _ := v.LiveProcedure()
	return letFinish(v, left, plan.Procedure.WaitFor) || letFinish(v, left, live.WaitFor)
}

func letFinish(v *view.View, left pods.Sorted, rule *api.WaitFor) bool {
	drain, awaited := &v.Plan().Drain, pods.Awaited(left.Evict, rule)
	if len(awaited) == 0 {
		return false
	}
	drain.WaitingSince = cmp.Or(drain.WaitingSince, v.Stamp())
	until := drain.WaitingSince.Add(rule.Timeout.Or(0)).Truncate(time.Second)
	if v.Reached(until) {
		return false
	}
	standStill(v, api.WaitingForPods, fmt.Sprintf("Letting pods finish, until %s at the latest: %s.", view.Clock(until), pods.Names(awaited)), awaited, "may finish", until)
	return true
}

// CheckpointRequest is what one pod is told.
type CheckpointRequest struct {
	Pod      *corev1.Pod
	Reason   string
	Deadline time.Time
}

// Checkpoints reports whether the drain waits for pods to save their work, and
// returns the requests that have yet to be made. Peers are their gangs' pods on other nodes.
func Checkpoints(v *view.View, local, peers []*corev1.Pod) (requests []CheckpointRequest, waits bool) {
	plan := v.Plan()
	drain := &plan.Drain
	candidates := peers
	if faults.IsReady(v.Node) { // It takes a kubelet to tell a pod.
		candidates = slices.Concat(local, peers)
	}
	askedAt := cmp.Or(drain.AskedAt, v.Stamp())
	most := v.Policy().MaxCheckpoint()
	if drain.AskedAt != nil && drain.MaxCheckpoint != nil {
		most = max(most, drain.MaxCheckpoint.Duration)
	}
	var saving []*corev1.Pod
	var until time.Time
	for _, pod := range candidates {
		checkpoint := pods.CheckpointOf(pod, askedAt.Time, v.Now, most)
		if !v.Now.Before(checkpoint.Deadline) {
			continue
		}
		if saving = append(saving, pod); checkpoint.Deadline.After(until) {
			until = checkpoint.Deadline
		}
		if !checkpoint.Asked {
			requests = append(requests, CheckpointRequest{pod, plans.Cause(plan) + " on " + v.Name, checkpoint.Deadline})
		}
	}
	if len(saving) == 0 {
		return nil, false
	}
	drain.AskedAt, drain.MaxCheckpoint = askedAt, &metav1.Duration{Duration: most}
	slices.SortFunc(saving, func(a, b *corev1.Pod) int { return cmp.Compare(pods.Name(a), pods.Name(b)) })
	message := fmt.Sprintf("Asked pods to save their work, by %s at the latest: %s.", view.Clock(until), pods.Names(saving))
	if gangs := pods.Gangs(saving); len(gangs) > 0 {
		message += fmt.Sprintf(" All of the %s is asked, so that it restarts once.", gangs[0].Name)
	}
	if len(requests) == 0 {
		drain.Unasked = ""
	}
	standStill(v, api.Checkpointing, message+" "+drain.Unasked, saving, "saving its work", until)
	return requests, true
}

// notAsked records that the API server refused a request for a checkpoint.
func notAsked(v *view.View, pod *corev1.Pod, refusal error) {
	if drain := &v.Plan().Drain; drain.Unasked == "" {
		drain.Unasked = fmt.Sprintf("The request can't be put on %s, whose deadline holds all the same: %s", pods.Name(pod), text.Clean(refusal.Error(), 300))
		v.Progress("%s", drain.Unasked)
	}
}

func standStill(v *view.View, reason api.Reason, message string, on []*corev1.Pod, why string, until time.Time) {
	drain := &v.Plan().Drain
	if drain.CountedAt != nil {
		drains.Count(v, nil)
	}
	drain.Remaining, drain.Blockers, drain.Until = len(on), nil, nil
	for _, pod := range text.First(on, maxBlockers) {
		drain.Blockers = append(drain.Blockers, api.Blocker{Pod: pods.Name(pod), Why: why})
	}
	if !until.IsZero() {
		drain.Until = new(metav1.NewTime(until))
	}
	v.Say(reason, message)
}
