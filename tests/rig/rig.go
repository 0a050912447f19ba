// Package rig gives a test the whole product: the nodemend binary, a real control
// plane and Redis, simulated machines and cloud, and a webhook. A Rig takes some
// seconds to set up, so make one in a package, and give each case its own Pool.
package rig

import (
	"context"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/nodemend/nodemend/sim/controlplane"
	"github.com/nodemend/nodemend/sim/lab"
	"github.com/nodemend/nodemend/sim/servers"
	"github.com/nodemend/nodemend/sim/simcloud"
	"github.com/nodemend/nodemend/sim/testbed"
	"github.com/nodemend/nodemend/sim/webhook"
)

const (
	// Token is the push token of every process that a Rig starts.
	Token = "the-rig-s-own-push-token"
	// Patience is how long anything is waited for, and Glance how often it is looked at.
	Patience = 3 * time.Minute
	Glance   = 50 * time.Millisecond
)

// Rig is a lab with all else that nodemend needs. It runs no nodemend until asked.
type Rig struct {
	*lab.Lab
	Redis *controlplane.Redis
	// Binary is the command for people, and Server is what the image holds.
	Binary, Server string
	Webhook        webhook.Receiver
	WebhookURL     string

	seen         *witness
	stopWatching func()
	// hooks holds a CallHook by the id of a machine or hypernode.
	hooks sync.Map
}

// New sets a Rig up until the test ends.
func New(t *testing.T) *Rig {
	t.Helper()
	testbed.Require(t, append(controlplane.Programs(), servers.Redis)...)
	binary := Install(t)
	return start(t, testbed.Plane(t), binary, false)
}

// On is New for a cluster in which the test has installed that nodemend, with its CRDs.
func On(t *testing.T, plane *controlplane.Plane, binary string) *Rig {
	t.Helper()
	return start(t, plane, binary, true)
}

func start(t *testing.T, plane *controlplane.Plane, binary string, hasCRDs bool) *Rig {
	t.Helper()
	r := &Rig{Binary: binary, Redis: testbed.Redis(t), seen: newWitness()}
	r.Server = r.Binary + "-server"
	var err error
	r.Lab, err = lab.Start(t.Context(), plane, lab.Options{
		// Conditions have whole seconds, so a boot takes more than one.
		Cloud:   simcloud.Options{RebootTime: 2 * time.Second, RepairTime: 3 * time.Second},
		HasCRDs: hasCRDs,
		Trouble: func(err error) { t.Log("machines:", err) },
	})
	require.NoError(t, err)
	t.Cleanup(r.Stop)
	r.Cloud.Intercept(r.intercept)
	watching, stopWatching := context.WithCancel(t.Context())
	r.stopWatching = stopWatching
	require.NoError(t, r.Client.Watch(watching, r.seen))
	receiver := httptest.NewServer(&r.Webhook)
	t.Cleanup(receiver.Close)
	r.WebhookURL = receiver.URL
	return r
}

// StopCluster ends the machines and the control plane before the test does.
func (r *Rig) StopCluster() {
	r.stopWatching()
	r.Stop()
	r.Plane.Stop()
}

// Install builds both binaries as a user would, and returns the path of nodemend.
func Install(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	install := exec.CommandContext(t.Context(), "go", "install", "github.com/nodemend/nodemend/cmd/...")
	install.Env = append(os.Environ(), "GOBIN="+dir)
	output, err := install.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return filepath.Join(dir, "nodemend")
}

// CallHook sees a mutating call to the cloud before and after its effect, as simcloud.Cloud.Intercept describes.
type CallHook func(simcloud.Call, simcloud.Moment) (drop bool)

// OnCall sets the hook for the calls about one machine or hypernode, by its id in the cloud.
func (r *Rig) OnCall(target string, hook CallHook) { r.hooks.Store(target, hook) }

func (r *Rig) intercept(call simcloud.Call, moment simcloud.Moment) bool {
	hook, found := r.hooks.Load(call.Target)
	return found && call.Mutating && hook.(CallHook)(call, moment)
}

// Changes lists the mutating calls that took effect on the machine that is behind a node, oldest first.
func (r *Rig) Changes(node string) []string { return r.Cloud.Changes(r.Fleet.ID(node)) }

// Kubectl runs kubectl as an administrator, and returns its output.
func (r *Rig) Kubectl(t *testing.T, args ...string) string {
	t.Helper()
	kubectl := exec.CommandContext(t.Context(), r.Plane.Kubectl, args...)
	kubectl.Env = []string{"KUBECONFIG=" + r.Plane.Kubeconfig, "HOME=" + r.Dir()}
	output, err := kubectl.CombinedOutput()
	require.NoError(t, err, "kubectl %v: %s", args, output)
	return string(output)
}
