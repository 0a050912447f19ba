# What all functions share. It uses no field that needs one of Knative's feature flags.
- {op: add, path: /spec/template/spec/enableServiceLinks, value: false}
# Longer than a pass, because it is also the time that a pod gets after SIGTERM.
- {op: add, path: /spec/template/spec/timeoutSeconds, value: 100}
- op: add
  path: /spec/template/metadata
  value:
    labels: {app.kubernetes.io/name: nodemend}
    annotations: {autoscaling.knative.dev/max-scale: "10"}
- {op: add, path: /spec/template/spec/containers/0/image, value: nodemend}
- op: add
  path: /spec/template/spec/containers/0/envFrom/0
  value: {configMapRef: {name: nodemend-settings}}
- op: add
  path: /spec/template/spec/containers/0/env
  value:
    - name: REDIS_SECRET
      valueFrom:
        secretKeyRef: {name: nodemend-redis-password, key: token}
    - {name: NODEMEND_REDIS, value: "redis://:$(REDIS_SECRET)@nodemend-redis:6379"}
- op: add
  path: /spec/template/spec/containers/0/volumeMounts
  value:
    - {name: files, mountPath: /etc/nodemend, readOnly: true}
- op: add
  path: /spec/template/spec/volumes
  value:
    - name: files
      configMap: {name: nodemend-files, optional: true}
- op: add
  path: /spec/template/spec/containers/0/readinessProbe
  value: {httpGet: {path: /readyz}}
- op: add
  path: /spec/template/spec/containers/0/resources
  value:
    requests: {cpu: 25m, memory: 48Mi}
    limits: {memory: 512Mi}
- op: add
  path: /spec/template/spec/containers/0/securityContext
  value:
    runAsNonRoot: true
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities: {drop: [ALL]}
    seccompProfile: {type: RuntimeDefault}
