package knative

import (
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/shared/transport/broker"
	"github.com/nodemend/nodemend/tests/rig"
	"github.com/nodemend/nodemend/triggers"
)

const prefix = "nodemend-"

// Options sets up a Set.
type Options struct {
	// Replicas is how many processes each function has, and watch too.
	Replicas int
	// Mischief is the share of events that the Broker drops, repeats or delays.
	Mischief float64
	// Settings are added to the ConfigMap that every process reads.
	Settings map[string]string
	// RepairService is the variable of that name in repair's Secret.
	RepairService string
}

// Set is the processes of deploy/knative, and their Broker.
type Set struct {
	Broker *Broker
	// Sink is the Broker's URL.
	Sink string

	t        *testing.T
	rig      *rig.Rig
	rendered []byte
	recipes  map[string]recipe

	mu       sync.Mutex
	replicas map[string][]*rig.Process
	// started also holds the processes that have ended.
	started map[string][]*rig.Process
}

type recipe struct{ args, env []string }

// Start runs the set on a rig until the test ends.
func Start(t *testing.T, r *rig.Rig, options Options) *Set {
	rendered := []byte(r.Kubectl(t, "kustomize", filepath.Join(Root(), "deploy", "knative")))
	s := &Set{t: t, rig: r, rendered: rendered, recipes: map[string]recipe{}, replicas: map[string][]*rig.Process{}, started: map[string][]*rig.Process{}}
	s.Apply(t, accessKinds...)
	s.startBroker(rendered, options.Mischief)

	configMaps, secrets := s.stores(rendered, options)
	for _, w := range append(Select[Workload](t, rendered, "serving.knative.dev/v1", "Service"), Select[Workload](t, rendered, "", "Deployment")...) {
		pod := w.Spec.Template.Spec
		if pod.Containers[0].Image != "nodemend" {
			continue
		}
		env := rig.Variables(t, pod.Containers[0], configMaps, secrets)
		env["NODEMEND_KUBECONFIG"], env["NODEMEND_LISTEN"] = r.KubeconfigOf(t, pod.ServiceAccountName), "127.0.0.1:0"
		if env["NODEMEND_REDIS"] != "" {
			env["NODEMEND_REDIS"] = r.Redis.URL
		}
		made := recipe{args: pod.Containers[0].Args}
		for name, value := range env {
			made.env = append(made.env, name+"="+value)
		}
		s.recipes[strings.TrimPrefix(w.Name, prefix)] = made
	}
	// In order of name, so watch comes last.
	for _, name := range s.Names() {
		for range options.Replicas {
			s.add(name, nil)
		}
	}
	return s
}

// stores holds the rendered ConfigMap, and the Secrets that an installer makes.
func (s *Set) stores(rendered []byte, options Options) (configMaps, secrets rig.Stores) {
	lab := s.rig.Environment()
	configMaps = rig.Stores{}
	for _, c := range Select[corev1.ConfigMap](s.t, rendered, "", "ConfigMap") {
		c.Data["NODEMEND_CLOUD_ENDPOINT"], c.Data["NODEMEND_REGION"] = lab["NODEMEND_CLOUD_ENDPOINT"], lab["NODEMEND_REGION"]
		// Only the host is the test's own.
		sink, err := url.Parse(c.Data["K_SINK"])
		require.NoError(s.t, err)
		c.Data["K_SINK"] = strings.TrimSuffix(s.Sink, BrokerPath) + sink.Path
		maps.Copy(c.Data, options.Settings)
		configMaps[c.Name] = c.Data
	}
	maps.DeleteFunc(lab, func(name, _ string) bool { return !strings.HasPrefix(name, "ALIBABA_") })
	repair := maps.Clone(lab)
	repair["NODEMEND_REPAIR_SERVICE"], repair["NODEMEND_REPAIR_SERVICE_TOKEN"] = options.RepairService, rig.Token
	return configMaps, rig.Stores{
		"nodemend-redis-password":  {"token": "unused"},
		"nodemend-push":            {"NODEMEND_PUSH_TOKEN": rig.Token},
		"nodemend-notify":          {"NODEMEND_NOTIFY": "webhook=" + s.rig.WebhookURL},
		"nodemend-cloud-translate": lab, "nodemend-cloud-repair": repair, "nodemend-cloud-diagnose": lab,
	}
}

func (s *Set) startBroker(rendered []byte, mischief float64) {
	routes, err := broker.Load(triggers.FS)
	require.NoError(s.t, err)
	sink, path := deadLetterSink(s.t, rendered)
	s.Broker = &Broker{
		routes: routes, mischief: mischief, alive: s.t.Context(),
		client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}},
		address: func(function string) string {
			if function == "" {
				return s.URL(strings.TrimPrefix(sink, prefix)) + path
			}
			return s.URL(function)
		},
	}
	server := httptest.NewServer(s.Broker)
	s.t.Cleanup(func() {
		server.Close()
		s.Broker.later.Wait()
	})
	s.Sink = server.URL + BrokerPath
}

// add starts a replica, in place of old if there is one.
func (s *Set) add(name string, old *rig.Process) {
	cmd := exec.CommandContext(s.t.Context(), s.rig.Server, s.recipes[name].args...)
	cmd.Env = s.recipes[name].env
	process := rig.Serve(s.t, cmd)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.replicas[name] = append(slices.DeleteFunc(s.replicas[name], func(p *rig.Process) bool { return p == old }), process)
	s.started[name] = append(s.started[name], process)
}

// Names lists the functions and watch, sorted.
func (s *Set) Names() []string { return slices.Sorted(maps.Keys(s.recipes)) }

// Replicas returns a function's processes. One that has died stays listed, and gets events, until Revive.
func (s *Set) Replicas(name string) []*rig.Process {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.replicas[name])
}

// URL is that of any replica.
func (s *Set) URL(name string) string {
	replicas := s.Replicas(name)
	if len(replicas) == 0 {
		return ""
	}
	return replicas[rand.N(len(replicas))].URL
}

// Revive replaces the replicas that have ended. Call it from the test's own goroutine.
func (s *Set) Revive() {
	for _, name := range s.Names() {
		for _, replica := range s.Replicas(name) {
			if replica.Ended() {
				s.add(name, replica)
			}
		}
	}
}

// Leader waits for a watch to lead, and returns it with its metrics.
func (s *Set) Leader() (leader *rig.Process, metrics string) {
	require.Eventually(s.t, func() bool {
		for _, leader = range s.Replicas("watch") {
			if metrics = s.scrape(leader); strings.Contains(metrics, "\nnodemend_leader 1\n") {
				return true
			}
		}
		return false
	}, rig.Patience, rig.Glance, "no watch leads")
	return leader, metrics
}

func (s *Set) scrape(process *rig.Process) string {
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodGet, process.URL+"/metrics", nil)
	if err != nil || process.Ended() {
		return ""
	}
	response, err := s.Broker.client.Do(request)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

// Log is the output of every process that a function has had.
func (s *Set) Log(name string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var log strings.Builder
	for _, process := range s.started[name] {
		log.WriteString(process.Output())
	}
	return log.String()
}
