{{/* Names are fixed, since a cluster has one healer. */}}
{{- define "nodemend.metadata" -}}
name: nodemend
namespace: {{ .Release.Namespace }}
labels: {app.kubernetes.io/name: nodemend}
{{- end }}

{{- define "nodemend.pods" -}}
{app.kubernetes.io/name: nodemend, app.kubernetes.io/component: run}
{{- end }}

{{/* Takes the root, and "" or "-agent". With no tag, a packaged chart gives its own release, by digest. */}}
{{- define "nodemend.image" -}}
{{- $root := first . }}
{{- $image := $root.Values.image }}
{{- required "set image.registry to where you pushed the image" $image.registry | trimSuffix "/" }}/{{ $image.repository }}{{ last . }}:
{{- if $image.tag }}
{{- $image.tag }}
{{- else }}
{{- required "set image.tag" $root.Chart.AppVersion }}@{{ index $root.Chart.Annotations (print "nodemend.io/digest" (last .)) }}
{{- end }}
{{- end }}

{{/* Takes the root and a pod's spec, which it changes. */}}
{{- define "nodemend.addPullSecrets" -}}
{{- $pod := last . }}
{{- range (first .).Values.image.pullSecrets }}
{{- $_ := set $pod "imagePullSecrets" (append (default list $pod.imagePullSecrets) (dict "name" .)) }}
{{- end }}
{{- end }}

{{/* Not empty if the chart runs Redis. A URL in the Secret wins, where Helm can see the cluster. */}}
{{- define "nodemend.runsRedis" -}}
{{- $secret := lookup "v1" "Secret" .Release.Namespace .Values.secretName }}
{{- if and .Values.redis.enabled (not (dig "data" "NODEMEND_REDIS" "" $secret)) }}true{{ end }}
{{- end }}
