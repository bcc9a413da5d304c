# For the compose stack. Elsewhere, change how the nodes are found.
global:
  scrape_interval: 10s
  evaluation_interval: 30s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: ray
    authorization:
      credentials_file: /run/secrets/ray_token
    dns_sd_configs:
      - names: [head, worker]
        type: A
        port: 8080
