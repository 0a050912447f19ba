{{- if .Values.detectorRules.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: nodemend-detector-rules
  namespace: {{ quote .Values.detectorRules.namespace }}
  labels: {app.kubernetes.io/name: nodemend}
data:
  {{- (.Files.Glob "files/*.json").AsConfig | nindent 2 }}
{{- end }}
