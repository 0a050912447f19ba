apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: nodemend
labels:
  - pairs:
      app.kubernetes.io/name: nodemend
resources:
  - namespace.yaml
  - ../crds
  - accounts.yaml
  - roles.yaml
  - people.yaml
  - admission.yaml
  - checkpoints.yaml
  - redis.yaml
  - functions.yaml
  - watch.yaml
  - ../../triggers
configMapGenerator:
  # Flags for every process, such as NODEMEND_REGION. The name carries a hash,
  # so a change reaches all of them at once.
  - name: nodemend-settings
    literals:
      - NODEMEND_LOG_LEVEL=info
      # The namespace above, for notify: Knative can't tell a function its own.
      - NODEMEND_LEASE_NAMESPACE=nodemend
      # The Broker's address, for watch and ingest. A SinkBinding would find it, but
      # would make every Deployment in the cluster depend on Knative's webhook.
      - K_SINK=http://broker-ingress.knative-eventing.svc/nodemend/nodemend
configurations:
  - references.yaml
patches:
  - path: function.patch.yaml
    target: {group: serving.knative.dev, kind: Service}
  # The public function does without Redis and its password.
  - target: {group: serving.knative.dev, kind: Service, name: nodemend-ingest}
    patch: |-
      - {op: remove, path: /spec/template/spec/containers/0/env}
  - target: {kind: Broker}
    patch: |-
      - op: add
        path: /spec/delivery/deadLetterSink
        value:
          ref: {apiVersion: v1, kind: Service, name: nodemend-watch}
          uri: /dead-letters
