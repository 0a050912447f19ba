package page_test

import (
	"fmt"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/nodemend/nodemend/cli/explain"
	"github.com/nodemend/nodemend/cli/operator"
	"github.com/nodemend/nodemend/cli/page"
	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/sim/machines"
	"github.com/nodemend/nodemend/sim/world"
)

const policy = `
apiVersion: nodemend.io/v1
kind: RepairPolicy
metadata: {name: gpu}
spec:
  mode: Enforce
  maxParallel: %s
  fuse: %s
  hyperNodeMayExceed: true
  rules:
    - {faults: [gpu, node, network], drain: {timeout: 10m, onTimeout: Hold}}
`

// scene is a world in which the real functions run, and the page that shows it.
type scene struct {
	*world.World
	server *httptest.Server
	mirror *operator.Mirrored

	mu      sync.Mutex
	facts   explain.Facts
	trouble error
}

func newScene(t testing.TB, maxParallel, fuse string) *scene {
	s := &scene{World: world.For(t, world.Options{PollInterval: 5 * time.Minute})}
	var err error
	s.mirror, err = operator.Mirror(t.Context(), s.Cluster)
	require.NoError(t, err)
	s.ApplyPolicy(fmt.Sprintf(policy, maxParallel, fuse))
	s.server = httptest.NewServer(page.Handler(page.Source{
		Cluster: "simulated cluster",
		Facts: func() explain.Facts {
			s.mu.Lock()
			defer s.mu.Unlock()
			return s.facts
		},
		Trouble: func() (time.Time, error) {
			s.mu.Lock()
			defer s.mu.Unlock()
			return time.Now().Add(-time.Hour), s.trouble
		},
	}))
	t.Cleanup(s.server.Close)
	return s
}

// pass lets time pass, and shows the page the result.
func (s *scene) pass(d time.Duration) {
	s.Run(d)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.facts = s.mirror.Facts(s.Now())
	if s.Options.Heartbeat > 0 {
		var policies []api.RepairPolicy
		for _, p := range s.facts.Policies {
			policies = append(policies, *p.RepairPolicy)
		}
		s.facts.Healer = explain.HealerOf(policies, s.Now())
	}
}

func (s *scene) setTrouble(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.trouble = err
}

func pool(name string, count int) []machines.Spec {
	specs := make([]machines.Spec, count)
	for i := range specs {
		specs[i] = machines.Spec{Name: fmt.Sprint(name, "-", i+1), Pool: name, GPUs: 8}
	}
	return specs
}

// smallFleet has 20 nodes, a past, and a node in each state.
func smallFleet(t *testing.T) *scene {
	s := newScene(t, "2", "5")
	h100 := pool("h100", 6)
	h100[3].LocalDisks = 1
	a100 := pool("a100", 10)
	for _, spec := range []*machines.Spec{&h100[1], &a100[5]} {
		spec.Agent, spec.Ports = true, 4
	}
	s.Fleet.Add(append(a100, h100...)...)
	s.Fleet.AddHyperNode("hn-1", pool("lingjun", 4)...)
	s.Fleet.Deploy(machines.Workload{Name: "quorum", Replicas: 1, Node: "a100-3", MinAvailable: 1})
	for i, node := range []string{"a100-3", "a100-5", "h100-1", "h100-1", "h100-4", "lingjun-1"} {
		s.Fleet.Deploy(machines.Workload{Name: fmt.Sprint("job-", i), Replicas: 1, Node: node, Grace: 2 * time.Minute, StopsIn: 80 * time.Second})
	}
	s.pass(time.Minute)
	s.Fleet.Break("h100-2", "NvidiaXID74Error", machines.OnDevice(3))
	s.pass(5 * time.Minute)
	s.ask(t, "h100-2", api.Request{Verb: api.VerbHold, Reason: "GPU 3 is being replaced", Ticket: "OPS-4711"})
	for _, past := range [][2]string{{"h100-4", "NvidiaXID48Error"}, {"a100-5", "NvidiaXID119Error"}, {"h100-4", "NvidiaXID95Error"}} {
		s.Fleet.Break(past[0], past[1])
		s.pass(70 * time.Minute)
	}
	s.Fleet.Break("a100-3", "NvidiaXID48Error")
	s.Fleet.Break("h100-6", "NvidiaXID145Error")
	s.Fleet.Break("h100-4", "SystemMaintenance.Redeploy")
	s.Fleet.Break("a100-6", "RDMAPortDown", machines.OnDevice(2))
	s.pass(6 * time.Minute)
	s.Fleet.Break("lingjun-2", faults.HyperNodePrefix+faults.LingjunReboot)
	s.Fleet.Break("a100-5", "NvidiaXID119Error")
	s.pass(time.Minute)
	s.Fleet.Break("a100-8", "NvidiaXID95Error")
	s.pass(time.Minute)
	s.Fleet.Break("a100-9", "NvidiaXID48Error")
	s.pass(4*time.Minute + 30*time.Second)
	return s
}

func (s *scene) ask(t *testing.T, node string, request api.Request) {
	targets, err := operator.Named(t.Context(), s.Cluster, node)
	require.NoError(t, err)
	(&operator.Operator{Cluster: s.Cluster, By: "on-call", Now: s.Now}).Request(t.Context(), targets, request)
}

// largeFleet has 5,000 nodes, with scattered faults and a bad driver in one pool.
func largeFleet(t testing.TB) *scene {
	s := newScene(t, "1%", "10%")
	for name, count := range map[string]int{"a100": 2200, "h100": 1600, "l20": 800, "canary": 368} {
		s.Fleet.Add(pool(name, count)...)
	}
	lingjun := pool("lingjun", 32)
	s.Fleet.AddHyperNode("hn-1", lingjun[:16]...)
	s.Fleet.AddHyperNode("hn-2", lingjun[16:]...)
	s.pass(time.Second)
	s.Fleet.Break("lingjun-1", faults.HyperNodePrefix+faults.LingjunReboot)
	for i := range 120 {
		s.Fleet.Break(fmt.Sprint("canary-", 100+i), "NvidiaXID119Error")
	}
	for i := range 30 {
		node := fmt.Sprint([]string{"a100-", "h100-"}[i%2], 1+i*i*37%1600)
		s.Fleet.Break(node, []string{"NvidiaXID79Error", "NvidiaXID48Error", "NvidiaXID145Error"}[i%3])
		s.pass(10 * time.Second)
	}
	s.pass(time.Minute)
	return s
}
