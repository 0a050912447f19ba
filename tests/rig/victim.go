package rig

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/nodemend/nodemend/shared/api"
)

// Victim is a `nodemend run` that can be killed at an exact point, and is started again while a test waits for it.
type Victim struct {
	rig        *Rig
	kubeconfig string
	revivals   int

	mu      sync.Mutex
	current *Process
	deaths  int
}

const relayKubeconfig = `{apiVersion: v1, kind: Config, current-context: relay,
  clusters: [{name: relay, cluster: {server: %q}}], contexts: [{name: relay, context: {cluster: relay}}]}`

// Victim starts the process behind a relay to the API server. Once a write has
// taken effect, and before the process learns of that, fatal says whether it dies.
func (r *Rig) Victim(t *testing.T, fatal func(write *http.Request) bool) *Victim {
	t.Helper()
	v := &Victim{rig: r, kubeconfig: filepath.Join(t.TempDir(), "kubeconfig")}
	target, err := url.Parse(r.Plane.Config.Host)
	require.NoError(t, err)
	relay := httputil.NewSingleHostReverseProxy(target)
	relay.Transport, err = rest.TransportFor(r.Plane.Config)
	require.NoError(t, err)
	relay.FlushInterval, relay.ErrorLog = -1, log.New(io.Discard, "", 0)
	relay.ModifyResponse = func(response *http.Response) error {
		if response.Request.Method == http.MethodGet || response.StatusCode >= http.StatusMultipleChoices || !fatal(response.Request) {
			return nil
		}
		v.Kill()
		return errors.New("the writer is dead")
	}
	server := httptest.NewServer(relay)
	t.Cleanup(server.Close)
	require.NoError(t, os.WriteFile(v.kubeconfig, fmt.Appendf(nil, relayKubeconfig, server.URL), 0o600))
	v.start(t)
	return v
}

func (v *Victim) start(t *testing.T) {
	t.Helper()
	v.mu.Lock()
	defer v.mu.Unlock()
	v.current = Start(t, v.rig.runCommand(t, "--kubeconfig="+v.kubeconfig))
}

// Kill sends SIGKILL, and returns when the process is dead. It may be called from any goroutine.
func (v *Victim) Kill() {
	v.mu.Lock()
	defer v.mu.Unlock()
	if !v.current.Ended() {
		v.deaths++
		v.current.Kill()
	}
}

// Deaths counts the kills.
func (v *Victim) Deaths() int {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.deaths
}

// AwaitHealed is Rig.AwaitHealed, with a new process after each kill.
func (v *Victim) AwaitHealed(t *testing.T, nodes ...string) {
	t.Helper()
	for _, node := range nodes {
		v.rig.Await(t, node, "heal", func(s api.RepairPlanStatus) bool {
			if deaths := v.Deaths(); deaths > v.revivals {
				v.revivals = deaths
				v.start(t)
			}
			return s.Phase == api.Succeeded
		})
	}
	v.rig.AwaitHealed(t, nodes...)
}
