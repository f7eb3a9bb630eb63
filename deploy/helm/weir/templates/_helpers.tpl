{{/* 52 characters is the most that a CronJob or a StatefulSet can have. */}}
{{- define "weir.fullname" -}}
{{- $name := ternary .Release.Name (printf "%s-weir" .Release.Name) (contains "weir" .Release.Name) -}}
{{- $name | trunc 52 | trimSuffix "-" -}}
{{- end }}

{{- define "weir.selectorLabels" -}}
app.kubernetes.io/name: weir
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "weir.labels" -}}
{{ include "weir.selectorLabels" . }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end }}

{{/* A ConfigMap's key for a path. A key cannot hold a slash; the hash keeps the keys apart. */}}
{{- define "weir.fileKey" -}}
{{ sha256sum . | trunc 8 }}-{{ regexReplaceAll "[^A-Za-z0-9._-]" (base .) "_" | trunc 200 }}
{{- end }}

{{/* What KEDA connects to, and the group that it watches: the pipeline's id. */}}
{{- define "weir.bootstrapServers" -}}
{{ .Values.autoscaling.bootstrapServers | default (get .Values.settings "kafka.bootstrap.servers") }}
{{- end }}

{{- define "weir.consumerGroup" -}}
{{- $id := list .Values.pipeline.name .Values.pipeline.target | compact | join "." -}}
{{ .Values.autoscaling.consumerGroup | default (print (get .Values.settings "prefix") $id) }}
{{- end }}
