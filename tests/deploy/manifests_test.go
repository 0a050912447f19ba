package deploy_test

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/functions"
	"github.com/nodemend/nodemend/shared/transport/broker"
	"github.com/nodemend/nodemend/sim/servers"
	"github.com/nodemend/nodemend/tests/knative"
	"github.com/nodemend/nodemend/tests/rig"
	"github.com/nodemend/nodemend/triggers"
)

const serving = "serving.knative.dev/v1"

// services returns the Knative Services by the name of their function.
func services(t *testing.T, rendered []byte) map[string]knative.Workload {
	byName := map[string]knative.Workload{}
	for _, service := range knative.Select[knative.Workload](t, rendered, serving, "Service") {
		byName[strings.TrimPrefix(service.Name, "nodemend-")] = service
	}
	return byName
}

func TestEachFunctionIsAServiceWithOnlyItsOwnSecrets(t *testing.T) {
	all := services(t, newShell(t, "", servers.Kubectl).manifests(t))
	require.Equal(t, functions.Names(), slices.Sorted(maps.Keys(all)))
	for name, service := range all {
		pod := service.Spec.Template.Spec
		assert.Equal(t, service.Name, pod.ServiceAccountName)
		assert.Equal(t, []string{"serve", name}, pod.Containers[0].Args)
		assert.Equal(t, image, pod.Containers[0].Image)
		assert.Equal(t, name != functions.Ingest, service.Labels["networking.knative.dev/visibility"] == "cluster-local", name)

		var secrets []string
		for _, from := range pod.Containers[0].EnvFrom {
			if from.SecretRef != nil {
				secrets = append(secrets, from.SecretRef.Name)
			}
		}
		want := map[string][]string{functions.Ingest: {"nodemend-push"}, "notify": {"nodemend-notify"}}[name]
		if functions.NeedsOf(name).Cloud {
			want = []string{"nodemend-cloud-" + name}
		}
		assert.Equal(t, want, secrets, name)
	}
	assert.Empty(t, all[functions.Ingest].Spec.Template.Spec.Containers[0].Env, "the public function has no way to Redis")
}

func TestEveryTriggerIsDeployedAndNamesAService(t *testing.T) {
	type trigger struct {
		Spec struct {
			Subscriber struct{ Ref struct{ Name string } }
		}
	}
	rendered := newShell(t, "", servers.Kubectl).manifests(t)
	all, subscribers := services(t, rendered), map[string]bool{}
	deployed := knative.Select[trigger](t, rendered, "", "Trigger")
	for _, trigger := range deployed {
		name := strings.TrimPrefix(trigger.Spec.Subscriber.Ref.Name, "nodemend-")
		assert.Contains(t, all, name)
		subscribers[name] = true
	}
	routes, err := broker.Load(triggers.FS)
	require.NoError(t, err)
	assert.Equal(t, routes.Functions(), slices.Sorted(maps.Keys(subscribers)))
}

// A binding puts Knative's webhook in the way of every object of its subject's kind, in the whole cluster.
func TestTheBrokersAddressNeedsNoBinding(t *testing.T) {
	s := newShell(t, "", servers.Kubectl)
	sinkOf := func(rendered []byte) string {
		assert.NotContains(t, string(rendered), "sources.knative.dev")
		return knative.Select[corev1.ConfigMap](t, rendered, "", "ConfigMap")[0].Data["K_SINK"]
	}
	assert.Equal(t, "http://broker-ingress.knative-eventing.svc"+knative.BrokerPath, sinkOf(s.manifests(t)))
	assert.Equal(t, "http://kafka-broker-ingress.knative-eventing.svc"+knative.BrokerPath, sinkOf(s.manifests(t, overlays(t)...)))
	assert.Equal(t, "http://ours", sinkOf([]byte(s.run(t, "make", "manifests", "OVERLAYS=kafka", "SETTINGS="+file(t, "K_SINK=http://ours")))))
}

func TestWhatTheOverlaysChange(t *testing.T) {
	rendered := newShell(t, "", servers.Kubectl).manifests(t, overlays(t)...)

	kafka := string(knative.Select[json.RawMessage](t, rendered, "", "Broker")[0])
	assert.Contains(t, kafka, `"eventing.knative.dev/broker.class":"Kafka"`)
	assert.Contains(t, kafka, `"deadLetterSink"`)

	deployments := knative.Select[knative.Workload](t, rendered, "", "Deployment")
	require.Len(t, deployments, 1, "Redis is left out")
	affinity := deployments[0].Spec.Template.Spec.Affinity
	assert.NotNil(t, affinity.NodeAffinity)
	assert.NotNil(t, affinity.PodAntiAffinity)

	for name, service := range services(t, rendered) {
		role := corev1.EnvVar{Name: "RRSA_ROLE", Value: service.Name}
		assert.Equal(t, functions.NeedsOf(name).Cloud, slices.Contains(service.Spec.Template.Spec.Containers[0].Env, role), name)
	}
}

func TestEveryProcessFindsItsRedis(t *testing.T) {
	s := newShell(t, "", servers.Kubectl)
	secrets := rig.Stores{"nodemend-redis-password": {"token": "made"}, "nodemend-redis": {"url": "rediss://ours"}}
	for overlays, want := range map[string]string{"rrsa": "redis://:made@nodemend-redis:6379", "rrsa,external-redis": "rediss://ours", "external-redis,rrsa": "rediss://ours"} {
		rendered := s.manifests(t, overlays)
		config, all := knative.Select[corev1.ConfigMap](t, rendered, "", "ConfigMap")[0], services(t, rendered)
		all["watch"] = slices.DeleteFunc(knative.Select[knative.Workload](t, rendered, "", "Deployment"), func(w knative.Workload) bool { return w.Name != "nodemend-watch" })[0]
		delete(all, functions.Ingest)
		for name, w := range all {
			assert.Equal(t, want, rig.Variables(t, w.Spec.Template.Spec.Containers[0], rig.Stores{config.Name: config.Data}, secrets)["NODEMEND_REDIS"], "%s with %s", name, overlays)
		}
		assert.Equal(t, overlays == "rrsa", strings.Contains(string(rendered), "nodemend-redis-password"))
	}
}

func TestEveryPodOfBothFormsCanPullFromAPrivateRegistry(t *testing.T) {
	s := newShell(t, "", servers.Kubectl, servers.Helm)
	functionSet := s.run(t, "make", "manifests", "OVERLAYS=agent,reset-job,reboot-job", "PULL_SECRETS=login,2", "REDIS_IMAGE=mirror/redis")
	assert.Contains(t, functionSet, "image: mirror/redis\n")
	chart := s.chart(t, "--values", file(t, everyValue), "--set=agent.enabled=true", `--set-json=image.pullSecrets=["login","2"]`)
	for _, rendered := range []string{functionSet, chart} {
		pods := len(regexp.MustCompile(`(?m)^ +containers:$`).FindAllString(rendered, -1))
		assert.GreaterOrEqual(t, pods, 5)
		assert.Len(t, regexp.MustCompile(`imagePullSecrets:\s+- name: "?login"?\s+- name: "2"\n`).FindAllString(rendered, -1), pods)
	}
}

func TestSettingsReachEveryProcess(t *testing.T) {
	settings := file(t, "\ufeff# ours\r\nNODEMEND_REGION=cn-wulanchabu\r\n\r\n  # for now\nNODEMEND_LOG_LEVEL=debug")
	rendered := []byte(newShell(t, "", servers.Kubectl).run(t, "make", "manifests", "SETTINGS="+settings))
	config := knative.Select[corev1.ConfigMap](t, rendered, "", "ConfigMap")[0]
	delete(config.Data, "K_SINK")
	delete(config.Data, "NODEMEND_LEASE_NAMESPACE")
	assert.Equal(t, map[string]string{"NODEMEND_REGION": "cn-wulanchabu", "NODEMEND_LOG_LEVEL": "debug"}, config.Data)
	assert.Equal(t, len(functions.Names())+2, strings.Count(string(rendered), config.Name), "itself, the functions and watch")
}

func TestMistakesInTheVariablesOfMakeAreExplained(t *testing.T) {
	s := newShell(t, "", servers.Kubectl)
	for argument, want := range map[string]string{
		"OVERLAYS=kafak":                           "choose among: agent bmc external-redis kafka off-gpu reboot-job replace reset-job rrsa",
		"OVERLAYS=rrsa":                            "needs RRSA_ACCOUNT_ID",
		"SETTINGS=absent.env":                      "not a file",
		"SETTINGS=" + file(t, "region: hunter2\n"): ":1 is not NAME=value",
		"SETTINGS=" + file(t, "NODEMEND_PUSH_TOKEN=hunter2\n"):           "put it in its Secret",
		"SETTINGS=" + file(t, "A=1\nA=2\n"):                              "repeats the key `A`",
		"SETTINGS=" + file(t, "A=1\nB=\"hunter2\"\n"):                    ":2 is not NAME=value",
		"SETTINGS=" + file(t, "A=1 # hunter2\n"):                         ":1 is not NAME=value",
		"SETTINGS=" + file(t, strings.Repeat("#\n", 1<<16)):              "over 64 KiB",
		"SETTINGS=" + file(t, "NODEMEND_REPAIR_SERVICE_TOKEN=hunter2\n"): "put it in its Secret",
		"PULL_SECRETS=a b": "names of Secrets",
		"REDIS_IMAGE=it's": "REDIS_IMAGE=it's is not the name of an image",
		"IMAGE=it's":       "is not the name of an image",
	} {
		output := s.fails(t, "make", "manifests", argument)
		assert.Contains(t, output, want)
		assert.NotContains(t, output, "hunter2")
	}
}
