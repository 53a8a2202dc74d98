kafka:
  servers: one.example:9093,two.example:9093
  protocol: SASL_SSL
  saslMechanism: SCRAM-SHA-512
  existingSecret: kafka-user
  caSecret: kafka-ca
  clientCertSecret: kafka-client
  partitions: 64
  retentionDays: 14
  generation: 3
clusterName: acme
milvus: { uri: "https://milvus.example", existingSecret: milvus-user, caSecret: milvus-ca }
nebula: { hosts: "graph.example:9669", replicas: 3, existingSecret: nebula-user, caSecret: nebula-ca }
llm: { roles: [reader, consolidator], url: "https://models.example/v1", model: large, existingSecret: model-key }
settings:
  messages_per_day: 25000000
  requests_per_second: 12.5
  tenant_metrics: true
  tenant_limits: { "acme inc": { messages_per_day: 10000000 } }
image: { repository: registry.example/memstream, tag: "7", pullSecrets: [{ name: registry }] }
ray:
  colocate: true
  deployments: { Api: { autoscaling_config: { max_replicas: 20 } } }
  gcsFaultTolerance: { redisAddress: "redis.example:6379" }
  cpu: { minReplicas: 3, maxReplicas: 20, nodeSelector: { pool: memory } }
writer: { autoscaling: { enabled: true, lagThreshold: 2000000 } }
consolidator: { autoscaling: { enabled: true } }
podAnnotations: { team: chat }
extraEnv: [{ name: TZ, value: UTC }]
extraVolumes: [{ name: scratch, emptyDir: {} }]
extraVolumeMounts: [{ name: scratch, mountPath: /scratch }]
ingress: { enabled: true, host: memory.example, className: edge, tlsSecret: memory-tls, annotations: { team: chat } }
networkPolicy:
  egress: [{ to: [{ namespaceSelector: {} }] }]
monitoring:
  enabled: true
  labels: { release: prometheus }
  recallObjective: 0.1
  runbookUrl: https://wiki.example/memstream
