// Package controlplane runs a real Kubernetes control plane, and a real Redis,
// as child processes on loopback. There is no kubelet: whoever uses the plane
// plays the nodes.
package controlplane

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"k8s.io/client-go/rest"

	"github.com/nodemend/nodemend/sim/servers"
)

const defaultNodeGrace = 20 * time.Second

// Options configures Start. The zero value works.
type Options struct {
	// Dir receives the kubeconfig, keys and logs, which outlive Stop; the
	// cluster's data does not. Empty means a temporary directory that Stop removes.
	Dir string
	// Progress, if set, is told about downloads and slow steps.
	Progress io.Writer
	// NodeGrace is how long a Node may go without a heartbeat before it turns
	// Unknown. The default is 20s.
	NodeGrace time.Duration
}

// Plane is a running control plane.
type Plane struct {
	// Kubeconfig is the path of an administrator's kubeconfig.
	Kubeconfig string
	// Config is the same access, with no client-side rate limit.
	Config *rest.Config
	// Kubectl is the path of a kubectl.
	Kubectl string

	dir       string
	programs  map[servers.Program]string
	client    *http.Client
	processes []*process // in the order of their start
	scratch   string     // removed by Stop
	stop      sync.Once
}

// Programs returns what Start needs from package servers.
func Programs() []servers.Program {
	return []servers.Program{servers.Etcd, servers.APIServer, servers.ControllerManager, servers.Scheduler, servers.Kubectl}
}

// Start runs etcd, kube-apiserver, the controller manager and the scheduler,
// fetching them if need be, and returns an empty cluster once all of them work.
// ctx bounds only the start; the plane runs until Stop.
func Start(ctx context.Context, opts Options) (*Plane, error) {
	if opts.NodeGrace < 0 {
		return nil, fmt.Errorf("NodeGrace is %s; it must not be negative", opts.NodeGrace)
	}
	programs, err := servers.Ensure(ctx, opts.Progress, Programs()...)
	if err != nil {
		return nil, err
	}
	if opts.Progress != nil {
		_, _ = fmt.Fprintln(opts.Progress, "Starting etcd, kube-apiserver, kube-controller-manager and kube-scheduler")
	}
	p := &Plane{Kubectl: programs[servers.Kubectl], programs: programs}
	if err := p.start(ctx, opts); err != nil {
		p.Stop()
		return nil, fmt.Errorf("starting the control plane: %w", err)
	}
	return p, nil
}

func (p *Plane) start(ctx context.Context, opts Options) error {
	var err error
	if p.dir, p.scratch, err = makeDirs(opts.Dir); err != nil {
		return err
	}
	creds, err := writeCredentials(p.dir)
	if err != nil {
		return err
	}
	etcdURL, err := p.startEtcd(ctx)
	if err != nil {
		return err
	}
	if err := p.startAPIServer(ctx, creds, etcdURL); err != nil {
		return err
	}
	p.Kubeconfig = filepath.Join(p.dir, "kubeconfig")
	if err := writeKubeconfig(p.Kubeconfig, p.Config); err != nil {
		return err
	}
	// The controller manager warms up while the scheduler starts.
	controllers, err := p.spawnControllers(creds, cmp.Or(opts.NodeGrace, defaultNodeGrace))
	if err != nil {
		return err
	}
	if err := p.startScheduler(ctx, creds); err != nil {
		return err
	}
	return p.awaitControllers(ctx, controllers)
}

// Stop ends the servers, clients before what they depend on, and waits for
// them. It may be called more than once.
func (p *Plane) Stop() {
	p.stop.Do(func() {
		for _, proc := range slices.Backward(p.processes) {
			proc.kill()
		}
		if p.client != nil {
			p.client.CloseIdleConnections()
		}
		_ = os.RemoveAll(p.scratch)
	})
}

// makeDirs returns dir as an absolute path that exists, and a new directory in
// it for what should not outlive the servers. With no dir, the two are one.
func makeDirs(dir string) (abs, scratch string, err error) {
	if dir == "" {
		dir, err = os.MkdirTemp("", "nodemend-")
		return dir, dir, err
	}
	if abs, err = filepath.Abs(dir); err != nil {
		return "", "", err
	}
	if err := os.MkdirAll(abs, 0o700); err != nil {
		return "", "", err
	}
	scratch, err = os.MkdirTemp(abs, "data-")
	return abs, scratch, err
}
