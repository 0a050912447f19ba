apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodemend-cordon
spec:
  broker: nodemend
  filter:
    attributes:
      type: io.nodemend.step.cordon
  subscriber:
    ref:
      apiVersion: serving.knative.dev/v1
      kind: Service
      name: nodemend-cordon
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodemend-uncordon
spec:
  broker: nodemend
  filter:
    attributes:
      type: io.nodemend.step.uncordon
  subscriber:
    ref:
      apiVersion: serving.knative.dev/v1
      kind: Service
      name: nodemend-cordon
