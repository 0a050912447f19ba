# Not named .yaml, because the binary embeds those as its definitions.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - nodemend.io_repairplans.yaml
  - nodemend.io_repairpolicies.yaml
