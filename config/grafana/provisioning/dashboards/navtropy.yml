apiVersion: 1
providers:
  - name: navtropy
    type: file
    options:
      path: /etc/grafana/dashboards
