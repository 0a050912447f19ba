package deploy_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/nodemend/nodemend/sim/servers"
	"github.com/nodemend/nodemend/tests/knative"
)

// everyValue leaves out only monitoring, whose kinds are the Prometheus operator's.
const everyValue = `
image: {pullSecrets: [login]}
replicas: 2
flags: {region: cn-hangzhou, dry-run: true, notify-config: /etc/nodemend/receivers.yaml}
files: {receivers.yaml: "receivers: []"}
rrsa: {roleArn: "acs:ram::1:role/a", providerArn: "acs:ram::1:oidc-provider/b"}
detectorRules: {enabled: true}
repairs: {resetJob: true, rebootJob: true, replace: true}
priorityClassName: system-cluster-critical
nodeSelector: {role: system}
`

var chartArgs = []string{"nodemend", "deploy/chart", "--namespace=nodemend", "--set=image.registry=registry.example.com/,image.tag=v1"}

func helm(verb string, args ...string) []string {
	return append(append([]string{"helm", verb}, chartArgs...), args...)
}

func (s shell) chart(t *testing.T, args ...string) string {
	t.Helper()
	return s.run(t, helm("template", args...)...)
}

func TestTheChartRendersAsArgoCDNeeds(t *testing.T) {
	s := newShell(t, "", servers.Helm)
	args := []string{"--values", file(t, everyValue), "--set=monitoring.enabled=true"}
	rendered := s.chart(t, args...)
	assert.Equal(t, rendered, s.chart(t, args...), "anything random would never be in sync")
	assert.NotContains(t, rendered, "helm.sh/hook")

	deployments := knative.Select[knative.Workload](t, []byte(rendered), "", "Deployment")
	require.Len(t, deployments, 2)
	assert.Equal(t, image, deployments[0].Spec.Template.Spec.Containers[0].Image)
	crds := knative.Select[knative.Workload](t, []byte(rendered), "", "CustomResourceDefinition")
	require.Len(t, crds, 2)
	for _, crd := range crds {
		assert.Equal(t, "Prune=false,Delete=false", crd.Annotations["argocd.argoproj.io/sync-options"])
	}

	shipped := func(path string) []byte { return must(os.ReadFile(filepath.Join(knative.Root(), path))) }
	rule := knative.Select[struct{ Spec json.RawMessage }](t, []byte(rendered), "", "PrometheusRule")[0]
	assert.JSONEq(t, string(must(yaml.YAMLToJSON(shipped("deploy/monitoring/alerts.yaml")))), string(rule.Spec))
	detector := knative.Select[corev1.ConfigMap](t, []byte(s.chart(t, append(args, "--show-only=templates/detector.yaml")...)), "", "ConfigMap")[0]
	assert.JSONEq(t, string(shipped("config/npd/nvidia-xid-monitor.json")), detector.Data["nvidia-xid-monitor.json"])
}

func TestTheChartRefusesMistakes(t *testing.T) {
	s := newShell(t, "", servers.Helm)
	for value, want := range map[string]string{
		"image.registry=":                    "set image.registry",
		"image.tag=":                         "set image.tag",
		"repairs.reboot=true":                "reboot",
		"replica=2":                          "replica",
		"flags.push-token=hunter2":           "put it in the Secret nodemend",
		"flags.repair-service-token=hunter2": "put it in the Secret nodemend",
		"rrsa.roleArn=a":                     "needs rrsa.providerArn",
	} {
		output := s.fails(t, helm("template", "--set="+value)...)
		assert.Contains(t, output, want)
		assert.NotContains(t, output, "hunter2")
	}
}

func TestBothFormsRunTheSameAgentWithNoSecret(t *testing.T) {
	s := newShell(t, "", servers.Helm, servers.Kubectl)
	assert.NotContains(t, s.chart(t), "DaemonSet", "an upgrade must bring no privileged pod unasked")
	for _, rendered := range [][]byte{[]byte(s.chart(t, "--set=agent.enabled=true,agent.nodeSelector.gpu=some")), s.manifests(t, "agent")} {
		set := knative.Select[knative.Workload](t, rendered, "", "DaemonSet")[0]
		pod := set.Spec.Template.Spec
		assert.Equal(t, "nodemend-agent", set.Namespace)
		assert.Equal(t, "registry.example.com/nodemend-agent:v1", pod.Containers[0].Image)
		assert.Equal(t, "linux", pod.NodeSelector[corev1.LabelOSStable])
		assert.NotContains(t, strings.ToLower(string(must(json.Marshal(pod)))), "secret")
		assert.Contains(t, string(rendered), "an agent may write only the Node that its pod runs on")
	}
}

// inventory names the rendered objects, as KIND NAMESPACE/NAME.
func inventory(t *testing.T, rendered string) (names []string) {
	for document := range strings.SplitSeq(rendered, "\n---\n") {
		var object metav1.PartialObjectMetadata
		require.NoError(t, yaml.Unmarshal([]byte(document), &object))
		if object.Kind != "" {
			names = append(names, object.Kind+" "+object.Namespace+"/"+object.Name)
		}
	}
	return names
}

func TestEachRepairOfTheChartBringsItsOwnObjectsAndNoOther(t *testing.T) {
	s := newShell(t, "", servers.Helm)
	plain := inventory(t, s.chart(t))
	assert.NotRegexp(t, "nodemend-jobs|replace", strings.Join(plain, "\n"))
	const reset, reboot = "CronJob nodemend-jobs/builtin-reset", "CronJob nodemend-jobs/builtin-reboot"
	namespace := []string{"Namespace /nodemend-jobs", "Role nodemend-jobs/nodemend", "RoleBinding nodemend-jobs/nodemend"}
	for values, want := range map[string][]string{
		"resetJob=true":                      append([]string{reset}, namespace...),
		"rebootJob=true":                     append([]string{reboot}, namespace...),
		"resetJob=true rebootJob=true":       append([]string{reset, reboot}, namespace...),
		"rebootJob=true jobsNamespace=false": {reboot},
		"jobsNamespace=true":                 nil,
		"replace=true":                       {"ClusterRole /nodemend-replace", "ClusterRoleBinding /nodemend-replace"},
	} {
		rendered := s.chart(t, "--set=repairs."+strings.ReplaceAll(values, " ", ",repairs."))
		assert.ElementsMatch(t, slices.Concat(plain, want), inventory(t, rendered), values)
	}
}

func TestTheChartsRepairsAreForItsOwnAccountAndImage(t *testing.T) {
	rendered := []byte(newShell(t, "", servers.Helm).chart(t, "--values", file(t, everyValue), "--namespace=healer", "--show-only=templates/repairs.yaml"))
	bindings := append(knative.Select[rbacv1.RoleBinding](t, rendered, "", "RoleBinding"), knative.Select[rbacv1.RoleBinding](t, rendered, "", "ClusterRoleBinding")...)
	require.Len(t, bindings, 2)
	for _, binding := range bindings {
		assert.Equal(t, []rbacv1.Subject{{Kind: "ServiceAccount", Name: "nodemend", Namespace: "healer"}}, binding.Subjects, binding.Name)
	}
	namespace := knative.Select[corev1.Namespace](t, rendered, "", "Namespace")[0]
	assert.Equal(t, "keep", namespace.Annotations["helm.sh/resource-policy"])
	assert.Equal(t, "privileged", namespace.Labels["pod-security.kubernetes.io/enforce"])
	templates := knative.Select[batchv1.CronJob](t, rendered, "", "CronJob")
	require.Len(t, templates, 2)
	for _, template := range templates {
		assert.Equal(t, new(true), template.Spec.Suspend, "it would run on any node")
		assert.Equal(t, "registry.example.com/nodemend-agent:v1", template.Spec.JobTemplate.Spec.Template.Spec.Containers[0].Image)
	}
}

func TestTheChartsRedisIsPlacedLikeTheHealerAndCanBeLeftOut(t *testing.T) {
	s := newShell(t, "", servers.Helm)
	deployments := knative.Select[knative.Workload](t, []byte(s.chart(t, "--values", file(t, everyValue), "--namespace=healer", "--set=redis.image=mirror/redis:7")), "", "Deployment")
	require.Len(t, deployments, 2)
	healer, redis := deployments[0].Spec.Template.Spec, deployments[1].Spec.Template.Spec
	assert.Equal(t, "healer", deployments[1].Namespace)
	assert.Equal(t, "mirror/redis:7", redis.Containers[0].Image)
	assert.Equal(t, []any{healer.NodeSelector, healer.Tolerations, healer.PriorityClassName}, []any{redis.NodeSelector, redis.Tolerations, redis.PriorityClassName})
	assert.NotRegexp(t, "nodemend-redis|NODEMEND_REDIS", s.chart(t, "--set=redis.enabled=false"))
}
