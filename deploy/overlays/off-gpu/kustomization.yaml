# Keeps nodemend off GPU nodes, and moves a function off a dead node in 30 s. Needs
# kubernetes.podspec-affinity and kubernetes.podspec-tolerations in Knative's config-features.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {group: serving.knative.dev, kind: Service}
    path: affinity.patch.yaml
  - target: {kind: Deployment}
    path: affinity.patch.yaml
  - target: {group: serving.knative.dev, kind: Service}
    patch: |-
      - op: add
        path: /spec/template/spec/tolerations
        value:
          - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
          - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
