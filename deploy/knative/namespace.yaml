apiVersion: v1
kind: Namespace
metadata:
  name: nodemend
  labels:
    # Our containers meet restricted. Knative's sidecar may not, unless its
    # secure-pod-defaults flag is on.
    pod-security.kubernetes.io/enforce: baseline
    pod-security.kubernetes.io/warn: restricted
