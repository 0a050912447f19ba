package incidents

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/shared/api"
)

func TestMachinesThatShareAnIDInheritNothing(t *testing.T) {
	now := time.Date(2031, 5, 6, 7, 0, 0, 0, time.UTC)
	joined := func(ago time.Duration) *corev1.Node {
		node := &corev1.Node{Status: corev1.NodeStatus{NodeInfo: corev1.NodeSystemInfo{SystemUUID: "SAME"}}}
		node.CreationTimestamp = metav1.NewTime(now.Add(-ago))
		return node
	}
	for name, c := range map[string]struct {
		nodes map[string]*corev1.Node
		heirs int
	}{
		"one that joined since":          {map[string]*corev1.Node{"b": joined(time.Minute)}, 1},
		"one that was there at the time": {map[string]*corev1.Node{"b": joined(2 * time.Hour)}, 0},
		"two that joined since":          {map[string]*corev1.Node{"b": joined(time.Minute), "c": joined(time.Minute)}, 0},
		"one beside the machine itself":  {map[string]*corev1.Node{"a": joined(2 * time.Hour), "b": joined(time.Minute)}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			r := NewRegister()
			r.Keep("a", &api.RepairPlan{Status: api.RepairPlanStatus{Incidents: []api.Incident{{ID: "1", Machine: "same", At: metav1.NewMicroTime(now.Add(-time.Hour))}}}})
			for name, node := range c.nodes {
				r.See(name, node)
			}
			require.Len(t, r.Inheritances(now), c.heirs)
		})
	}
}
