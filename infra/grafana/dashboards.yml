apiVersion: 1
providers:
  - name: avsr
    type: file
    options:
      path: /etc/grafana/avsr
