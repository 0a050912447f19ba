apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodemend-diagnose
spec:
  broker: nodemend
  filter:
    attributes:
      type: io.nodemend.step.diagnose
  subscriber:
    ref:
      apiVersion: serving.knative.dev/v1
      kind: Service
      name: nodemend-diagnose
