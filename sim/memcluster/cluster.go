// Package memcluster is a Kubernetes cluster in memory, for tests and
// simulations. It has no goroutine, timer or randomness, so the same calls at
// the same times give the same result. The suite in tests/contract holds it to
// the real API server's behaviour, but it does not enforce the CRDs' schemas.
//
// The methods that set the scene return no error. They panic on an object that
// the API server would refuse, which is a mistake in the test.
package memcluster

import (
	"context"
	"slices"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	resourcev1 "k8s.io/api/resource/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/kube/cluster"
)

// Cluster is a cluster.Client and a cluster.Watcher, and is safe for concurrent use.
type Cluster struct {
	now func() time.Time

	mu sync.Mutex
	// revision numbers all writes, as etcd does.
	revision    int
	nodes       table[corev1.Node, *corev1.Node]
	pods        table[corev1.Pod, *corev1.Pod]
	events      table[corev1.Event, *corev1.Event]
	plans       table[api.RepairPlan, *api.RepairPlan]
	policies    table[api.RepairPolicy, *api.RepairPolicy]
	deployments table[appsv1.Deployment, *appsv1.Deployment]
	budgets     table[policyv1.PodDisruptionBudget, *policyv1.PodDisruptionBudget]
	cronJobs    table[batchv1.CronJob, *batchv1.CronJob]
	jobs        table[batchv1.Job, *batchv1.Job]
	slices      table[resourcev1.ResourceSlice, *resourcev1.ResourceSlice]
	// silentSince has an entry for each Node with a kubelet, which is zero while that heartbeats.
	silentSince map[string]time.Time
	// stirred holds the nodes whose Node or pods have changed since Stirred was called.
	stirred map[string]bool
	// settled is true while the controllers have nothing to do before due, or at all if that is zero.
	settled   bool
	due       time.Time
	watches   []watch
	requests  []Request
	intercept func(Request) error
	onReply   func(Request, error) error
	onPod     func(node string)
}

var (
	_ cluster.Client  = (*Cluster)(nil)
	_ cluster.Watcher = (*Cluster)(nil)
)

// New returns an empty cluster on the given clock; time.Now if nil.
func New(now func() time.Time) *Cluster {
	if now == nil {
		now = time.Now
	}
	c := &Cluster{now: now, silentSince: map[string]time.Time{}, stirred: map[string]bool{}}
	c.nodes.init(c, corev1.Resource("nodes"), cluster.Observer.ObserveNode)
	c.nodes.strip = cluster.StripNode
	c.plans.init(c, api.GroupVersion.WithResource("repairplans").GroupResource(), cluster.Observer.ObservePlan)
	c.plans.transmit = transmitPlan
	c.policies.init(c, api.GroupVersion.WithResource("repairpolicies").GroupResource(), cluster.Observer.ObservePolicy)
	c.slices.init(c, resourcev1.Resource("resourceslices"), observeSlice)
	c.slices.strip = cluster.StripSlice
	c.pods.init(c, corev1.Resource("pods"), nil)
	c.events.init(c, corev1.Resource("events"), nil)
	c.deployments.init(c, appsv1.Resource("deployments"), nil)
	c.budgets.init(c, policyv1.Resource("poddisruptionbudgets"), nil)
	c.cronJobs.init(c, batchv1.Resource("cronjobs"), nil)
	c.jobs.init(c, batchv1.Resource("jobs"), nil)
	c.nodes.changed = func(node *corev1.Node) { c.stir(node.Name) }
	c.pods.changed = func(pod *corev1.Pod) {
		if c.stir(pod.Spec.NodeName); c.onPod != nil {
			c.onPod(pod.Spec.NodeName)
		}
	}
	c.deployments.changed = func(*appsv1.Deployment) { c.settled = false }
	return c
}

// Request is one call of a cluster.Client method, in the words of an RBAC rule.
type Request struct {
	// Verb is get, list, create, update, patch or delete.
	Verb string
	// Resource includes the subresource, as in repairplans/status or pods/eviction.
	Resource string
	// Name is the object's, without a namespace. It is empty for a list.
	Name string
}

// Write reports whether the request asks for a change.
func (r Request) Write() bool { return r.Verb != "get" && r.Verb != "list" }

// Requests returns every call made through cluster.Client so far, refused ones too.
func (c *Cluster) Requests() []Request {
	defer c.lock()()
	return slices.Clone(c.requests)
}

// Intercept has each client request shown to hook before it is served; an error
// refuses it. The hook may call the cluster. A nil hook removes the last one.
func (c *Cluster) Intercept(hook func(Request) error) {
	defer c.lock()()
	c.intercept = hook
}

// InterceptReplies has hook see how each served request ended, once it has had its
// effect. The client gets the error that hook returns. The hook may call the cluster.
func (c *Cluster) InterceptReplies(hook func(Request, error) error) {
	defer c.lock()()
	c.onReply = hook
}

// WatchPods has hook told the node of each pod that is written or removed. It must not call the cluster.
func (c *Cluster) WatchPods(hook func(node string)) {
	defer c.lock()()
	c.onPod = hook
}

func (c *Cluster) lock() (unlock func()) {
	c.mu.Lock()
	return c.mu.Unlock
}

// admit records a request and asks the hook.
func (c *Cluster) admit(ctx context.Context, request Request) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	c.mu.Lock()
	c.requests = append(c.requests, request)
	hook := c.intercept
	c.mu.Unlock()
	if hook != nil {
		if err := hook(request); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// exchange serves a client request under the lock, between the two hooks.
func (c *Cluster) exchange(ctx context.Context, request Request, answer func() error) error {
	if err := c.admit(ctx, request); err != nil {
		return err
	}
	hook, err := func() (func(Request, error) error, error) {
		defer c.lock()()
		return c.onReply, answer()
	}()
	if hook != nil {
		return hook(request, err)
	}
	return err
}

// serve answers with a copy that the caller owns.
func serve[T any, P object[T]](ctx context.Context, c *Cluster, request Request, answer func() (P, error)) (P, error) {
	var stored P
	if err := c.exchange(ctx, request, func() (err error) { stored, err = answer(); return err }); err != nil {
		return nil, err
	}
	return stored.DeepCopy(), nil
}

// serveList answers with copies of the objects that match, or of all if match is nil.
func serveList[T any, P object[T]](ctx context.Context, t *table[T, P], match func(P) bool) ([]T, error) {
	var found []T
	err := t.cluster.exchange(ctx, Request{Verb: "list", Resource: t.resource.Resource}, func() error {
		for _, stored := range t.rows {
			if match == nil || match(stored) {
				found = append(found, *stored.DeepCopy())
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return found, nil
}

func must[T any](value T, err error) T {
	if err != nil {
		panic("memcluster: " + err.Error())
	}
	return value
}
