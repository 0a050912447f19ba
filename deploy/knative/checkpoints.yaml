# The right to patch a pod would also let nodemend change its image or its labels. This leaves it three annotations.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: nodemend-pods
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods]}
  matchConditions:
    - name: by-nodemend
      expression: request.userInfo.username.matches('^system:serviceaccount:[^:]+:nodemend(-drain)?$')
  variables:
    - {name: before, expression: "oldObject.metadata.?annotations.orValue({})"}
    - {name: after, expression: "object.metadata.?annotations.orValue({})"}
  validations:
    - expression: >-
        object.spec == oldObject.spec &&
        object.metadata.?labels == oldObject.metadata.?labels &&
        object.metadata.?finalizers == oldObject.metadata.?finalizers &&
        object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences &&
        [variables.before, variables.after].all(annotations, annotations.all(key,
          key.startsWith('nodemend.io/checkpoint-') || variables.before[?key] == variables.after[?key]))
      message: nodemend may change only a pod's nodemend.io/checkpoint-* annotations
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: nodemend-pods
spec:
  policyName: nodemend-pods
  validationActions: [Deny]
