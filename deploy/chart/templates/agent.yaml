{{- if .Values.agent.enabled }}
{{- $set := .Files.Get "files/agent/daemonset.yaml" | fromYaml }}
{{- $pod := $set.spec.template.spec }}
{{- $container := first $pod.containers }}
{{- $_ := set $container "image" (include "nodemend.image" (list . "-agent")) }}
{{- $_ = set $container "imagePullPolicy" .Values.image.pullPolicy }}
{{- $_ = set $pod "nodeSelector" (merge (deepCopy .Values.agent.nodeSelector) $pod.nodeSelector) }}
{{- include "nodemend.addPullSecrets" (list . $pod) }}
{{- .Files.Get "files/agent/access.yaml" }}
---
{{ toYaml $set }}
{{- end }}
