# RBAC can't tell a patch of an annotation from a cordon or a taint. This can.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: nodemend-nodes
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [nodes, nodes/status]}
  matchConditions:
    - name: by-a-function
      expression: >-
        request.userInfo.username.matches('^system:serviceaccount:[^:]+:nodemend-(ingest|translate|plan|cordon|drain|repair|verify|diagnose)$')
  validations:
    - expression: >-
        request.userInfo.username.endsWith(':nodemend-cordon') ||
        object.spec.?unschedulable.orValue(false) == oldObject.spec.?unschedulable.orValue(false)
      message: of nodemend's functions, only cordon may cordon or uncordon
    - expression: >-
        object.spec.?taints.orValue([]) == oldObject.spec.?taints.orValue([]) &&
        object.spec.?providerID.orValue('') == oldObject.spec.?providerID.orValue('')
      message: nodemend's functions may not change a node's taints or provider id
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: nodemend-nodes
spec:
  policyName: nodemend-nodes
  validationActions: [Deny]
