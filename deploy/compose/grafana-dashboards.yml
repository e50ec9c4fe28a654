apiVersion: 1
providers:
  - name: precedent
    type: file
    options:
      path: /etc/grafana/dashboards
