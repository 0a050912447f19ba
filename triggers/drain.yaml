apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodemend-drain
spec:
  broker: nodemend
  filter:
    attributes:
      type: io.nodemend.step.drain
  subscriber:
    ref:
      apiVersion: serving.knative.dev/v1
      kind: Service
      name: nodemend-drain
