package watch

import (
	"strings"

	"github.com/nodemend/nodemend/shared/api"
)

// maxHeirs bounds a policy's status. The rest are told as those are done.
const maxHeirs = 4

func (w *Watch) reconsiderHeirs(changed bool) {
	if changed {
		w.heirsStale = true
		for name := range w.policies {
			w.recount(name)
		}
	}
}

// heirsOf returns the incidents that a policy's nodes have yet to take in.
func (w *Watch) heirsOf(policy string) (ours []api.Inheritance) {
	if w.heirsStale {
		w.heirs, w.heirsStale = w.register.Inheritances(w.now), false
	}
	for _, heir := range w.heirs {
		if t := w.nodes[heir.Node]; t != nil && strings.HasPrefix(t.outlook.home, api.PoolKey(policy, "")) && len(ours) < maxHeirs {
			ours = append(ours, heir)
		}
	}
	return ours
}
