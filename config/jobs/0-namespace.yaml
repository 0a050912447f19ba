# Lets nodemend run the templates of this namespace on any node. Whoever can create
# a Job here can be root on every node, so apply this only if a rule needs it.
apiVersion: v1
kind: Namespace
metadata:
  name: nodemend-jobs
  annotations: {helm.sh/resource-policy: keep} # It may hold templates of your own.
  labels: {pod-security.kubernetes.io/enforce: privileged}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: nodemend, namespace: nodemend-jobs}
rules:
  - {apiGroups: [batch], resources: [cronjobs], verbs: [get]}
  - {apiGroups: [batch], resources: [jobs], verbs: [get, create, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: nodemend, namespace: nodemend-jobs}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: nodemend}
subjects:
  - {kind: ServiceAccount, name: nodemend-repair, namespace: nodemend}
  - {kind: ServiceAccount, name: nodemend-verify, namespace: nodemend}
  # The Helm chart's.
  - {kind: ServiceAccount, name: nodemend, namespace: nodemend}
