# docs/deployment.md explains the chart.

image:
  # Required. An image from deploy/Dockerfile, or one built on it with the pipeline in /pipeline.
  repository: ""
  # By default, the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

pipeline:
  # Required. It outranks `name` in the files, and names the consumer group and internal topics.
  name: ""
  # Adds targets/TARGET.properties.
  target: ""
  # Each file's text by its path, such as silver/orders.sql. These replace the image's /pipeline.
  files: {}

# continuous and realtime make a StatefulSet. triggered makes a CronJob.
mode: continuous

# Flat keys that outrank the files, such as `kafka.bootstrap.servers: kafka:9092`.
# They show in the pod's arguments, so give a password as ${file:/run/secrets/NAME/KEY}.
settings: {}
# Names of existing Secrets. Each is mounted at /run/secrets/NAME.
secrets: []
env: []
envFrom: []

# More than 1 needs cluster.enabled.
replicaCount: 1

cluster:
  enabled: false
  # Fixed at the first run. It is the most instances that can have work.
  shards: 16

persistence:
  # Only a cluster can do without, since its state is in Kafka.
  enabled: true
  size: 10Gi
  # Choose block storage: Weir refuses network file systems.
  storageClass: ""
  # Not for a cluster, in which each pod has its own claim.
  existingClaim: ""

# For a cluster.
podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

# For a cluster. It needs KEDA, and takes the place of replicaCount.
autoscaling:
  enabled: false
  minReplicas: 1
  maxReplicas: 4
  # Unread records for each instance.
  lagThreshold: 100000
  # By default, kafka.bootstrap.servers of `settings`.
  bootstrapServers: ""
  # The pipeline's id. Set it if the id has a prefix that `settings` does not spell out.
  consumerGroup: ""
  # A TriggerAuthentication, for a broker with TLS or SASL.
  authenticationRef: ""
  # Shards restore after each change of size, and lag grows meanwhile. So change slowly.
  behavior:
    scaleUp: {stabilizationWindowSeconds: 300}
    scaleDown: {stabilizationWindowSeconds: 900}

# For triggered mode.
cronJob:
  schedule: "0 * * * *"
  timeZone: Etc/UTC
  suspend: false

# `threads` and `state.memory` follow the limits. With no CPU limit, set `threads`.
resources:
  requests: {cpu: 500m, memory: 1Gi}
  limits: {cpu: "2", memory: 1Gi}

# For the StatefulSet. /healthz passes while state loads, so there is no startup probe.
livenessProbe:
  httpGet: {path: /healthz, port: http}
  periodSeconds: 15
  timeoutSeconds: 5
readinessProbe:
  httpGet: {path: /readyz, port: http}
  periodSeconds: 5
  timeoutSeconds: 5
terminationGracePeriodSeconds: 30

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
securityContext:
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities: {drop: [ALL]}

# For folders that the pipeline reads or exports to.
extraVolumes: []
extraVolumeMounts: []

podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
topologySpreadConstraints: []
