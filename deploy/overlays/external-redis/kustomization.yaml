# Leaves Redis out. Put the URL of your Redis or Tair in the key url of the Secret nodemend-redis.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {name: nodemend-redis.*}
    patch: |-
      $patch: delete
      kind: any
      metadata: {name: nodemend-redis}
  - target: {name: nodemend-(translate|plan|cordon|drain|repair|verify|diagnose|notify), group: serving.knative.dev}
    path: url.patch.yaml
  - target: {name: nodemend-watch, kind: Deployment}
    path: url.patch.yaml
