package knative

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/shared/kube/manifest"
)

// Workload is what a Knative Service and a Deployment have in common.
type Workload struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct{ Template corev1.PodTemplateSpec }
}

// Root is the directory of the repository.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Select decodes the rendered objects of one kind.
func Select[T any](t testing.TB, rendered []byte, apiVersion, kind string) []T {
	t.Helper()
	objects, err := manifest.Select[T](rendered, apiVersion, kind)
	require.NoError(t, err)
	return objects
}

// accessKinds need no Knative, and start no pod.
var accessKinds = []string{
	"Namespace", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding",
	"ServiceAccount", "ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding",
}

// Apply applies the objects of these kinds in the manifests.
func (s *Set) Apply(t *testing.T, kinds ...string) {
	var items []json.RawMessage
	for _, kind := range kinds {
		items = append(items, Select[json.RawMessage](t, s.rendered, "", kind)...)
	}
	list, err := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": items})
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "objects.json")
	require.NoError(t, os.WriteFile(path, list, 0o600))
	s.rig.Kubectl(t, "apply", "--filename", path)
}

// deadLetterSink returns the workload that takes dead letters, and its path.
func deadLetterSink(t *testing.T, rendered []byte) (name, path string) {
	type broker struct {
		Spec struct {
			Delivery struct {
				DeadLetterSink struct {
					Ref struct{ Name string }
					URI string
				}
			}
		}
	}
	sink := Select[broker](t, rendered, "", "Broker")[0].Spec.Delivery.DeadLetterSink
	return sink.Ref.Name, sink.URI
}
