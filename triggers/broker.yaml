apiVersion: eventing.knative.dev/v1
kind: Broker
metadata:
  name: nodemend
spec:
  # Few retries: watch sends again until the plan moves, and Knative's default
  # of ten would hold a node's one event in flight for over three minutes.
  delivery:
    retry: 2
    backoffPolicy: exponential
    backoffDelay: PT0.2S
