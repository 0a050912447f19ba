{{- $image := .Values.image }}
{{- $rrsa := .Values.rrsa }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "nodemend.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{ include "nodemend.pods" . }}
  template:
    metadata:
      labels: {{ include "nodemend.pods" . }}
      annotations:
        checksum/files: {{ toYaml .Values.files | sha256sum | quote }}
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
    spec:
      serviceAccountName: nodemend
      enableServiceLinks: false
      # Longer than a pass, which SIGTERM lets finish.
      terminationGracePeriodSeconds: 100
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      {{- with .Values.nodeSelector }}
      nodeSelector: {{ toJson . }}
      {{- end }}
      {{- with .Values.tolerations }}
      tolerations: {{ toJson . }}
      {{- end }}
      {{- with $image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {{ include "nodemend.pods" . }}
      containers:
        - name: nodemend
          image: {{ include "nodemend.image" (list . "") | quote }}
          imagePullPolicy: {{ $image.pullPolicy }}
          args:
            - run
            - --leader-elect
            - --lease-namespace={{ .Release.Namespace }}
            {{- range $name, $value := .Values.flags }}
            {{- if has $name (list "push-token" "repair-service" "repair-service-token" "redis" "notify") }}
            {{- fail (printf "flags.%s would show a secret to whoever can read pods; put it in the Secret %s" $name $.Values.secretName) }}
            {{- end }}
            - {{ printf "--%s=%v" $name $value | quote }}
            {{- end }}
          envFrom:
            - secretRef: {name: {{ quote .Values.secretName }}, optional: true}
          env:
            - {name: PORT, value: "8080"}
            {{- if include "nodemend.runsRedis" . }}
            - name: REDIS_SECRET
              valueFrom:
                secretKeyRef: {name: nodemend-redis-password, key: token}
            - {name: NODEMEND_REDIS, value: "redis://:$(REDIS_SECRET)@nodemend-redis:6379"}
            {{- end }}
            {{- if or $rrsa.roleArn $rrsa.providerArn }}
            - {name: ALIBABA_CLOUD_ROLE_ARN, value: {{ required "rrsa.providerArn needs rrsa.roleArn" $rrsa.roleArn | quote }}}
            - {name: ALIBABA_CLOUD_OIDC_PROVIDER_ARN, value: {{ required "rrsa.roleArn needs rrsa.providerArn" $rrsa.providerArn | quote }}}
            - {name: ALIBABA_CLOUD_OIDC_TOKEN_FILE, value: /var/run/secrets/rrsa/token}
            {{- end }}
          ports:
            - {name: http, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            failureThreshold: 6
          resources: {{ toJson .Values.resources }}
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: files, mountPath: /etc/nodemend, readOnly: true}
            {{- if $rrsa.roleArn }}
            - {name: rrsa, mountPath: /var/run/secrets/rrsa, readOnly: true}
            {{- end }}
      volumes:
        - name: files
          configMap: {name: nodemend}
        {{- if $rrsa.roleArn }}
        - name: rrsa
          projected:
            sources:
              - serviceAccountToken: {audience: sts.aliyuncs.com, expirationSeconds: 3600, path: token}
        {{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "nodemend.metadata" . | nindent 2 }}
{{- with .Values.files }}
data: {{ toJson . }}
{{- end }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "nodemend.metadata" . | nindent 2 }}
spec:
  selector: {{ include "nodemend.pods" . }}
  ports:
    - {name: http, port: 80, targetPort: http}
