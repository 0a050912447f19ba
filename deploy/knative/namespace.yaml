apiVersion: v1
kind: Namespace
metadata:
  name: nodemend
  labels:
    # Our containers meet this, and so does Knative's sidecar.
    pod-security.kubernetes.io/enforce: restricted
