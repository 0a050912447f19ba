apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodemend-poll
spec:
  broker: nodemend
  filter:
    attributes:
      type: io.nodemend.tick.poll
  subscriber:
    ref:
      apiVersion: serving.knative.dev/v1
      kind: Service
      name: nodemend-translate
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: nodemend-translate
spec:
  broker: nodemend
  filters:
    - prefix:
        type: "ecs:"
  # Only for brokers that ignore filters and would otherwise send everything here.
  filter:
    attributes:
      source: acs.ecs
  subscriber:
    ref:
      apiVersion: serving.knative.dev/v1
      kind: Service
      name: nodemend-translate
