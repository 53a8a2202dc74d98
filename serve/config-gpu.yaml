# The generative models: `serve run serve/config-gpu.yaml`, or the `serveConfigV2` of a RayService.
# Every node needs the `vllm` extra. The endpoint asks for no key, so it has a Ray cluster of its own,
# apart from the API's public port. Point MEMSTREAM_LLM_URL at http://HOST:8001/v1.
proxy_location: EveryNode
http_options:
  host: 127.0.0.1
  port: 8001
logging_config:
  encoding: JSON
  enable_access_log: false
applications:
  - name: models
    import_path: memstream.serve.llm:build
    route_prefix: /
    args:
      # One replica of each shares a GPU of 24 GB.
      models:
        # The planner, the selector, the writer and the reader: MEMSTREAM_LLM_MODEL=small
        - name: small
          source: Qwen/Qwen2.5-1.5B-Instruct-AWQ
          gpus: 0.3
          context_tokens: 2048
          # With a LoRA adapter in the folder selector/ there: MEMSTREAM_SELECTOR_MODEL=small:selector
          # adapters: s3://BUCKET/adapters
          min_replicas: 1
          max_replicas: 8
          target_requests: 16
        # MEMSTREAM_CONSOLIDATOR_MODEL=large
        - name: large
          source: Qwen/Qwen2.5-7B-Instruct-AWQ
          gpus: 0.7
          context_tokens: 8192
          min_replicas: 1
          max_replicas: 2
          target_requests: 8
