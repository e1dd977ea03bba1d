# For the `workers` profile. A site's series are on one worker at a time, so all are scraped.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [rules.yml]

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["alertmanager:9093"]

scrape_configs:
  - job_name: navtropy
    dns_sd_configs:
      - {names: [worker], type: A, port: 8477}
