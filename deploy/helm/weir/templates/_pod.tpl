{{/* The pod of both the StatefulSet and the CronJob. */}}
{{- define "weir.pod" -}}
{{- $triggered := eq .Values.mode "triggered" -}}
metadata:
  labels:
    {{- include "weir.selectorLabels" . | nindent 4 }}
    {{- with .Values.podLabels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
  annotations:
    checksum/files: {{ toJson .Values.pipeline.files | sha256sum | quote }}
    {{- with .Values.podAnnotations }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  restartPolicy: {{ ternary "Never" "Always" $triggered }}
  automountServiceAccountToken: false
  enableServiceLinks: false
  terminationGracePeriodSeconds: {{ int .Values.terminationGracePeriodSeconds }}
  securityContext: {{- toYaml .Values.podSecurityContext | nindent 4 }}
  {{- range $key := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" }}
  {{- with get $.Values $key }}
  {{ $key }}: {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- end }}
  containers:
    - name: weir
      image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
      imagePullPolicy: {{ .Values.image.pullPolicy }}
      args:
        - run
        - /pipeline
        {{- with .Values.pipeline.target }}
        - {{ printf "--target=%s" . | quote }}
        {{- end }}
        {{- range $key, $value := .Values.settings }}
        {{- /* toJson keeps 1000000 from becoming 1e+06. Kubernetes turns each $$ into $. */}}
        {{- $text := ternary $value (toJson $value) (kindIs "string" $value) }}
        - {{ printf "--set=%s=%s" $key $text | replace "$" "$$" | quote }}
        {{- end }}
      env:
        - {name: WEIR_NAME, value: {{ quote .Values.pipeline.name }}}
        - {name: WEIR_MODE, value: {{ quote .Values.mode }}}
        - {name: WEIR_STATE_DIR, value: /var/lib/weir}
        - {name: WEIR_CLUSTER, value: {{ quote .Values.cluster.enabled }}}
        {{- if .Values.cluster.enabled }}
        - {name: WEIR_CLUSTER_SHARDS, value: {{ quote .Values.cluster.shards }}}
        {{- end }}
        {{- if not $triggered }}
        - {name: WEIR_HTTP_LISTEN, value: ":7580"}
        {{- end }}
        {{- with .Values.env }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- /* A job has no probes: a run that a probe stops exits 0, and would count as done. */}}
      {{- $keys := list "envFrom" "resources" "securityContext" }}
      {{- if not $triggered }}
      {{- $keys = concat $keys (list "livenessProbe" "readinessProbe") }}
      ports:
        - {name: http, containerPort: 7580}
      {{- end }}
      {{- range $key := $keys }}
      {{- with get $.Values $key }}
      {{ $key }}: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      terminationMessagePolicy: FallbackToLogsOnError
      volumeMounts:
        - {name: state, mountPath: /var/lib/weir}
        - {name: tmp, mountPath: /tmp}
        {{- if .Values.pipeline.files }}
        - {name: pipeline, mountPath: /pipeline, readOnly: true}
        {{- end }}
        {{- range $index, $name := .Values.secrets }}
        - {name: secret-{{ $index }}, mountPath: /run/secrets/{{ $name }}, readOnly: true}
        {{- end }}
        {{- with .Values.extraVolumeMounts }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
  volumes:
    - {name: tmp, emptyDir: {}}
    {{- if not .Values.cluster.enabled }}
    - name: state
      persistentVolumeClaim:
        claimName: {{ .Values.persistence.existingClaim | default (include "weir.fullname" .) | quote }}
    {{- else if not .Values.persistence.enabled }}
    - {name: state, emptyDir: {}}
    {{- end }}
    {{- with .Values.pipeline.files }}
    - name: pipeline
      configMap:
        name: {{ include "weir.fullname" $ }}
        items:
          {{- range $path, $_ := . }}
          - {key: {{ include "weir.fileKey" $path | quote }}, path: {{ quote $path }}}
          {{- end }}
    {{- end }}
    {{- range $index, $name := .Values.secrets }}
    - {name: secret-{{ $index }}, secret: {secretName: {{ quote $name }}}}
    {{- end }}
    {{- with .Values.extraVolumes }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end }}

{{- define "weir.claimSpec" -}}
accessModes: [ReadWriteOnce]
{{- with .Values.persistence.storageClass }}
storageClassName: {{ quote . }}
{{- end }}
resources:
  requests: {storage: {{ .Values.persistence.size }}}
{{- end }}
