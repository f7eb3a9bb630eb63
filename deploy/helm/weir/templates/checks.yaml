{{- /* Renders nothing. It refuses what values.schema.json cannot explain in words. */ -}}
{{- $v := .Values }}

{{- if not $v.image.repository }}
{{- fail "image.repository is not set. Build deploy/Dockerfile, push the image, and name it here." }}
{{- end }}
{{- if not $v.pipeline.name }}
{{- fail "pipeline.name is not set. It names the consumer group, so give each pipeline its own." }}
{{- end }}

{{- if $v.cluster.enabled }}
  {{- if ne $v.mode "continuous" }}
  {{- fail (printf "A cluster cannot run in %s mode. Set mode=continuous, or cluster.enabled=false." $v.mode) }}
  {{- end }}
  {{- if $v.persistence.existingClaim }}
  {{- fail "The pods of a cluster cannot share persistence.existingClaim. Remove it." }}
  {{- end }}
{{- else }}
  {{- if gt (int $v.replicaCount) 1 }}
  {{- fail "More than one replica needs cluster.enabled=true." }}
  {{- end }}
  {{- if $v.autoscaling.enabled }}
  {{- fail "Autoscaling needs cluster.enabled=true." }}
  {{- end }}
  {{- if not $v.persistence.enabled }}
  {{- fail "Outside a cluster, the volume holds the only copy of the state. Set persistence.enabled=true." }}
  {{- end }}
{{- end }}

{{- if $v.autoscaling.enabled }}
  {{- if gt (int $v.autoscaling.minReplicas) (int $v.autoscaling.maxReplicas) }}
  {{- fail "autoscaling.minReplicas is more than autoscaling.maxReplicas." }}
  {{- end }}
  {{- if gt (int $v.autoscaling.maxReplicas) (int $v.cluster.shards) }}
  {{- fail "autoscaling.maxReplicas is more than cluster.shards, so the extra instances would stand idle." }}
  {{- end }}
  {{- if not (regexMatch "^[^$]+$" (include "weir.bootstrapServers" .)) }}
  {{- fail "KEDA needs the brokers' addresses, with no ${reference}. Set autoscaling.bootstrapServers." }}
  {{- end }}
  {{- if contains "$" (include "weir.consumerGroup" .) }}
  {{- fail "KEDA needs the pipeline's id, with no ${reference}. Set autoscaling.consumerGroup." }}
  {{- end }}
{{- end }}

{{- /* Either of these would outrank the chart's own variables, and so get past the checks above. */}}
{{- $owned := dict "name" "pipeline.name" "mode" "mode" "cluster" "cluster.enabled" "clustershards" "cluster.shards" "statedir" "persistence" "httplisten" "the Service's port 7580" }}
{{- range $key, $_ := $v.settings }}
  {{- with get $owned (regexReplaceAll "[^a-z0-9]" (lower $key) "") }}
  {{- fail (printf "The chart sets %q itself. Remove it from settings, and use %s." $key .) }}
  {{- end }}
{{- end }}
{{- range $variable := $v.env }}
  {{- if hasPrefix "WEIR_" $variable.name }}
  {{- with get $owned (regexReplaceAll "[^a-z0-9]" (trimPrefix "WEIR_" $variable.name | lower) "") }}
  {{- fail (printf "The chart sets %s itself. Remove it from env, and use %s." $variable.name .) }}
  {{- end }}
  {{- end }}
{{- end }}

{{- $hasSql := false }}
{{- range $path, $_ := $v.pipeline.files }}
  {{- if or (ne $path (clean $path)) (hasPrefix "/" $path) (hasPrefix ".." $path) }}
  {{- fail (printf "%q in pipeline.files is not a plain relative path, such as silver/orders.sql." $path) }}
  {{- end }}
  {{- $hasSql = or $hasSql (hasSuffix ".sql" (lower $path)) }}
{{- end }}
{{- if and $v.pipeline.files (not $hasSql) }}
{{- fail "pipeline.files has no .sql file. It replaces the image's /pipeline, so give all the files or none." }}
{{- end }}
