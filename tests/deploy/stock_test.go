package deploy_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nodemend/nodemend/sim/servers"
	"github.com/nodemend/nodemend/tests/knative"
)

// stockFields holds the fields that Knative's webhook lets through with no feature flag, by the path of their
// parent in a revision. Its CRD takes more. What is below a path that is not listed is not restricted here.
var stockFields = map[string]string{
	"":                            "serviceAccountName containers volumes imagePullSecrets enableServiceLinks timeoutSeconds containerConcurrency",
	"containers.":                 "name image imagePullPolicy command args env envFrom workingDir ports resources securityContext volumeMounts readinessProbe livenessProbe startupProbe",
	"containers.env.valueFrom.":   "configMapKeyRef secretKeyRef",
	"containers.ports.":           "name containerPort protocol",
	"containers.volumeMounts.":    "name mountPath readOnly subPath",
	"containers.securityContext.": "runAsUser runAsGroup runAsNonRoot allowPrivilegeEscalation readOnlyRootFilesystem capabilities seccompProfile",
	"containers.securityContext.capabilities.": "drop",
	"volumes.":                   "name secret configMap projected emptyDir",
	"volumes.projected.sources.": "secret configMap serviceAccountToken",
}

// refusedFields lists, sorted, what a stock Knative would refuse in the Services of a manifest.
func refusedFields(t *testing.T, rendered []byte) (refused []string) {
	var walk func(path string, value any)
	walk = func(path string, value any) {
		switch value := value.(type) {
		case []any:
			for _, item := range value {
				walk(path, item)
			}
		case map[string]any:
			allowed, restricted := stockFields[path]
			for field, child := range value {
				if restricted && !slices.Contains(strings.Fields(allowed), field) {
					refused = append(refused, path+field)
				}
				walk(path+field+".", child)
			}
		}
	}
	type service struct {
		Spec struct{ Template struct{ Spec map[string]any } }
	}
	services := knative.Select[service](t, rendered, serving, "Service")
	assert.NotEmpty(t, services)
	for _, s := range services {
		walk("", s.Spec.Template.Spec)
	}
	slices.Sort(refused)
	return slices.Compact(refused)
}

func TestOnlyPlacementNeedsKnativesFlags(t *testing.T) {
	s := newShell(t, "", servers.Kubectl)
	assert.Empty(t, refusedFields(t, s.manifests(t)))
	for _, overlay := range overlays(t) {
		want := map[string][]string{"off-gpu": {"affinity", "tolerations"}}[overlay]
		assert.Equal(t, want, refusedFields(t, s.manifests(t, overlay)), overlay)
	}
}

func TestTheFieldsThatStockKnativeRefusesAreFound(t *testing.T) {
	assert.Equal(t, []string{
		"affinity", "containers.env.valueFrom.fieldRef", "containers.lifecycle", "containers.securityContext.privileged",
		"initContainers", "nodeSelector", "priorityClassName", "securityContext", "terminationGracePeriodSeconds", "tolerations",
		"topologySpreadConstraints", "volumes.hostPath", "volumes.persistentVolumeClaim",
	}, refusedFields(t, []byte(`
apiVersion: serving.knative.dev/v1
kind: Service
spec:
  template:
    spec:
      {affinity: {}, initContainers: [], nodeSelector: {}, priorityClassName: high, securityContext: {}, tolerations: [],
       terminationGracePeriodSeconds: 1, topologySpreadConstraints: [], volumes: [{hostPath: {}}, {persistentVolumeClaim: {}}],
       containers: [{image: a, lifecycle: {}, env: [{valueFrom: {fieldRef: {}}}], securityContext: {privileged: true}}]}
`)))
}
