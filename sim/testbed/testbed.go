// Package testbed gives tests real servers, and stops them when the test ends.
//
// A test that asks for one is skipped under -short. It is also skipped if the
// server cannot be had, unless CI=true, where that is a failure.
package testbed

import (
	"os"
	"testing"

	"github.com/nodemend/nodemend/sim/controlplane"
	"github.com/nodemend/nodemend/sim/servers"
)

// Plane starts an empty cluster. That takes seconds, so share one among
// subtests where they allow it.
func Plane(t testing.TB) *controlplane.Plane {
	t.Helper()
	Require(t, controlplane.Programs()...)
	plane, err := controlplane.Start(t.Context(), controlplane.Options{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(plane.Stop)
	return plane
}

// Redis starts an empty Redis.
func Redis(t testing.TB) *controlplane.Redis {
	t.Helper()
	Require(t, servers.Redis)
	redis, err := controlplane.StartRedis(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(redis.Stop)
	return redis
}

// RedisCluster starts an empty Redis Cluster of one node.
func RedisCluster(t testing.TB) *controlplane.RedisCluster {
	t.Helper()
	Require(t, servers.Redis)
	cluster, err := controlplane.StartRedisCluster(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Stop)
	return cluster
}

// Alertmanager starts an Alertmanager with that configuration.
func Alertmanager(t testing.TB, config string) *controlplane.Alertmanager {
	t.Helper()
	Require(t, servers.Alertmanager)
	alertmanager, err := controlplane.StartAlertmanager(t.Context(), t.TempDir(), config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(alertmanager.Stop)
	return alertmanager
}

// Require returns the paths of programs, for a test that starts them itself.
func Require(t testing.TB, programs ...servers.Program) map[servers.Program]string {
	t.Helper()
	if testing.Short() {
		t.Skipf("-short leaves out tests that need %v", programs)
	}
	paths, err := servers.Ensure(t.Context(), t.Output(), programs...)
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatalf("CI must run the tests that need real servers: %v", err)
	}
	if err != nil {
		t.Skipf("*** NOT TESTED: %s needs real servers *** %v", t.Name(), err)
	}
	return paths
}
