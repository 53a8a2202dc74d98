# A Serve config file: `serve run serve/config.yaml`, or the `serveConfigV2` of a RayService.
# Settings come from the MEMSTREAM_* variables of the Ray nodes.
proxy_location: EveryNode
http_options:
  host: 127.0.0.1
  port: 8000
  keep_alive_timeout_s: 75
logging_config:
  encoding: JSON
  enable_access_log: false
applications:
  - name: memstream
    import_path: memstream.serve.app:build
    route_prefix: /
    args:
      colocate: false
    deployments:
      - name: Api
        # Above the service's own limits, so that overload is answered by its 503 and not queued in the proxy.
        max_ongoing_requests: 512
        max_queued_requests: 512
        graceful_shutdown_timeout_s: 30
        ray_actor_options: { num_cpus: 0.5 }
        autoscaling_config: { min_replicas: 1, max_replicas: 8, target_ongoing_requests: 32 }
      - name: Embedder
        max_ongoing_requests: 64
        max_queued_requests: 256
        ray_actor_options: { num_cpus: 0.5 }
        autoscaling_config: { min_replicas: 1, max_replicas: 8, target_ongoing_requests: 4 }
      - name: Planner
        max_ongoing_requests: 64
        max_queued_requests: 256
        ray_actor_options: { num_cpus: 0.25 }
        autoscaling_config: { min_replicas: 1, max_replicas: 4, target_ongoing_requests: 8 }
      - name: Selector
        max_ongoing_requests: 64
        max_queued_requests: 256
        ray_actor_options: { num_cpus: 0.25 }
        autoscaling_config: { min_replicas: 1, max_replicas: 4, target_ongoing_requests: 8 }
