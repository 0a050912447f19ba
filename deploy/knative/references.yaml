# Tells kustomize where a Knative Service names a generated ConfigMap.
nameReference:
  - kind: ConfigMap
    version: v1
    fieldSpecs:
      - group: serving.knative.dev
        kind: Service
        path: spec/template/spec/containers/envFrom/configMapRef/name
