# One release runs one job that reads Kafka. docs/guides/deploy.md explains these values.

image:
  # Required: where you pushed the image that the Dockerfile builds, or one made from it.
  repository: ''
  # The chart's appVersion unless given.
  tag: ''
  pullPolicy: IfNotPresent
  # Names of existing Secrets.
  pullSecrets: []

job:
  # Give one of these three: --set-file job.typescript=job.ts, --set-file job.sql=job.sql, or a path in the image.
  typescript: ''
  sql: ''
  path: ''
  # Files to put beside the job, by name: --set-file 'job.files.schema\.ts=schema.ts'
  files: {}
  # Values for env.param(NAME), or for ${NAME} in SQL.
  params: {}
  # The same from existing Secrets, each of one line: { apiKey: { name: my-secret, key: api-key } }
  secretParams: {}

# Kafka's bootstrap brokers: host:port, separated by commas.
brokers: ''
# Such as redis://redis:6379. A job with no state needs none. Put a password in `secrets`.
redis: ''

# Flags of `gstream run`, by name, such as `commit-interval: 2s` or `kafka-sasl: scram-sha-512`.
options:
  # Worker processes in each pod. They share the pod's one GPU, and each keeps about a core busy.
  lanes: 2

# Keys of existing Secrets, each mounted as a file and given as --NAME-file:
#   kafka-password: { name: kafka-user, key: password }
#   kafka-ca: { name: kafka-ca, key: ca.crt }
#   postgres-password: { name: shop-db, key: password }
#   redis-table-password: { name: shop-cache, key: password }
#   registry-token: { name: registry, key: token }
#   http-token: { name: gstream-dashboard, key: token }
# `redis` takes a whole URL, in place of the value above.
secrets: {}

# 0 stops the job, with autoscaling too. Its state stays in Kafka and Redis.
replicas: 1

gpu:
  # Each pod asks for one GPU, and fails if it cannot use it. See values-cpu.yaml for the opposite.
  enabled: true
  resource: nvidia.com/gpu
  # Often `nvidia`, where that is not the nodes' default runtime.
  runtimeClassName: ''

resources:
  requests: { cpu: 2, memory: 4Gi }
  limits: { memory: 8Gi }

# For state that outgrows options.gpu-memory and options.host-memory. Nothing here outlives a pod.
spill:
  size: 20Gi
  # With a class, each pod gets a volume of its own. Without, it uses the node's disk.
  storageClassName: ''

# The dashboard, metrics and probes.
http:
  # '::' in an IPv6 cluster.
  host: 0.0.0.0
  port: 9470

# A lane has 25 s for its last commit.
terminationGracePeriodSeconds: 40
# How long a new pod must stay up before a rollout replaces the next.
minReadySeconds: 15

probes:
  startup: { periodSeconds: 2, timeoutSeconds: 5, failureThreshold: 90 }
  liveness: { periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 3 }
  readiness: { periodSeconds: 5, timeoutSeconds: 5, failureThreshold: 3 }

podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

# Runs `gstream check` on the new job before an upgrade changes anything.
check:
  enabled: true
  timeoutSeconds: 240

savepoints:
  # Makes a volume and a CronJob. With no schedule, the CronJob is only for `kubectl create job --from`.
  enabled: false
  # In UTC, such as '0 */6 * * *'. The job holds its output during each copy.
  schedule: ''
  keep: 7
  timeoutSeconds: 1800
  # A path in the volume, such as RELEASE/20260301T120000Z-x7k2p.savepoint. The job starts from it, once.
  restoreFrom: ''
  # Use this claim rather than make one.
  existingClaim: ''
  size: 20Gi
  storageClassName: ''
  accessMode: ReadWriteOnce

# The pods of the check and of savepoints, which take no GPU. They share the job's tolerations.
tasks:
  resources:
    requests: { cpu: 250m, memory: 512Mi }
    limits: { memory: 2Gi }
  nodeSelector: {}
  podAnnotations: {}

# Needs KEDA. It reads the lag, shuffle topics included, from the pods.
autoscaling:
  enabled: false
  minReplicas: 1
  maxReplicas: 4
  # Records. About what one pod gets through in three commit intervals.
  lagPerPod: 10000000
  scaleDownAfterSeconds: 600
  # Where KEDA runs, for the NetworkPolicy.
  kedaNamespace: keda

# These two need the Prometheus Operator. `labels` are those that your Prometheus selects by.
serviceMonitor:
  enabled: false
  interval: 15s
  labels: {}
alerts:
  enabled: false
  labels: {}
  lagSeconds: 120
  watermarkDelaySeconds: 900
  commitSeconds: 5
  # Of the records read.
  badShare: 0.01
  lateShare: 0.01
  # Late and bad together, for a critical alert.
  droppedShare: 0.25
  # Names of alerts to leave out.
  disabled: []

# A ConfigMap for Grafana's dashboard sidecar.
grafanaDashboard:
  enabled: false
  labels: { grafana_dashboard: '1' }

networkPolicy:
  enabled: false
  # The namespaces that may reach the HTTP port, besides the release's own and KEDA's.
  allowNamespaces: [monitoring]
  # NetworkPolicy egress rules for Kafka, Redis and whatever else the job calls. DNS is added. Empty: no limit.
  egress: []

nodeSelector: {}
# A pod with a GPU also tolerates the taint that is named as gpu.resource.
tolerations: []
affinity: {}
topologySpreadConstraints: []
priorityClassName: ''
# An existing one. GStream does not call Kubernetes, and mounts no token.
serviceAccountName: ''
podAnnotations: {}
podLabels: {}

# These meet the `restricted` Pod Security Standard.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: { type: RuntimeDefault }
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }

# For every pod: the job's, the check's and the savepoints'. This gives pseudonymize('CARD_KEY') its key:
#   - { name: CARD_KEY, valueFrom: { secretKeyRef: { name: my-keys, key: card } } }
extraEnv: []
extraEnvFrom: []
extraVolumes: []
extraVolumeMounts: []
