{{- if ne .Values.mode "triggered" }}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "weir.fullname" . }}
  labels: {{- include "weir.labels" . | nindent 4 }}
spec:
  clusterIP: None
  # The console and metrics matter most while a pod is not ready.
  publishNotReadyAddresses: true
  selector: {{- include "weir.selectorLabels" . | nindent 4 }}
  ports:
    - {name: http, port: 7580, targetPort: http}
{{- end }}
