# The planner, selector and writer on a small model and the consolidator on a large one, by vLLM on GPU nodes.
# It needs KubeRay, KEDA and the Prometheus Operator.
kafka:
  servers: kafka-bootstrap.kafka.svc:9092
milvus:
  uri: http://milvus.milvus.svc:19530
nebula:
  hosts: nebula-graphd-svc.nebula.svc:9669

vllm:
  enabled: true
llm:
  roles: [planner, selector, writer, consolidator]
settings:
  consolidator_model: large

writer:
  autoscaling:
    enabled: true
consolidator:
  autoscaling:
    enabled: true

monitoring:
  enabled: true
  # A query now waits for two model calls.
  recallObjective: 1
  dashboards:
    enabled: true
