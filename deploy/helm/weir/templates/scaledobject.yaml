{{- if .Values.autoscaling.enabled }}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: {{ include "weir.fullname" . }}
  labels: {{- include "weir.labels" . | nindent 4 }}
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: StatefulSet
    name: {{ include "weir.fullname" . }}
  minReplicaCount: {{ int .Values.autoscaling.minReplicas }}
  maxReplicaCount: {{ int .Values.autoscaling.maxReplicas }}
  {{- with .Values.autoscaling.behavior }}
  advanced:
    horizontalPodAutoscalerConfig:
      behavior: {{- toYaml . | nindent 8 }}
  {{- end }}
  triggers:
    # With no topic named, KEDA adds up the lag of all the group's topics.
    - type: kafka
      metadata:
        bootstrapServers: {{ include "weir.bootstrapServers" . | quote }}
        consumerGroup: {{ include "weir.consumerGroup" . | quote }}
        lagThreshold: {{ int64 .Values.autoscaling.lagThreshold | quote }}
        offsetResetPolicy: earliest
        # Shards, not partitions, bound the instances that can have work.
        allowIdleConsumers: "true"
      {{- with .Values.autoscaling.authenticationRef }}
      authenticationRef: {name: {{ quote . }}}
      {{- end }}
{{- end }}
