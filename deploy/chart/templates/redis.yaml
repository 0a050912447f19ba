{{- if include "nodemend.runsRedis" . }}
{{- range regexSplit "(?m)^---$" (.Files.Get "files/redis.yaml") -1 }}
{{- $object := fromYaml . }}
{{- $_ := set $object.metadata "namespace" $.Release.Namespace }}
{{- $_ = set $object.metadata "labels" (dict "app.kubernetes.io/name" "nodemend") }}
{{- if eq $object.kind "Deployment" }}
{{- $pod := $object.spec.template.spec }}
{{- $_ = set (first $pod.containers) "image" $.Values.redis.image }}
{{- include "nodemend.addPullSecrets" (list $ $pod) }}
{{- range $field := list "nodeSelector" "tolerations" "priorityClassName" }}
{{- $_ = unset $pod $field }}
{{- with get $.Values $field }}
{{- $_ = set $pod $field . }}
{{- end }}
{{- end }}
{{- end }}
---
{{ toYaml $object }}
{{- end }}
{{- end }}
