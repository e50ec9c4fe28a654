scrape_configs:
  - job_name: precedent
    scrape_interval: 15s
    static_configs:
      - targets: ["precedent:9464"]
