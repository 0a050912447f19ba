# Redis's password is the token that Kubernetes makes for this account, which has no rights.
# So each cluster has its own, and the manifests hold nothing secret or random.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodemend-redis
automountServiceAccountToken: false
---
# Apply it after its account, or Kubernetes deletes it.
apiVersion: v1
kind: Secret
metadata:
  name: nodemend-redis-password
  annotations: {kubernetes.io/service-account.name: nodemend-redis}
type: kubernetes.io/service-account-token
---
# Redis keeps nothing on disk and has no disruption budget: watch rebuilds what
# it holds, and its own node must be free to drain.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: nodemend-redis
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: nodemend, app.kubernetes.io/component: redis}
  template:
    metadata:
      labels: {app.kubernetes.io/name: nodemend, app.kubernetes.io/component: redis}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # No repair starts without Redis, so it leaves a dead node after 30 s, not 300.
      tolerations:
        - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
        - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
      containers:
        - name: redis
          image: redis:7.2-alpine
          command: [redis-server]
          args: [--save, "", --appendonly, "no", --requirepass, $(PASSWORD)]
          env:
            - name: PASSWORD
              valueFrom:
                secretKeyRef: {name: nodemend-redis-password, key: token}
          ports:
            - {name: redis, containerPort: 6379}
          readinessProbe:
            tcpSocket: {port: redis}
            periodSeconds: 2
          resources:
            requests: {cpu: 25m, memory: 32Mi}
            limits: {memory: 256Mi}
          securityContext:
            runAsNonRoot: true
            runAsUser: 999
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
---
apiVersion: v1
kind: Service
metadata:
  name: nodemend-redis
spec:
  selector: {app.kubernetes.io/name: nodemend, app.kubernetes.io/component: redis}
  ports:
    - {name: redis, port: 6379}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: nodemend-redis
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: nodemend, app.kubernetes.io/component: redis}
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: nodemend}
      ports:
        - port: 6379
