apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodemend-verify
spec:
  broker: nodemend
  filter:
    attributes:
      type: io.nodemend.step.verify
  subscriber:
    ref:
      apiVersion: serving.knative.dev/v1
      kind: Service
      name: nodemend-verify
