{{- if not (or .Values.cluster.enabled .Values.persistence.existingClaim) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ include "weir.fullname" . }}
  labels: {{- include "weir.labels" . | nindent 4 }}
  annotations:
    # It holds the only copy of the state.
    helm.sh/resource-policy: keep
spec: {{- include "weir.claimSpec" . | nindent 2 }}
{{- end }}
