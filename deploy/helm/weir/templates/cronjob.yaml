{{- if eq .Values.mode "triggered" }}
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ include "weir.fullname" . }}
  labels: {{- include "weir.labels" . | nindent 4 }}
spec:
  schedule: {{ quote .Values.cronJob.schedule }}
  {{- with .Values.cronJob.timeZone }}
  timeZone: {{ quote . }}
  {{- end }}
  suspend: {{ or .Values.cronJob.suspend (eq (int .Values.replicaCount) 0) }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      # Weir itself retries the failures that may pass.
      backoffLimit: 0
      template: {{- include "weir.pod" . | nindent 8 }}
{{- end }}
