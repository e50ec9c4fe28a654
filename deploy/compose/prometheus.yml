# The same place in the checkout as in the container, where this file is in /etc/prometheus.
rule_files: [../prometheus/alerts.yml]

scrape_configs:
  - job_name: precedent
    scrape_interval: 15s
    static_configs:
      - targets: ["precedent:9464"]
