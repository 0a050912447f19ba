package release_test

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nodemend/nodemend/functions"
	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/sim/controlplane"
	"github.com/nodemend/nodemend/sim/machines"
	"github.com/nodemend/nodemend/sim/testbed"
	"github.com/nodemend/nodemend/tests/rig"
)

func (d *download) emptyCluster(t *testing.T) *controlplane.Plane {
	plane := testbed.Plane(t)
	d.env = append(d.env, "KUBECONFIG="+plane.Kubeconfig)
	return plane
}

func TestTheChartHealsANode(t *testing.T) {
	d := newDownload(t)
	t.Parallel()
	plane := d.emptyCluster(t)
	d.run(t, "helm", "install", "nodemend", d.chart, "-n", "nodemend", "--create-namespace", "--set", "agent.enabled=true")
	d.heal(t, plane)
	d.run(t, "helm", "uninstall", "nodemend", "-n", "nodemend")
	d.assertGone(t)
}

func TestTheManifestHealsANode(t *testing.T) {
	d := newDownload(t)
	t.Parallel()
	plane := d.emptyCluster(t)
	d.run(t, "kubectl", "apply", "--warnings-as-errors", "-f", "install.yaml", "-f", "install-agent.yaml")
	assert.NotContains(t, d.run(t, "kubectl", "apply", "-f", "install.yaml"), "created")
	d.heal(t, plane)
	d.run(t, "kubectl", "delete", "--ignore-not-found", "--wait=false", "-f", "install.yaml", "-f", "install-agent.yaml")
	d.assertGone(t)
}

// heal uses nothing of the checkout's but the simulated machines and cloud, and what stands in for a kubelet.
func (d *download) heal(t *testing.T, plane *controlplane.Plane) {
	d.awaitCRDs(t)
	d.run(t, "kubectl", "apply", "-f", "config/policies/recommended.yaml")
	r := rig.On(t, plane, filepath.Join(d.dir, "nodemend"))
	r.Pool(t, 1, machines.Spec{Pool: "system", Labels: map[string]string{api.IgnoreLabel: "true"}})
	d.run(t, "kubectl", "-n", "nodemend", "wait", "--for=condition=Available", "--timeout=3m", "deployments", "--all")
	node := r.Pool(t, 1, machines.Spec{Pool: "gpu", GPUs: 8})[0]
	r.Deploy(t, machines.Workload{Name: "trainer", Node: node, Replicas: 1})
	r.GiveCloud(t)
	kubelet := r.Kubelet()
	kubelet.Program = func(image string) string { return d.entryPoints(t, image)[runtime.GOARCH] }
	kubelet.StartRedis(t)
	healer := kubelet.StartHealer(t)

	r.AwaitRemembered(t, node)
	r.Fleet.Break(node, "NvidiaXID48Error")
	r.AwaitHealed(t, node)
	assert.Equal(t, []string{"RebootInstance"}, r.Changes(node))
	r.Await(t, node, "reach the webhook", func(api.RepairPlanStatus) bool { return r.Webhook.Told(node, api.RepairPlanCompleted) })
	assert.Contains(t, d.run(t, "nodemend", "history", node), "NvidiaXID48Error")
	d.run(t, "nodemend", "status", "--exit-code")
	d.run(t, "nodemend", "doctor", "--redis", kubelet.RedisURL)
	assert.NotContains(t, healer.Output(), "forbidden")

	healer.Terminate()
	assert.Zero(t, healer.ExitCode(t))
	d.run(t, "nodemend", "uninstall", "--remove")
}

func (d *download) assertGone(t *testing.T) {
	const kinds = "crds,clusterroles,clusterrolebindings,validatingadmissionpolicies,deployments,daemonsets,secrets"
	left := strings.Fields(d.run(t, "kubectl", "get", kinds, "--all-namespaces", "--output=name"))
	// The Secret of that name is the user's own.
	assert.Empty(t, slices.DeleteFunc(left, func(name string) bool { return name == "secret/nodemend" || !strings.Contains(name, "nodemend") }))
}

// No controller of Knative's runs here, so this only shows that the cluster takes the file.
func TestTheKnativeManifestApplies(t *testing.T) {
	d, crds := newDownload(t), os.Getenv("KNATIVE_CRDS")
	if crds == "" {
		t.Skip("*** NOT TESTED: set KNATIVE_CRDS to a directory of the CRDs of Knative Serving and Eventing ***")
	}
	d.emptyCluster(t)
	d.run(t, "kubectl", "apply", "--server-side", "-f", crds)
	d.awaitCRDs(t)
	applied := d.run(t, "kubectl", "apply", "--warnings-as-errors", "-f", "install-knative.yaml")
	assert.Equal(t, len(functions.Names()), strings.Count(applied, "service.serving.knative.dev/"))
	d.run(t, "kubectl", "-n", "nodemend", "wait", "--for=jsonpath={.data.token}", "--timeout=90s", "secret/nodemend-redis-password")
	d.awaitCRDs(t)
	findings, _ := d.try(t, "nodemend", "doctor")
	assert.Regexp(t, `(?m)^ok +CRDs`, findings)
	assert.Regexp(t, `(?m)^ok +RBAC +every service account`, findings)
}

func (d *download) awaitCRDs(t *testing.T) {
	d.run(t, "kubectl", "wait", "--for=condition=Established", "--timeout=90s", "crd", "--all")
}
