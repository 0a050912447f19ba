# Roles for people. Nobody is bound to them.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodemend-viewer
rules:
  - {apiGroups: [nodemend.io], resources: [repairplans, repairpolicies], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [nodes, pods, events], verbs: [get, list, watch]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [get, list]}
---
# An approval is a label on a Node, and a pause an annotation on a policy.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodemend-operator
rules:
  - {apiGroups: [nodemend.io], resources: [repairplans, repairpolicies], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [nodes, pods, events], verbs: [get, list, watch]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [get, list]}
  - {apiGroups: [nodemend.io], resources: [repairplans], verbs: [create, update, patch]}
  - {apiGroups: [nodemend.io], resources: [repairpolicies], verbs: [patch]}
  - {apiGroups: [""], resources: [nodes], verbs: [patch]}
