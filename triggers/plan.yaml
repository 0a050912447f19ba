apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodemend-plan
spec:
  broker: nodemend
  filter:
    attributes:
      type: io.nodemend.node.changed
  subscriber:
    ref:
      apiVersion: serving.knative.dev/v1
      kind: Service
      name: nodemend-plan
