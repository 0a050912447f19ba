apiVersion: apps/v1
kind: Deployment
metadata:
  name: nodemend-watch
spec:
  # One leads. The other takes over when the leader's own node is drained or dies.
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: nodemend, app.kubernetes.io/component: watch}
  template:
    metadata:
      labels: {app.kubernetes.io/name: nodemend, app.kubernetes.io/component: watch}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8080"}
    spec:
      serviceAccountName: nodemend-watch
      enableServiceLinks: false
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {app.kubernetes.io/name: nodemend, app.kubernetes.io/component: watch}
      tolerations:
        - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
        - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
      volumes:
        - name: files
          configMap: {name: nodemend-files, optional: true}
      containers:
        - name: watch
          image: nodemend
          args: [watch, --leader-elect]
          envFrom:
            - configMapRef: {name: nodemend-settings}
          env:
            # These two come first, as in the functions, for the overlay external-redis.
            - name: REDIS_SECRET
              valueFrom:
                secretKeyRef: {name: nodemend-redis-password, key: token}
            - {name: NODEMEND_REDIS, value: "redis://:$(REDIS_SECRET)@nodemend-redis:6379"}
            - {name: PORT, value: "8080"}
            - name: NODEMEND_LEASE_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
          volumeMounts:
            - {name: files, mountPath: /etc/nodemend, readOnly: true}
          ports:
            - {name: http, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            failureThreshold: 6
          resources:
            requests: {cpu: 50m, memory: 96Mi}
            limits: {memory: 1Gi}
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: nodemend-watch
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: nodemend, app.kubernetes.io/component: watch}
---
# For metrics, and as the Broker's dead letter sink.
apiVersion: v1
kind: Service
metadata:
  name: nodemend-watch
spec:
  selector: {app.kubernetes.io/name: nodemend, app.kubernetes.io/component: watch}
  ports:
    - {name: http, port: 80, targetPort: http}
