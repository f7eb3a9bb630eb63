{{- if .Values.pipeline.files }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "weir.fullname" . }}
  labels: {{- include "weir.labels" . | nindent 4 }}
data:
  {{- range $path, $text := .Values.pipeline.files }}
  {{ include "weir.fileKey" $path | quote }}: {{ quote $text }}
  {{- end }}
{{- end }}
