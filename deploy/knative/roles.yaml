# One pass over one node: read it, write its record, raise Events, and keep nodemend's marks true.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodemend-pass
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get, patch]}
  - {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
  - {apiGroups: [nodemend.io], resources: [repairplans], verbs: [get, create]}
  - {apiGroups: [nodemend.io], resources: [repairplans/status], verbs: [update]}
  - {apiGroups: [nodemend.io], resources: [repairpolicies], verbs: [list]}
  - {apiGroups: [resource.k8s.io], resources: [resourceslices], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodemend-pass
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: nodemend-pass}
subjects:
  - {kind: ServiceAccount, name: nodemend-ingest}
  - {kind: ServiceAccount, name: nodemend-translate}
  - {kind: ServiceAccount, name: nodemend-plan}
  - {kind: ServiceAccount, name: nodemend-cordon}
  - {kind: ServiceAccount, name: nodemend-drain}
  - {kind: ServiceAccount, name: nodemend-repair}
  - {kind: ServiceAccount, name: nodemend-verify}
  - {kind: ServiceAccount, name: nodemend-diagnose}
---
# To drain, and to say in a request for approval which pods would be evicted.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodemend-pods
rules:
  - {apiGroups: [""], resources: [pods], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodemend-pods
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: nodemend-pods}
subjects:
  - {kind: ServiceAccount, name: nodemend-plan}
  - {kind: ServiceAccount, name: nodemend-cordon}
  - {kind: ServiceAccount, name: nodemend-drain}
  - {kind: ServiceAccount, name: nodemend-repair}
  - {kind: ServiceAccount, name: nodemend-verify}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodemend-evict
rules:
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
  # To ask a pod to save its work. checkpoints.yaml allows no other change.
  - {apiGroups: [""], resources: [pods], verbs: [patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodemend-evict
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: nodemend-evict}
subjects:
  - {kind: ServiceAccount, name: nodemend-drain}
---
# To see that a fenced node's volumes have left it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodemend-fence
rules:
  - {apiGroups: [storage.k8s.io], resources: [volumeattachments], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodemend-fence
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: nodemend-fence}
subjects:
  - {kind: ServiceAccount, name: nodemend-repair}
---
# To count a pool's slots, and to drop the records of nodes that are long gone.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodemend-plan
rules:
  - {apiGroups: [nodemend.io], resources: [repairplans], verbs: [list, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodemend-plan
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: nodemend-plan}
subjects:
  - {kind: ServiceAccount, name: nodemend-plan}
---
# To poll while Redis is down, and to suggest a node's name.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodemend-signals
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [list]}
  - {apiGroups: [nodemend.io], resources: [repairplans], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodemend-signals
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: nodemend-signals}
subjects:
  - {kind: ServiceAccount, name: nodemend-ingest}
  - {kind: ServiceAccount, name: nodemend-translate}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodemend-notify
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [list]}
  - {apiGroups: [nodemend.io], resources: [repairplans], verbs: [get, list]}
  - {apiGroups: [nodemend.io], resources: [repairpolicies], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodemend-notify
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: nodemend-notify}
subjects:
  - {kind: ServiceAccount, name: nodemend-notify}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodemend-watch
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [list, watch]}
  - {apiGroups: [nodemend.io], resources: [repairplans, repairpolicies], verbs: [list, watch]}
  - {apiGroups: [nodemend.io], resources: [repairpolicies/status], verbs: [update]}
  - {apiGroups: [resource.k8s.io], resources: [resourceslices], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodemend-watch
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: nodemend-watch}
subjects:
  - {kind: ServiceAccount, name: nodemend-watch}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodemend-lease
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [nodemend], verbs: [get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodemend-lease
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: nodemend-lease}
subjects:
  - {kind: ServiceAccount, name: nodemend-watch}
---
# To record which alerts were sent, so that an empty Redis repeats none.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodemend-alerts
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [nodemend-alerts], verbs: [get, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodemend-alerts
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: nodemend-alerts}
subjects:
  - {kind: ServiceAccount, name: nodemend-notify}
