package machines

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
)

// heartbeats renews the kubelets' Leases. Like a real kubelet it does so apart
// from all other work: on a busy server a tick can outlast the nodes' grace.
type heartbeats struct {
	coordination *rest.RESTClient

	mu      sync.Mutex
	beating map[string]bool
}

// SetHeartbeat says whether the node's Lease is renewed from now on.
func (h *heartbeats) SetHeartbeat(node string, beating bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if beating {
		h.beating[node] = true
	} else {
		delete(h.beating, node)
	}
}

// Beat renews the Leases that often until ctx ends, and reports those that fail.
func (h *heartbeats) Beat(ctx context.Context, every time.Duration, report func(error)) {
	repeat(ctx, every, h.renew, report)
}

func (h *heartbeats) renew(ctx context.Context) error {
	nodes := h.beatingNodes()
	failures := make([]error, len(nodes))
	var renewing sync.WaitGroup
	for i, node := range nodes {
		renewing.Go(func() {
			failures[i] = apply(ctx, h.coordination, "leases", &coordinationv1.Lease{
				TypeMeta:   metav1.TypeMeta{APIVersion: coordinationv1.SchemeGroupVersion.String(), Kind: "Lease"},
				ObjectMeta: metav1.ObjectMeta{Namespace: corev1.NamespaceNodeLease, Name: node},
				Spec:       coordinationv1.LeaseSpec{HolderIdentity: &node, RenewTime: new(metav1.NowMicro())},
			})
		})
	}
	renewing.Wait()
	return cmp.Or(failures...)
}

func (h *heartbeats) beatingNodes() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Collect(maps.Keys(h.beating))
}
