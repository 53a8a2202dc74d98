# The cluster on one machine. docs/operations.md has the steps. MEMSTREAM_* lines in .env reach every memstream process.
# The stores have no passwords, so only the API, Prometheus and Grafana are published, and only on loopback.
name: memstream

x-service: &service
  restart: unless-stopped
  logging:
    driver: json-file
    options: { max-size: 20m, max-file: "3" }

x-checks: &checks { interval: 10s, timeout: 10s, retries: 6, start_period: 120s }

x-memstream: &memstream
  <<: *service
  image: memstream:0.1.0
  pull_policy: never
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 60s
  env_file:
    - { path: .env, required: false }
  environment:
    MEMSTREAM_KAFKA_SERVERS: kafka:9092
    MEMSTREAM_KAFKA_PARTITIONS: ${MEMSTREAM_KAFKA_PARTITIONS:-8}
    MEMSTREAM_MILVUS_URI: http://milvus:19530
    MEMSTREAM_NEBULA_HOSTS: graphd:9669
    MEMSTREAM_NEBULA_PARTITIONS: "8"
    MEMSTREAM_KEYS_FILE: /data/keys.json
  depends_on:
    init: { condition: service_completed_successfully }

x-worker: &worker
  <<: *memstream
  healthcheck:
    <<: *checks
    test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9100/readyz"]

x-nebula: &nebula
  <<: *service
  environment: { USER: root, TZ: UTC }
  stop_grace_period: 60s

services:
  # It alone builds the image, which the other three then find.
  init:
    <<: *memstream
    build: { context: ., dockerfile: deploy/Dockerfile }
    pull_policy: build
    command: [cluster, init]
    restart: "no"
    depends_on:
      kafka: { condition: service_healthy }
      milvus: { condition: service_healthy }
      nebula-hosts: { condition: service_completed_successfully }

  api:
    <<: *memstream
    command: [cluster, serve, --host, 0.0.0.0]
    ports: ["127.0.0.1:${API_PORT:-8000}:8000"]
    volumes: ["keys:/data"]
    healthcheck:
      <<: *checks
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8000/readyz"]

  writer:
    <<: *worker
    command: [writer]
    scale: 2

  consolidator:
    <<: *worker
    command: [consolidator]

  kafka:
    <<: *service
    image: apache/kafka:4.3.1
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
      # With no second broker, only the disk can keep an accepted event through a power cut.
      KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: "1"
    volumes: ["kafka:/var/lib/kafka/data"]
    stop_grace_period: 60s
    healthcheck:
      <<: *checks
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:9092", --list]
      interval: 30s
      timeout: 30s

  # Milvus runs as a user of its own, and a new volume belongs to root.
  milvus-volume:
    image: &milvus-image milvusdb/milvus:v3.0.5
    user: "0:0"
    network_mode: none
    entrypoint: [chown, "milvus:", /var/lib/milvus]
    volumes: ["milvus:/var/lib/milvus"]

  # Standalone, with etcd inside and segments on the volume, so it needs no object store.
  milvus:
    <<: *service
    image: *milvus-image
    command: [milvus, run, standalone]
    security_opt: ["seccomp:unconfined"]
    environment:
      DEPLOY_MODE: STANDALONE
      COMMON_STORAGETYPE: local
      ETCD_USE_EMBED: "true"
      ETCD_DATA_DIR: /var/lib/milvus/etcd
      ETCD_CONFIG_PATH: /milvus/configs/embedded-etcd.yaml
    configs:
      - { source: milvus-etcd, target: /milvus/configs/embedded-etcd.yaml }
    volumes: ["milvus:/var/lib/milvus"]
    stop_grace_period: 60s
    depends_on:
      milvus-volume: { condition: service_completed_successfully }
    healthcheck:
      <<: *checks
      test: [CMD, curl, -sf, "http://localhost:9091/healthz"]

  metad:
    <<: *nebula
    image: vesoft/nebula-metad:v3.8.0
    command:
      - --meta_server_addrs=metad:9559
      - --local_ip=metad
      - --ws_ip=metad
      - --port=9559
      - --ws_http_port=19559
      - --data_path=/data/meta
      - --logtostderr=true
      - --redirect_stdout=false
    volumes: ["nebula-meta:/data/meta"]
    healthcheck:
      <<: *checks
      test: [CMD, curl, -sf, "http://metad:19559/status"]

  # It turns healthy only once nebula-hosts has registered it, so nothing may wait for its health.
  storaged:
    <<: *nebula
    image: vesoft/nebula-storaged:v3.8.0
    command:
      - --meta_server_addrs=metad:9559
      - --local_ip=storaged
      - --ws_ip=storaged
      - --port=9779
      - --ws_http_port=19779
      - --data_path=/data/storage
      - --logtostderr=true
      - --redirect_stdout=false
    volumes: ["nebula-storage:/data/storage"]
    depends_on:
      metad: { condition: service_healthy }
    healthcheck:
      <<: *checks
      test: [CMD, curl, -sf, "http://storaged:19779/status"]

  graphd:
    <<: *nebula
    image: vesoft/nebula-graphd:v3.8.0
    command:
      - --meta_server_addrs=metad:9559
      - --local_ip=graphd
      - --ws_ip=graphd
      - --port=9669
      - --ws_http_port=19669
      - --logtostderr=true
      - --redirect_stdout=false
    depends_on:
      metad: { condition: service_healthy }
    healthcheck:
      <<: *checks
      test: [CMD, curl, -sf, "http://graphd:19669/status"]

  # It goes by what SHOW HOSTS says, since ADD HOSTS fails on every start but the first.
  nebula-hosts:
    image: vesoft/nebula-console:v3.8.0
    entrypoint:
      - sh
      - -c
      - |
        ask() { nebula-console -addr graphd -port 9669 -u root -p nebula -e "$$1"; }
        for try in $$(seq 90); do
          ask 'SHOW HOSTS' | grep ONLINE && exit 0
          ask 'ADD HOSTS "storaged":9779'
          sleep 2
        done
        echo "storaged did not come online" >&2
        exit 1
    depends_on:
      graphd: { condition: service_healthy }
      storaged: { condition: service_started }

  vllm:
    <<: *service
    profiles: [gpu]
    image: vllm/vllm-openai:v0.33.0
    command: ["${MEMSTREAM_LLM_MODEL:-Qwen/Qwen2.5-1.5B-Instruct-AWQ}", --max-model-len, "4096"]
    environment: { VLLM_NO_USAGE_STATS: "1" }
    shm_size: 4g
    volumes: ["models:/root/.cache"]
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: 1, capabilities: [gpu] }
    healthcheck:
      <<: *checks
      test: [CMD, curl, -sf, "http://127.0.0.1:8000/health"]
      start_period: 20m

  prometheus:
    <<: *service
    image: prom/prometheus:v3.15.1
    ports: ["127.0.0.1:${PROMETHEUS_PORT:-9090}:9090"]
    volumes: ["./deploy/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    healthcheck:
      <<: *checks
      test: [CMD, promtool, check, ready]

  # Anyone who reaches the port may look, and nobody may sign in: everything in it is provisioned.
  grafana:
    <<: *service
    image: grafana/grafana:13.3.0
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/latency.json
    ports: ["127.0.0.1:${GRAFANA_PORT:-3000}:3000"]
    volumes:
      - ./deploy/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    depends_on:
      prometheus: { condition: service_healthy }
    healthcheck:
      <<: *checks
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]

configs:
  milvus-etcd:
    content: |
      auto-compaction-mode: revision
      auto-compaction-retention: "1000"
      quota-backend-bytes: 4294967296

volumes:
  grafana:
  kafka:
  keys:
  milvus:
  models:
  nebula-meta:
  nebula-storage:
  prometheus:
