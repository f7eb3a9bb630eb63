{{- if ne .Values.mode "triggered" }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ include "weir.fullname" . }}
  labels: {{- include "weir.labels" . | nindent 4 }}
spec:
  serviceName: {{ include "weir.fullname" . }}
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ int .Values.replicaCount }}
  {{- end }}
  # A cluster runs only when every shard has an owner, so no pod may wait for another.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "weir.selectorLabels" . | nindent 6 }}
  template: {{- include "weir.pod" . | nindent 4 }}
  {{- if and .Values.cluster.enabled .Values.persistence.enabled }}
  volumeClaimTemplates:
    - metadata: {name: state}
      spec: {{- include "weir.claimSpec" . | nindent 8 }}
  {{- end }}
{{- end }}
