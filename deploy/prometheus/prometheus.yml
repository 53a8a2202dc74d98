# For docker-compose.yml. A service's name resolves to each of its containers, so scaled ones are found.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [rules.yml]

scrape_configs:
  - job_name: memstream
    dns_sd_configs:
      - { names: [api], type: A, port: 8000, refresh_interval: 15s }
      - { names: [writer, consolidator], type: A, port: 9100, refresh_interval: 15s }
    relabel_configs:
      - { source_labels: [__meta_dns_name], target_label: component }
