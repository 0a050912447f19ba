# Who is told what. docs/alerts.md explains each field.
#
#   nodemend notify test --notify-config example.yaml --dry-run

cluster: gpu-prod
language: en
timeZone: Asia/Shanghai
summaryTimes: ["10:00", "18:00"]
remindEvery: 15m

receivers:
  # Only what needs a person, and the summary.
  - name: on-call
    kind: dingtalk
    urlEnv: ON_CALL_URL
    secretEnv: ON_CALL_SECRET
    language: zh
    minSeverity: critical
    mention: [all]

  # The start and the end of each repair under the policy named training. everyStep: true adds the steps.
  - name: training-team
    kind: slack
    urlEnv: TRAINING_URL
    alerts: [cloud, gpu, plan]
    pools: [training]

  - name: alertmanager
    kind: alertmanager
    url: http://alertmanager.monitoring:9093
    alerts: [cloud, gpu, plan]
    minSeverity: warning
