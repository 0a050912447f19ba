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
  variables:
    # The taint of probation is only a hint to the scheduler, and any function may set or lift it.
    - name: taints
      expression: object.spec.?taints.orValue([]).filter(t, t.key != 'nodemend.io/probation' || t.effect != 'PreferNoSchedule')
    - name: oldTaints
      expression: oldObject.spec.?taints.orValue([]).filter(t, t.key != 'nodemend.io/probation' || t.effect != 'PreferNoSchedule')
    - {name: fence, expression: "'node.kubernetes.io/out-of-service'"}
  validations:
    - expression: >-
        request.userInfo.username.endsWith(':nodemend-cordon') ||
        object.spec.?unschedulable.orValue(false) == oldObject.spec.?unschedulable.orValue(false)
      message: of nodemend's functions, only cordon may cordon or uncordon
    - expression: >-
        variables.taints.filter(t, t.key != variables.fence) == variables.oldTaints.filter(t, t.key != variables.fence) &&
        object.spec.?providerID.orValue('') == oldObject.spec.?providerID.orValue('')
      message: nodemend's functions may not change a node's taints or provider id, but for the fence and probation
    - expression: >-
        variables.taints == variables.oldTaints || request.userInfo.username.endsWith(':nodemend-repair') &&
        (!variables.taints.exists(t, t.key == variables.fence) ||
         oldObject.status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'Unknown'))
      message: of nodemend's functions, only repair may fence a node, and only one whose kubelet is silent
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: nodemend-nodes
spec:
  policyName: nodemend-nodes
  validationActions: [Deny]
