package rig

import (
	"fmt"
	"maps"
	"net"
	"net/url"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/sim/servers"
	"github.com/nodemend/nodemend/sim/testbed"
)

// Namespace is where the tests install nodemend.
const Namespace = "nodemend"

// KubeconfigOf holds a token of the service account, as its pod would.
func (r *Rig) KubeconfigOf(t *testing.T, account string) string {
	config, err := clientcmd.LoadFromFile(r.Plane.Kubeconfig)
	require.NoError(t, err)
	for _, user := range config.AuthInfos {
		user.Token = strings.TrimSpace(r.Kubectl(t, "create", "token", account, "--namespace", Namespace))
	}
	path := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, clientcmd.WriteToFile(*config, path))
	return path
}

// Stores holds the data of ConfigMaps or Secrets, by name.
type Stores map[string]map[string]string

// Variables resolves a container's environment as a kubelet would.
func Variables(t *testing.T, container corev1.Container, configMaps, secrets Stores) map[string]string {
	env := map[string]string{}
	for _, from := range container.EnvFrom {
		if from.SecretRef != nil {
			maps.Copy(env, secrets[from.SecretRef.Name])
			continue
		}
		require.Contains(t, configMaps, from.ConfigMapRef.Name)
		maps.Copy(env, configMaps[from.ConfigMapRef.Name])
	}
	for _, v := range container.Env {
		switch from := v.ValueFrom; {
		case from == nil:
			env[v.Name] = expand(t, v.Value, env)
		case from.SecretKeyRef != nil:
			require.Contains(t, secrets[from.SecretKeyRef.Name], from.SecretKeyRef.Key)
			env[v.Name] = secrets[from.SecretKeyRef.Name][from.SecretKeyRef.Key]
		default:
			require.Equal(t, "metadata.namespace", from.FieldRef.FieldPath)
			env[v.Name] = Namespace
		}
	}
	return env
}

var reference = regexp.MustCompile(`\$\(\w+\)`)

// expand fails where a kubelet would leave the reference as it stands.
func expand(t *testing.T, value string, env map[string]string) string {
	return reference.ReplaceAllStringFunc(value, func(found string) string {
		expanded, defined := env[strings.Trim(found, "$()")]
		require.True(t, defined, "%s is used before it is set", found)
		return expanded
	})
}

// Kubelet runs the installed pods, which the simulated machines only pretend to run, as plain processes.
// Each gets the arguments, variables and account of its Pod, and a port on loopback in place of a network.
// Nothing is mounted, isolated, probed or restarted.
type Kubelet struct {
	rig *Rig
	// Program returns the path of an image's entry point.
	Program func(image string) string
	// RedisURL is set by StartRedis.
	RedisURL string

	// services holds the address on loopback of each NAME:PORT.
	services map[string]string
}

// Kubelet returns one that takes every image of nodemend for the rig's own Server.
func (r *Rig) Kubelet() *Kubelet {
	return &Kubelet{rig: r, Program: func(string) string { return r.Server }, services: map[string]string{}}
}

// StartRedis runs this machine's redis-server in place of the one in the pod's image.
func (k *Kubelet) StartRedis(t *testing.T) *Process {
	t.Helper()
	pod, args, env := k.prepare(t, "redis")
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	address := listener.Addr().String()
	for _, service := range list[corev1.Service](t, k.rig, "services", "") {
		if labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(pod.Labels)) {
			k.services[fmt.Sprintf("%s:%d", service.Name, service.Spec.Ports[0].Port)] = address
		}
	}
	k.RedisURL = "redis://:" + env["PASSWORD"] + "@" + address

	host, port, _ := net.SplitHostPort(address)
	cmd := exec.CommandContext(t.Context(), testbed.Require(t, servers.Redis)[servers.Redis], append(args, "--bind", host, "--port", port)...)
	cmd.Dir = t.TempDir()
	redis := Start(t, cmd)
	redis.AwaitLine(t, "that Redis is ready", func(line string) bool { return strings.Contains(line, "Ready to accept connections") })
	return redis
}

// StartHealer runs the one process. Start Redis first.
func (k *Kubelet) StartHealer(t *testing.T) *Process {
	t.Helper()
	pod, args, env := k.prepare(t, "run")
	for service, address := range k.services {
		env["NODEMEND_REDIS"] = strings.Replace(env["NODEMEND_REDIS"], "@"+service, "@"+address, 1)
	}
	require.True(t, env["NODEMEND_REDIS"] == k.RedisURL, "the pod's URL does not lead to the Redis of its Service")
	args = append(args, "--kubeconfig="+k.rig.KubeconfigOf(t, pod.Spec.ServiceAccountName), "--listen=127.0.0.1:0")
	cmd := exec.CommandContext(t.Context(), k.Program(pod.Spec.Containers[0].Image), args...)
	cmd.Dir, cmd.Env = t.TempDir(), []string{}
	for name, value := range env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return Serve(t, cmd)
}

// prepare waits for a component to have a pod, and for Kubernetes to fill in the Secrets.
func (k *Kubelet) prepare(t *testing.T, component string) (pod corev1.Pod, args []string, env map[string]string) {
	t.Helper()
	secrets := Stores{}
	k.rig.Await(t, component, "get a pod and its Secrets", func(api.RepairPlanStatus) bool {
		pods := slices.DeleteFunc(list[corev1.Pod](t, k.rig, "pods", "app.kubernetes.io/component="+component), func(p corev1.Pod) bool { return p.DeletionTimestamp != nil })
		for _, secret := range list[corev1.Secret](t, k.rig, "secrets", "") {
			if len(secret.Data) == 0 {
				return false
			}
			secrets[secret.Name] = map[string]string{}
			for key, value := range secret.Data {
				secrets[secret.Name][key] = string(value)
			}
		}
		if len(pods) > 0 {
			pod = pods[0]
		}
		return len(pods) > 0
	})
	container := pod.Spec.Containers[0]
	env = Variables(t, container, nil, secrets)
	for _, arg := range container.Args {
		args = append(args, expand(t, arg, env))
	}
	return pod, args, env
}

func list[T any](t *testing.T, r *Rig, resource, selector string) []T {
	var found struct{ Items []T }
	require.NoError(t, r.Client.Read(t.Context(), "/api/v1/namespaces/"+Namespace+"/"+resource, url.Values{"labelSelector": {selector}}, &found))
	return found.Items
}

// GiveCloud makes the Secret in which a user gives the one process its cloud, here the simulated one, and a webhook.
func (r *Rig) GiveCloud(t *testing.T) {
	args := []string{"--namespace", Namespace, "create", "secret", "generic", "nodemend", "--from-literal=NODEMEND_NOTIFY=webhook=" + r.WebhookURL}
	for name, value := range r.Environment() {
		if name != "NODEMEND_KUBECONFIG" {
			args = append(args, "--from-literal="+name+"="+value)
		}
	}
	r.Kubectl(t, args...)
}
