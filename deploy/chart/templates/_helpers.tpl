{{/* Names are fixed, since a cluster has one healer. */}}
{{- define "nodemend.metadata" -}}
name: nodemend
namespace: {{ .Release.Namespace }}
labels: {app.kubernetes.io/name: nodemend}
{{- end }}

{{- define "nodemend.pods" -}}
{app.kubernetes.io/name: nodemend, app.kubernetes.io/component: run}
{{- end }}
