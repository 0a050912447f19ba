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
---
# A policy's spec can hold a command that runs as root, and RBAC can't tell a patch of it from a pause.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: nodemend-policies
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [nodemend.io], apiVersions: [v1], operations: [UPDATE], resources: [repairpolicies]}
  validations:
    - expression: >-
        object.?spec == oldObject.?spec ||
        authorizer.requestResource.check('update').allowed() || authorizer.requestResource.check('create').allowed()
      message: the right to patch a RepairPolicy is only for pausing it; to change its spec you also need the right to update or create it
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: nodemend-policies
spec:
  policyName: nodemend-policies
  validationActions: [Deny]
