# An Alertmanager route to nodemend. Merge the two child routes and nodemend's receiver into your own file.
route:
  receiver: people
  routes:
    - matchers: ['alertname=~"GPUXid|GPUMemory"']
      receiver: nodemend
      continue: true
      # All alerts for one fault on one node must arrive together.
      group_by: [node, fault]
      group_wait: 5s
      repeat_interval: 15m
    # Once a child has matched, an alert never falls back to the top receiver. So keep this route last.
    - receiver: people

receivers:
  - name: people
  - name: nodemend
    webhook_configs:
      - url: http://nodemend.example:8080/push/alertmanager
        # A resolved alert ends no GPU fault: only a new boot, a repair or a person's word does.
        # It does end a fault of another family, so turn this on if you route such alerts here.
        send_resolved: false
        http_config:
          authorization:
            credentials_file: /etc/alertmanager/secrets/nodemend/push-token
