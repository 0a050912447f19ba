package explain_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/cli/explain"
	"github.com/nodemend/nodemend/shared/api"
)

func TestWhetherAHealerRuns(t *testing.T) {
	now := time.Date(2026, 5, 1, 12, 0, 0, 0, time.UTC)
	made := func(ago time.Duration) api.RepairPolicy {
		return api.RepairPolicy{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(now.Add(-ago))}}
	}
	counted := made(time.Hour)
	counted.Status.ObservedGeneration = 1
	beaten := func(ago time.Duration) api.RepairPolicy {
		p := counted
		p.Status.Heartbeat = new(metav1.NewTime(now.Add(-ago)))
		return p
	}
	type policies = []api.RepairPolicy
	for name, c := range map[string]struct {
		policies policies
		state    explain.HealerState
		says     string
	}{
		"a fresh beat on any policy": {policies{beaten(time.Hour), beaten(9 * time.Second), made(0)}, explain.HealerRunning, "^$"},
		"a change of leader":         {policies{beaten(40 * time.Second)}, explain.HealerRunning, "^$"},
		"killed":                     {policies{beaten(50 * time.Second), made(0)}, explain.HealerAbsent, "last heartbeat was 50s ago"},
		"never started":              {policies{made(0), made(time.Minute)}, explain.HealerAbsent, "none has ever read"},
		"a new policy":               {policies{made(time.Second)}, explain.HealerUnknown, "yet"},
		"no policy":                  {nil, explain.HealerUnknown, "no RepairPolicy"},
		"CRDs without the field":     {policies{counted}, explain.HealerUnknown, "older than this command"},
		"a beat from the future":     {policies{beaten(-time.Hour)}, explain.HealerUnknown, "future"},
	} {
		healer := explain.HealerOf(c.policies, now)
		assert.Equal(t, c.state, healer.State, name)
		assert.Regexp(t, c.says, healer.Message, name)
	}
}
