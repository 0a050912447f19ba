apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "nodemend.metadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodemend
  labels: {app.kubernetes.io/name: nodemend}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get, list, watch, patch]}
  - {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
  - {apiGroups: [""], resources: [pods], verbs: [list, patch]}
  - {apiGroups: [""], resources: [pods/eviction, events], verbs: [create]}
  - {apiGroups: [nodemend.io], resources: [repairplans], verbs: [get, list, watch, create, delete]}
  - {apiGroups: [nodemend.io], resources: [repairpolicies], verbs: [list, watch]}
  - {apiGroups: [nodemend.io], resources: [repairplans/status, repairpolicies/status], verbs: [update]}
  - {apiGroups: [resource.k8s.io], resources: [resourceslices], verbs: [list, watch]}
  - {apiGroups: [storage.k8s.io], resources: [volumeattachments], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodemend
  labels: {app.kubernetes.io/name: nodemend}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: nodemend}
subjects:
  - {kind: ServiceAccount, name: nodemend, namespace: {{ .Release.Namespace }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "nodemend.metadata" . | nindent 2 }}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [nodemend], verbs: [get, update]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [nodemend-alerts], verbs: [get, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "nodemend.metadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: nodemend}
subjects:
  - {kind: ServiceAccount, name: nodemend, namespace: {{ .Release.Namespace }}}
---
{{ .Files.Get "files/people.yaml" }}
---
{{ .Files.Get "files/checkpoints.yaml" }}
