# The cluster on CPU nodes, with every role in its built-in form. It needs KubeRay and the Prometheus Operator.
kafka:
  servers: kafka-bootstrap.kafka.svc:9092
milvus:
  uri: http://milvus.milvus.svc:19530
nebula:
  hosts: nebula-graphd-svc.nebula.svc:9669

monitoring:
  enabled: true
  dashboards:
    enabled: true
