// Package lab runs simulated machines and a simulated cloud, in real time, on a
// real Kubernetes control plane. Everything listens on loopback.
package lab

import (
	"context"
	"crypto/rand"
	"net/http/httptest"
	"slices"
	"sync"
	"time"

	"github.com/nodemend/nodemend/shared/kube"
	"github.com/nodemend/nodemend/sim/controlplane"
	"github.com/nodemend/nodemend/sim/machines"
	"github.com/nodemend/nodemend/sim/simbmc"
	"github.com/nodemend/nodemend/sim/simcloud"
)

const (
	accessKeyID = "simulated"
	tickEvery   = 200 * time.Millisecond
	renewEvery  = 4 * time.Second
)

// Options sets up a Lab.
type Options struct {
	// Cloud and Machines say how long things take. The lab chooses the credentials.
	Cloud    simcloud.Options
	Machines machines.Options
	// NoMachines leaves the Fleet still, for a caller that plays thousands of kubelets itself.
	NoMachines bool
	// HasCRDs leaves the cluster's own CRDs as they are.
	HasCRDs bool
	// Trouble is told when the machines can't reach the cluster. They keep trying.
	Trouble func(error)
}

// Lab is a cluster with the CRDs installed, and as yet no machines.
type Lab struct {
	Plane *controlplane.Plane
	// Client has an administrator's rights.
	Client *kube.Client
	Cloud  *simcloud.Cloud
	Fleet  *machines.Fleet
	// CloudURL is the value for --cloud-endpoint.
	CloudURL string

	secret, bmcConfig string
	stops             []func()
}

// Start sets a lab up on a plane, which stays the caller's to stop. ctx bounds only the start.
func Start(ctx context.Context, plane *controlplane.Plane, options Options) (*Lab, error) {
	client, err := kube.New(plane.Config)
	if err != nil {
		return nil, err
	}
	if !options.HasCRDs {
		if err := client.InstallCRDs(ctx); err != nil {
			return nil, err
		}
	}
	backend, err := machines.NewAPIServer(client)
	if err != nil {
		return nil, err
	}
	l := &Lab{Plane: plane, Client: client, secret: rand.Text()}
	options.Cloud.AccessKeyID, options.Cloud.AccessKeySecret = accessKeyID, l.secret
	l.Cloud = simcloud.New(options.Cloud)
	l.Fleet = machines.New(backend, l.Cloud, options.Machines)
	server := httptest.NewServer(l.Cloud)
	l.CloudURL = server.URL

	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	var fleet sync.WaitGroup
	if !options.NoMachines {
		fleet.Go(func() { l.Fleet.Run(running, tickEvery, options.Trouble) })
		fleet.Go(func() { backend.Beat(running, renewEvery, options.Trouble) })
	}
	l.stops = []func(){server.Close, fleet.Wait, stop}
	return l, nil
}

// Stop ends all that the lab has started.
func (l *Lab) Stop() {
	for _, stop := range slices.Backward(l.stops) {
		stop()
	}
	l.stops = nil
}

// Environment is what a nodemend process needs to work on this lab and its cloud.
func (l *Lab) Environment() map[string]string {
	environment := map[string]string{
		"NODEMEND_KUBECONFIG":             l.Plane.Kubeconfig,
		"NODEMEND_CLOUD_ENDPOINT":         l.CloudURL,
		"NODEMEND_LISTEN":                 "127.0.0.1:0",
		"NODEMEND_POLL_INTERVAL":          "1s",
		"NODEMEND_REGION":                 l.Cloud.Region(),
		"ALIBABA_CLOUD_ACCESS_KEY_ID":     accessKeyID,
		"ALIBABA_CLOUD_ACCESS_KEY_SECRET": l.secret,
	}
	if l.bmcConfig != "" {
		environment["NODEMEND_BMC_CONFIG"], environment[bmcPassword] = l.bmcConfig, simbmc.Password
	}
	return environment
}
