# Start from values-cpu.yaml, values-gpu.yaml or values-embedded.yaml. docs/operations.md walks through each.

# cluster: the API, writers and consolidators, on your Kafka, Milvus and NebulaGraph. embedded: one pod and a volume.
profile: cluster
fullnameOverride: ""

# Build it from deploy/Dockerfile, and push it to a registry of yours.
image:
  repository: memstream
  # Default: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

keys:
  # A Secret with the file keys.json, which `memstream keys create` writes. A change to it needs no restart.
  existingSecret: memstream-keys

# Any setting of docs/settings.md by its name, such as `capacity: 20000`. Those that have a value below, and secrets,
# are refused here.
settings: {}
# Starts the names of topics, consumer groups and collections.
clusterName: memstream

kafka:
  # host:port,host:port. With KEDA, which runs in another namespace, give names that resolve there too.
  servers: ""
  protocol: PLAINTEXT
  saslMechanism: PLAIN
  # A Secret with username and password, for SASL.
  existingSecret: ""
  # A Secret with ca.crt, to trust in place of the system's certificates.
  caSecret: ""
  # A Secret with tls.crt and tls.key, for mutual TLS.
  clientCertSecret: ""
  # These two apply when a topic is created. For more partitions, raise `generation` as docs/operations.md says.
  partitions: 32
  retentionDays: 7
  generation: 0

milvus:
  uri: ""
  database: default
  # A Secret with token: `user:password`, or an API key.
  existingSecret: ""
  # A Secret with ca.crt, for an https URI.
  caSecret: ""

nebula:
  # host:port,host:port of the graph services. Without any, there are insights and no shared knowledge.
  hosts: ""
  # Of the space, when it is created: an odd number, and at most that of the storage hosts.
  replicas: 1
  # A Secret with username and password.
  existingSecret: ""
  # A Secret with ca.crt. It turns TLS on.
  caSecret: ""

llm:
  # The roles that use a generative model: planner, selector, writer, reader, consolidator.
  roles: []
  # An OpenAI-compatible endpoint, up to and with /v1, and its model. They default to vLLM's, and its first model.
  url: ""
  model: ""
  # A Secret with api-key.
  existingSecret: ""

api:
  # Off for maintenance that needs the turn log to stand still.
  enabled: true
  # The rest of this block is for the embedded profile (always one pod) and for `ray.enabled: false`.
  replicas: 2
  resources:
    requests: { cpu: "1", memory: 1Gi }
    limits: { memory: 2Gi }
  nodeSelector: {}
  tolerations: []
  affinity: {}

# The embedded profile's store. SQLite needs a block device, not a network file system. Uninstalling keeps the claim.
persistence:
  existingClaim: ""
  storageClass: ""
  size: 20Gi

# The API as a RayService, which needs the KubeRay operator.
ray:
  enabled: true
  # The version in both images.
  version: 2.61.0
  # Runs the embedder, planner and selector inside each API replica. That saves three hops, but they cannot scale apart.
  colocate: false
  # Merged over the deployments of serve/config.yaml, such as `Api: {autoscaling_config: {max_replicas: 20}}`.
  deployments:
    Api:
      autoscaling_config: { min_replicas: 2 }
  # KubeRay's gcsFaultToleranceOptions. Without them, losing the head pod restarts the whole API.
  gcsFaultTolerance: {}
  head:
    resources:
      requests: { cpu: "1", memory: 4Gi }
      limits: { memory: 4Gi }
    nodeSelector: {}
    tolerations: []
    affinity: {}
  # Each pod holds at most one API replica, so that Prometheus finds its port.
  cpu:
    minReplicas: 2
    maxReplicas: 8
    resources:
      requests: { cpu: "2", memory: 4Gi }
      limits: { memory: 4Gi }
    nodeSelector: {}
    tolerations: []
    affinity: {}

# vLLM under Ray Serve, for any profile. Its endpoint takes no key, so it is a RayService apart from the API's.
vllm:
  enabled: false
  # For all its pods, since each imports vLLM. Default: the image's tag and -gpu.
  imageTag: ""
  # In place of the models of serve/config-gpu.yaml, with the same fields.
  models: []
  head:
    resources:
      requests: { cpu: "1", memory: 8Gi }
      limits: { memory: 8Gi }
    nodeSelector: {}
    tolerations: []
    affinity: {}
  # Room for the endpoint's HTTP front, also while no GPU node is up.
  cpu:
    minReplicas: 1
    maxReplicas: 2
    resources:
      requests: { cpu: "2", memory: 8Gi }
      limits: { memory: 8Gi }
    nodeSelector: {}
    tolerations: []
    affinity: {}
  gpu:
    minReplicas: 1
    maxReplicas: 4
    resources:
      requests: { cpu: "6", memory: 24Gi }
      limits: { memory: 24Gi, nvidia.com/gpu: 1 }
    nodeSelector: {}
    tolerations:
      - { key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }
    affinity: {}

writer:
  replicas: 2
  resources:
    requests: { cpu: "2", memory: 1Gi }
    limits: { memory: 2Gi }
  # Scaling on lag, in place of `replicas`. It needs KEDA, and never passes the number of partitions.
  autoscaling:
    enabled: false
    minReplicas: 2
    maxReplicas: 16
    # Waiting events for each replica.
    lagThreshold: 1000
  nodeSelector: {}
  tolerations: []
  affinity: {}

consolidator:
  replicas: 1
  resources:
    requests: { cpu: 500m, memory: 1Gi }
    limits: { memory: 2Gi }
  autoscaling:
    enabled: false
    minReplicas: 1
    maxReplicas: 8
    lagThreshold: 5000
  nodeSelector: {}
  tolerations: []
  affinity: {}

# The job that runs before each install and upgrade. The pod of `helm test` is sized and placed like it.
init:
  args: [cluster, init]
  resources:
    requests: { cpu: 250m, memory: 512Mi }
    limits: { memory: 1Gi }
  nodeSelector: {}
  tolerations: []
  affinity: {}

# For every pod. The defaults meet the restricted Pod Security level.
podAnnotations: {}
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
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

podDisruptionBudget:
  enabled: true

ingress:
  enabled: false
  className: ""
  host: ""
  # A Secret with the host's certificate. Keys travel in headers, so end TLS here or further out.
  tlsSecret: ""
  annotations: {}
  # Add /ui for the inspector. The same port serves /metrics without a key, so never give /.
  paths: [/v1]

# Each list holds NetworkPolicy peers. The release's own pods always reach each other.
networkPolicy:
  enabled: true
  # Who may call the API: this namespace. Add your applications' and your ingress controller's.
  clients:
    - podSelector: {}
  prometheus:
    - namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: monitoring } }
  # A RayService stays unready if its operator is shut out.
  kuberay:
    - namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: kuberay-system } }
  # Egress rules. With any, all other egress but DNS is refused: allow the stores, any model endpoint or hub,
  # and the Kubernetes API for Ray's autoscaler.
  egress: []

monitoring:
  # A PodMonitor and a PrometheusRule, which need the Prometheus Operator.
  enabled: false
  # Those by which your Prometheus selects them, such as `release: kube-prometheus-stack`.
  labels: {}
  interval: 15s
  # The 95th percentiles past which alerts fire, in seconds.
  recallObjective: 0.25
  searchableObjective: 60
  # Where your people can open docs/runbook.md.
  runbookUrl: docs/runbook.md
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboards:
    enabled: false
    labels: { grafana_dashboard: "1" }
