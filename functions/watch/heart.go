package watch

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/shared/api"
)

// heart shows people that a healer runs. It beats in a policy's status, which watch may write in every form, and whoever
// may see the fleet may read. A Lease would be there only with an election, and be renewed also while Due hangs.
type heart struct {
	// in is the policy that carries the beat. One is enough, however many there are.
	in   *governed
	next time.Time
}

// beat has the first policy's status written when a beat is due, and at once when another policy becomes the first.
func (w *Watch) beat() {
	if w.options.Heartbeat == 0 || len(w.compiled) == 0 {
		w.heart = heart{}
		return
	}
	if g := w.policies[w.compiled[0].Name]; g != w.heart.in || !w.now.Before(w.heart.next) {
		w.heart = heart{g, w.now.Add(w.options.Heartbeat)}
		g.owesBeat, g.writeAt = true, w.now
	}
}

func (w *Watch) heartbeat() *metav1.Time {
	if w.options.Heartbeat == 0 {
		return nil
	}
	return new(metav1.NewTime(w.now))
}

// withoutHeartbeat keeps a beat, ours or another leader's, from passing for a change of the count.
func withoutHeartbeat(raw *api.RepairPolicy) *api.RepairPolicy {
	if raw == nil || raw.Status.Heartbeat == nil {
		return raw
	}
	bare := *raw
	bare.Status.Heartbeat = nil
	return &bare
}
