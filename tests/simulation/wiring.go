package simulation

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodemend/nodemend/sim/memcluster"
	"github.com/nodemend/nodemend/sim/simcloud"
	"github.com/nodemend/nodemend/tests/simulation/checker"
)

// wire puts the weather and the checker between nodemend and all that it talks to.
func (r *run) wire() {
	for _, err := range []error{r.Cluster.Watch(context.Background(), newNarrator(r)), r.Cluster.Watch(context.Background(), r.check)} {
		if err != nil {
			panic(err)
		}
	}
	r.OnEvent, r.OnRedis = r.fate, r.aroundRedis
	r.Cluster.Intercept(r.beforeRequest)
	r.Cluster.InterceptReplies(r.afterRequest)
	r.Cloud.Intercept(r.aroundCall)
	r.OnBMC, r.Fleet.OnBMCOrder, r.OnClaimDeleted = r.aroundBMC, r.bmcOrdered, r.claimDeleted
}

// actor is the checker's side of the running pass, or nil.
func (r *run) actor() *checker.Pass {
	pass := r.Running()
	if pass != nil && r.passes[pass] == nil {
		r.passes[pass] = r.check.Begin(fmt.Sprintf("%s#%d", pass.Function, len(r.passes)+1))
		if pass.Function == "repair" || pass.Function == "plan" {
			r.check.SeePods(r.passes[pass])
		}
	}
	return r.passes[pass]
}

func pointOf(when string, request memcluster.Request) point {
	at := point{when, request.Verb + " " + request.Resource, request.Name, 1}
	switch {
	case request.Resource == "events":
		at.weight = 0.1
	case request.Write() && request.Resource == "jobs":
		at.weight = 15
	case request.Write():
		at.weight = 3
	}
	return at
}

func (r *run) beforeRequest(request memcluster.Request) error {
	if r.actor() == nil {
		return nil
	}
	if r.apiDown {
		return errInjected
	}
	r.landPodAtBarrier(request)
	if stalled, fails := r.twist(pointOf("before", request)); fails || r.timesOut(request, stalled) {
		return pick[error](r.dice, errInjected, apierrors.NewTooManyRequests("the API server is busy", 1))
	}
	if request.Resource == "pods/eviction" {
		r.evicting = r.findPod(request.Name)
	}
	return nil
}

// timesOut plays the deadline that a repair's call has, which the client keeps in real time.
func (r *run) timesOut(request memcluster.Request, stalled time.Duration) bool {
	return stalled >= cloudPatience && r.Running().Function == "repair" && strings.HasSuffix(request.Resource, "jobs")
}

func (r *run) findPod(name string) *corev1.Pod {
	for _, node := range r.names {
		pods := r.Pods(node)
		if i := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return pod.Name == name }); i >= 0 {
			return pods[i]
		}
	}
	return nil
}

func (r *run) afterRequest(request memcluster.Request, err error) error {
	pass := r.actor()
	if pass == nil {
		return err
	}
	r.check.Requested(pass, request.Verb, request.Resource, request.Name)
	switch node := r.Running().Event.Subject(); {
	case request.Resource == "jobs" && request.Verb == "create":
		r.note("Job", "%s creates the Job %s for %s (performed: %t)", pass.Name, request.Name, node, err == nil)
		r.check.JobCreated(pass, node, request.Name, err == nil)
	case request.Resource == "pods/eviction" && apierrors.IsTooManyRequests(err):
		r.check.Refused(r.evicting)
	case err != nil:
	case request.Resource == "pods/eviction":
		r.note("eviction", "%s evicts %s from %s", pass.Name, request.Name, r.evicting.Spec.NodeName)
		r.check.Evicted(pass, r.evicting)
	case request.Resource == "pods" && request.Write():
		r.note("checkpoint", "%s asks %s to save its work, for %s", pass.Name, request.Name, node)
		if pod := r.findPod(request.Name); pod != nil {
			r.check.Annotated(pass, node, pod)
		}
	}
	at := pointOf("after", request)
	if request.Resource == "repairplans/status" {
		if plan := r.Status(request.Name).Plan; plan != nil && plan.Unsettled() {
			at.weight = 40 // The intent is written, and the call not yet made.
		}
	}
	if stalled, fails := r.twist(at); fails || r.timesOut(request, stalled) {
		return errInjected
	}
	return err
}

func (r *run) aroundCall(call simcloud.Call, moment simcloud.Moment) (drop bool) {
	pass := r.actor()
	r.result.Calls[CloudCall{r.Running().Function, call.Action}] = true
	at := point{strings.ToLower(string(moment)), call.Action, call.Target, 1}
	switch {
	case r.cloudDown && moment == simcloud.Before:
		return true
	case !call.Mutating:
	case moment == simcloud.Before:
		at.weight = 15
	default:
		at.weight = 15
		r.note("call "+call.Action, "%s calls %s on %s (performed: %t)", pass.Name, call.Action, r.nameOf(call.Target), call.Performed)
		r.check.Called(pass, checker.Call{Action: call.Action, Target: call.Target, Performed: call.Performed})
	}
	stalled, fails := r.twist(at)
	return fails || stalled >= cloudPatience
}

func (r *run) aroundRedis(command string, moment simcloud.Moment) error {
	if r.redisDown {
		return errInjected
	}
	at := point{strings.ToLower(string(moment)), "Redis", command, 1}
	if function := r.Running().Function; strings.HasPrefix(command, "eval") && function != "notify" {
		at.weight = 3
		if moment == simcloud.After {
			r.snapshots = append(r.snapshots, r.SnapshotRedis())
		} else if function == "plan" && r.chance(3*r.weather.RedisLoss) || r.chance(r.weather.RedisLoss) {
			r.loseRedisData()
		}
	}
	if _, fails := r.twist(at); fails {
		return errInjected
	}
	return nil
}
