{{- $account := printf "name: nodemend, namespace: %q}" .Release.Namespace }}
{{- if and .Values.repairs.jobsNamespace (or .Values.repairs.resetJob .Values.repairs.rebootJob) }}
{{ regexReplaceAll "(?s)subjects:.*" (.Files.Get "files/jobs-namespace.yaml") (print "subjects: [{kind: ServiceAccount, " $account "]") }}
{{- end }}
{{- range $name := list "reset" "reboot" }}
{{- if get $.Values.repairs (print $name "Job") }}
{{- $job := $.Files.Get (print "files/" $name "-job.yaml") | fromYaml }}
{{- $pod := $job.spec.jobTemplate.spec.template.spec }}
{{- $_ := set (first $pod.containers) "image" (include "nodemend.image" (list $ "-agent")) }}
{{- include "nodemend.addPullSecrets" (list $ $pod) }}
---
{{ toYaml $job }}
{{- end }}
{{- end }}
{{- if .Values.repairs.replace }}
---
{{ .Files.Get "files/replace.yaml" | replace "name: nodemend-repair, namespace: nodemend}" $account }}
{{- end }}
