# Has each function that calls the cloud assume the RAM role of its own name, with no
# stored key. Needs RRSA_ACCOUNT_ID and RRSA_CLUSTER_ID in nodemend-settings.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {group: serving.knative.dev, kind: Service, name: nodemend-(translate|repair|diagnose)}
    path: token.patch.yaml
