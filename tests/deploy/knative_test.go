package deploy_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/cli/doctor"
	"github.com/nodemend/nodemend/functions"
	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/sim/controlplane"
	"github.com/nodemend/nodemend/sim/servers"
	"github.com/nodemend/nodemend/sim/testbed"
	"github.com/nodemend/nodemend/tests/knative"
	"github.com/nodemend/nodemend/tests/rig"
)

// site is a real API server with Knative's CRDs, but none of its controllers.
type site struct {
	shell
	plane  *controlplane.Plane
	binary string
}

func TestDeployingOnKnative(t *testing.T) {
	crds := os.Getenv("KNATIVE_CRDS")
	if crds == "" {
		t.Skip("*** NOT TESTED: set KNATIVE_CRDS to a directory of the CRDs of Knative Serving and Eventing ***")
	}
	t.Parallel()
	s := site{plane: testbed.Plane(t), binary: rig.Install(t)}
	s.shell = newShell(t, s.plane.Kubeconfig, servers.Kubectl, servers.Helm)

	assert.Contains(t, s.fails(t, "make", "deploy"), "the cluster lacks Knative")
	s.run(t, "kubectl", "apply", "--server-side", "--filename", crds)
	s.run(t, "kubectl", "wait", "--for=condition=Established", "--timeout=90s", "crd", "--all")
	assert.Contains(t, s.fails(t, "make", "deploy", "OVERLAYS=external-redis"), "create secret generic nodemend-redis")

	require.True(t, t.Run("make deploy, twice", s.deploy))
	t.Run("strict validation", s.strictValidation)
	t.Run("restricted pods", s.restrictedPods)
	t.Run("least rights", s.leastRights)
	t.Run("of a pod, only the request for a checkpoint can be changed", s.podChanges)
	t.Run("an operator can pause a policy, but not rewrite it", s.policyChanges)
	t.Run("doctor", s.doctor)
	t.Run("an upgrade removes the SinkBindings", s.upgrade)
	t.Run("make kn-deploy", s.knDeploy)
	t.Run("make undeploy", s.undeploy)
}

func (s site) deploy(t *testing.T) {
	secret := func() string {
		s.run(t, "kubectl", "--namespace=nodemend", "wait", "--for=jsonpath={.data.token}", "--timeout=90s", "secret/nodemend-redis-password")
		return s.run(t, "kubectl", "--namespace=nodemend", "get", "secret", "nodemend-redis-password", "--output=go-template={{.data.token | base64decode}}")
	}
	s.run(t, "make", "deploy", "IMAGE="+image)
	password := secret()
	assert.Regexp(t, `^[\w.-]{48,}$`, password, "it goes into a URL as it is")
	again := s.run(t, "make", "deploy", "IMAGE="+image)
	assert.NotContains(t, again, "created")
	assert.Equal(t, password, secret())
	assert.Len(t, s.functions(t), len(functions.Names()))
	assert.Contains(t, s.run(t, "make", "deploy", "IMAGE="+image, "OVERLAYS=agent"), "daemonset.apps/nodemend-agent created")
}

func (s site) functions(t *testing.T) []string {
	return strings.Fields(s.run(t, "kubectl", "--namespace=nodemend", "get", "ksvc", "--output=name"))
}

func (s site) strictValidation(t *testing.T) {
	apply := []string{"kubectl", "apply", "--server-side", "--force-conflicts", "--dry-run=server", "--validate=strict", "--warnings-as-errors", "--filename=-"}
	base := s.manifests(t)
	streams := []string{string(base), string(s.manifests(t, overlays(t)...)), s.chart(t), s.chart(t, "--values", file(t, everyValue))}
	for _, overlay := range overlays(t) {
		streams = append(streams, string(s.manifests(t, overlay)))
	}
	// Most objects are the same in every overlay, and are sent once.
	const separator = "\n---\n"
	objects := slices.Compact(slices.Sorted(strings.SplitSeq(strings.Join(streams, separator), separator)))
	s.run(t, "kubectl", "apply", "--server-side", "--filename=config/jobs/0-namespace.yaml") // A dry run makes no namespace.
	accepted := s.feed(t, strings.Join(objects, separator), apply...)
	assert.Equal(t, strings.Count("\n"+strings.Join(objects, "\n"), "\nkind: "), strings.Count(accepted, "serverside-applied"))

	s.run(t, "kubectl", "apply", "--validate=strict", "--filename=config/jobs", "--filename=examples/pytorch/job.yaml")
	s.run(t, "kubectl", "delete", "--wait=false", "--filename=config/jobs/0-namespace.yaml", "--filename=examples/pytorch/job.yaml")

	service := string(knative.Select[json.RawMessage](t, base, serving, "Service")[0])
	output, ok := s.try(t, strings.ReplaceAll(service, "timeoutSeconds", "timeoutSecond"), apply...)
	assert.False(t, ok)
	assert.Contains(t, output, "timeoutSecond: field not declared in schema")
}

func (s site) restrictedPods(t *testing.T) {
	s.run(t, "kubectl", "create", "namespace", "restricted")
	s.run(t, "kubectl", "label", "namespace", "restricted", "pod-security.kubernetes.io/enforce=restricted")
	rendered := append(s.manifests(t, "rrsa", "off-gpu"), s.chart(t, "--values", file(t, everyValue))...)
	var pods strings.Builder
	for _, w := range append(knative.Select[knative.Workload](t, rendered, serving, "Service"), knative.Select[knative.Workload](t, rendered, "", "Deployment")...) {
		pod := corev1.Pod{Spec: w.Spec.Template.Spec}
		pod.APIVersion, pod.Kind, pod.Name, pod.Spec.Containers[0].Name = "v1", "Pod", w.Name, "main"
		// Knative fills the port in.
		pod.Spec.Containers[0].ReadinessProbe = nil
		require.NoError(t, json.NewEncoder(&pods).Encode(pod))
	}
	created := s.feed(t, pods.String(), "kubectl", "--namespace=restricted", "create", "--dry-run=server", "--filename=-")
	assert.Equal(t, len(functions.Names())+4, strings.Count(created, "created"), "with watch, the chart's, and the Redis of each")
}

func (s site) leastRights(t *testing.T) {
	as := func(function string, args ...string) []string {
		return append([]string{"kubectl", "--as=system:serviceaccount:nodemend:nodemend-" + function}, args...)
	}
	type rule struct{ Verbs, Resources []string }
	for _, function := range append(functions.Names(), "watch") {
		review := `{"apiVersion": "authorization.k8s.io/v1", "kind": "SelfSubjectRulesReview", "spec": {"namespace": "nodemend"}}`
		var answer struct {
			Status struct{ ResourceRules []rule }
		}
		require.NoError(t, json.Unmarshal([]byte(s.feed(t, review, as(function, "create", "--validate=false", "--output=json", "--filename=-")...)), &answer))
		var rights []string
		for _, r := range answer.Status.ResourceRules {
			for _, resource := range r.Resources {
				for _, verb := range r.Verbs {
					rights = append(rights, verb+" "+resource)
				}
			}
		}
		all := strings.Join(rights, "\n")
		assert.NotRegexp(t, `(?m)\*|secrets|configmaps|^delete (pods|nodes)$|^(create|update|patch|delete) repairpolicies$`, all, function)
		assert.Equal(t, function == "drain", strings.Contains(all, "pods/eviction"), function)
		assert.Equal(t, function != "notify" && function != "watch", strings.Contains(all, "patch nodes"), function)
	}

	s.feed(t, `{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "gpu-1"}}`, "kubectl", "create", "--filename=-")
	defer s.run(t, "kubectl", "delete", "node", "gpu-1")
	cordon := []string{"patch", "node", "gpu-1", `--patch={"spec": {"unschedulable": true}}`}
	assert.Contains(t, s.fails(t, as("ingest", cordon...)...), "only cordon may cordon")
	assert.Contains(t, s.fails(t, as("cordon", "taint", "node", "gpu-1", "a=b:NoExecute")...), "may not change a node's taints")
	s.run(t, as("cordon", cordon...)...)

	taint := func(function, key string) []string {
		return as(function, "taint", "node", "gpu-1", key+"=nodeshutdown:NoExecute")
	}
	assert.Contains(t, s.fails(t, taint("repair", corev1.TaintNodeOutOfService)...), "only one whose kubelet is silent")
	s.run(t, "kubectl", "patch", "node", "gpu-1", "--subresource=status", `--patch={"status": {"conditions": [{"type": "Ready", "status": "Unknown"}]}}`)
	assert.Contains(t, s.fails(t, taint("cordon", corev1.TaintNodeOutOfService)...), "only repair may fence")
	assert.Contains(t, s.fails(t, taint("repair", "example.com/other")...), "may not change a node's taints")
	assert.Contains(t, s.fails(t, taint("cordon", api.ProbationKey)...), "may not change a node's taints", "probation evicts nothing")
	for _, change := range []string{"=true:PreferNoSchedule", "-"} {
		output, ok := s.try(t, "", as("plan", "taint", "node", "gpu-1", api.ProbationKey+change)...)
		assert.True(t, ok, output)
	}
	require.Eventually(t, func() bool { _, ok := s.try(t, "", taint("repair", corev1.TaintNodeOutOfService)...); return ok }, time.Minute, 100*time.Millisecond)
}

func (s site) podChanges(t *testing.T) {
	patch := func(change string, as ...string) []string {
		return append([]string{"kubectl", "patch", "pod", "trainer", "--patch=" + change}, as...)
	}
	const drain = "--as=system:serviceaccount:nodemend:nodemend-drain"
	s.run(t, "kubectl", "run", "trainer", "--image=a")
	// kubectl reads a pod before it patches it, which nodemend doesn't.
	s.run(t, "kubectl", "create", "role", "reader", "--verb=get", "--resource=pods")
	s.run(t, "kubectl", "create", "rolebinding", "reader", "--role=reader", "--serviceaccount=nodemend:nodemend-drain")
	s.run(t, patch("metadata: {annotations: {nodemend.io/checkpoint-deadline: soon}}", drain)...)
	s.run(t, patch("metadata: {annotations: {nodemend.io/checkpoint-deadline: null}}", drain)...)
	s.run(t, patch("metadata: {annotations: {nodemend.io/checkpoint: 5m}}")...)
	s.run(t, patch("metadata: {annotations: {nodemend.io/checkpoint-reason: why}}", drain)...)

	const refusal = "nodemend may change only a pod's nodemend.io/checkpoint-* annotations"
	for _, change := range []string{
		"spec: {containers: [{name: trainer, image: b}]}", "metadata: {labels: {run: null}}", "metadata: {finalizers: [example.com/a]}",
		"metadata: {annotations: {other: a}}", "metadata: {annotations: {nodemend.io/checkpoint: 1s}}", "metadata: {annotations: {nodemend.io/checkpoint: null}}",
	} {
		assert.Contains(t, s.fails(t, patch(change, drain)...), refusal, change)
	}
	// The chart's account has no role here, so it borrows one.
	assert.Contains(t, s.fails(t, patch("metadata: {labels: {a: b}}", "--as=system:serviceaccount:healer:nodemend", "--as-group=system:masters")...), refusal)
}

func (s site) policyChanges(t *testing.T) {
	const policy = "config/policies/any-cluster.yaml"
	observe := func(as string) []string {
		return []string{"kubectl", "patch", "repairpolicy", "any-cluster", "--type=merge", "--patch=spec: {mode: Observe}", "--dry-run=server", "--as=" + as}
	}
	s.run(t, "kubectl", "apply", "--filename", policy)
	defer s.run(t, "kubectl", "delete", "--filename", policy)
	s.run(t, "kubectl", "create", "clusterrolebinding", "on-call", "--clusterrole=nodemend-operator", "--user=on-call")
	s.run(t, "kubectl", "create", "clusterrole", "gitops", "--verb=get,create,patch", "--resource=repairpolicies")
	s.run(t, "kubectl", "create", "clusterrolebinding", "gitops", "--clusterrole=gitops", "--user=gitops")
	require.Eventually(t, func() bool { _, ok := s.try(t, "", observe("gitops")...); return ok }, time.Minute, 100*time.Millisecond)

	assert.Contains(t, s.fails(t, observe("on-call")...), "to change its spec you also need the right to update or create it")
	s.run(t, "kubectl", "annotate", "repairpolicy", "any-cluster", api.PausedAnnotation+"=upgrade", "--as=on-call")
}

func (s site) doctor(t *testing.T) {
	findings := examine(t, s.shell, s.binary, "--kubeconfig="+s.plane.Kubeconfig)
	findings.expect(t, "CRDs", doctor.OK, "")
	findings.expect(t, "RBAC", doctor.OK, "every service account")
	findings.expect(t, "healer", doctor.Failed, "nodemend/nodemend-watch has no available pod")
	findings.expect(t, "Knative", doctor.Failed, "Knative's controllers may not be running")

	// The test stands in for those controllers.
	inNamespace := func(args ...string) string {
		return s.run(t, append([]string{"kubectl", "--namespace=nodemend"}, args...)...)
	}
	report := func(status string, objects ...string) {
		patch := fmt.Sprintf(`{"status": {"conditions": [{"type": "Ready", "status": %q, "reason": "NoSubscriber"}]}}`, status)
		inNamespace(append([]string{"patch", "--subresource=status", "--type=merge", "--patch", patch}, objects...)...)
	}
	report("True", strings.Fields(inNamespace("get", "brokers,triggers,ksvc", "--output=name"))...)
	address := func(ingress string) {
		inNamespace("patch", "broker/nodemend", "--subresource=status", "--type=merge", "--patch",
			`{"status": {"address": {"url": "http://`+ingress+`.knative-eventing.svc.cluster.local/nodemend/nodemend"}}}`)
	}
	address("broker-ingress")
	for url, want := range map[string]string{
		"http://nodemend-ingest.nodemend.svc.cluster.local": "are ready; pushes go to http://nodemend-ingest.nodemend.svc.cluster.local, which can't be reached from outside",
		"https://nodemend-ingest.nodemend.example.com":      "are ready; pushes go to https://nodemend-ingest.nodemend.example.com",
	} {
		inNamespace("patch", "ksvc/nodemend-ingest", "--subresource=status", "--type=merge", "--patch", `{"status": {"url": "`+url+`"}}`)
		findings = examine(t, s.shell, s.binary, "--kubeconfig="+s.plane.Kubeconfig)
		findings.expect(t, "Knative", doctor.OK, want)
		assert.Equal(t, strings.Contains(want, "outside"), findings.has("Knative", doctor.OK, "outside"))
	}

	address("kafka-broker-ingress")
	report("False", "trigger/nodemend-drain")
	inNamespace("delete", "trigger/nodemend-verify", "clusterrolebinding/nodemend-evict")
	inNamespace("label", "ksvc/nodemend-repair", "networking.knative.dev/visibility-")
	findings = examine(t, s.shell, s.binary, "--kubeconfig="+s.plane.Kubeconfig)
	findings.expect(t, "Knative", doctor.Failed, "nodemend-drain says NoSubscriber")
	findings.expect(t, "Knative", doctor.Failed, "missing: nodemend-verify")
	findings.expect(t, "Knative", doctor.Failed, "K_SINK is not the Broker's address, http://kafka-broker-ingress")
	findings.expect(t, "Knative", doctor.Failed, "nodemend-repair can be reached from outside")
	findings.expect(t, "RBAC", doctor.Failed, "nodemend-drain may not create pods/eviction")
}

func (s site) upgrade(t *testing.T) {
	const binding = `{"apiVersion": "sources.knative.dev/v1", "kind": "SinkBinding", "metadata": {"name": %q, "namespace": "nodemend"},
	  "spec": {"subject": {"apiVersion": "apps/v1", "kind": "Deployment", "name": %[1]q}, "sink": {"uri": "http://broker"}}}`
	s.feed(t, fmt.Sprintf(binding, "nodemend-watch")+fmt.Sprintf(binding, "nodemend-ingest"), "kubectl", "apply", "--filename=-")
	examine(t, s.shell, s.binary, "--kubeconfig="+s.plane.Kubeconfig).expect(t, "Knative", doctor.Warning, "SinkBinding nodemend/nodemend-watch")
	s.run(t, "make", "deploy", "IMAGE="+image)
	assert.Empty(t, s.run(t, "kubectl", "get", "sinkbindings", "--all-namespaces", "--output=name"))
}

// knStandIn takes only the form that kn documents, with a file that holds the Service of that name.
const knStandIn = `#!/bin/sh
[ "$1 $2 $4 $6" = "service apply --namespace --filename" ] && grep -qx "  name: $3" "$7" && kubectl create --namespace "$5" --filename "$7"
`

func (s site) knDeploy(t *testing.T) {
	s.run(t, "kubectl", "--namespace=nodemend", "delete", "ksvc", "--all", "--wait=false")
	require.NoError(t, os.WriteFile(filepath.Join(s.bin, "kn"), []byte(knStandIn), 0o700))
	s.run(t, "make", "kn-deploy", "IMAGE="+image)
	assert.Len(t, s.functions(t), len(functions.Names()))
}

func (s site) undeploy(t *testing.T) {
	assert.Contains(t, s.fails(t, "make", "undeploy"), "run nodemend uninstall --remove first")
	context := strings.TrimSpace(s.run(t, "kubectl", "config", "current-context"))
	told := s.run(t, s.binary, "uninstall", "--remove", "--kubeconfig="+s.plane.Kubeconfig, "--context="+context)
	assert.Contains(t, s.fails(t, "NODEMEND_CONTEXT=absent", "make", "undeploy"), "absent")
	elsewhere := s.shell
	elsewhere.env = append(slices.Clone(s.env), "KUBECONFIG="+file(t, ""))
	offered := strings.Split(told, "`")[1]
	require.Equal(t, "KUBECONFIG="+s.plane.Kubeconfig+" NODEMEND_CONTEXT="+context+" make undeploy", offered)
	elsewhere.run(t, "sh", "-c", offered)
	const kinds = "crds,clusterroles,clusterrolebindings,validatingadmissionpolicies,validatingadmissionpolicybindings,ksvc,triggers,deployments,daemonsets"
	assert.NotContains(t, s.run(t, "kubectl", "get", kinds, "--all-namespaces", "--output=name"), "nodemend")
}
