apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodemend-preflight
spec:
  broker: nodemend
  filter:
    attributes:
      type: io.nodemend.step.preflight
  subscriber:
    ref:
      apiVersion: serving.knative.dev/v1
      kind: Service
      name: nodemend-repair
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodemend-repair
spec:
  broker: nodemend
  filter:
    attributes:
      type: io.nodemend.step.repair
  subscriber:
    ref:
      apiVersion: serving.knative.dev/v1
      kind: Service
      name: nodemend-repair
