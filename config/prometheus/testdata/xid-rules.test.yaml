rule_files: [../xid-rules.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'DCGM_FI_DEV_XID_ERRORS{Hostname="a", gpu="0", pod="train-0"}', values: 0 48 48}
      - {series: 'DCGM_FI_DEV_XID_ERRORS{Hostname="a", gpu="1"}', values: 0 0 48}
      - {series: 'DCGM_FI_DEV_XID_ERRORS{hostname="b", gpu="0"}', values: 0 0 119}
      - {series: 'DCGM_FI_DEV_XID_ERRORS{Hostname="exporter-x7", node="c", gpu="0"}', values: 0 0 79}
      - {series: 'DCGM_FI_DEV_XID_ERRORS{Hostname="d", gpu="0"}', values: 45 13 43}
    alert_rule_test:
      - {eval_time: 0m, alertname: GPUXid, exp_alerts: []}
      - eval_time: 2m
        alertname: GPUXid
        exp_alerts:
          - {exp_labels: {node: a, xid: "48", fault: NvidiaXID48Error}, exp_annotations: {summary: Xid 48 on a}}
          - {exp_labels: {node: b, xid: "119", fault: NvidiaXID119Error}, exp_annotations: {summary: Xid 119 on b}}
          - {exp_labels: {node: c, xid: "79", fault: NvidiaXID79Error}, exp_annotations: {summary: Xid 79 on c}}
