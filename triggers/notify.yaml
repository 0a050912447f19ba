apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodemend-notify
spec:
  broker: nodemend
  filter:
    attributes:
      type: io.nodemend.plan.updated
  subscriber:
    ref:
      apiVersion: serving.knative.dev/v1
      kind: Service
      name: nodemend-notify
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodemend-summary
spec:
  broker: nodemend
  filter:
    attributes:
      type: io.nodemend.tick.summary
  subscriber:
    ref:
      apiVersion: serving.knative.dev/v1
      kind: Service
      name: nodemend-notify
