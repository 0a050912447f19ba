# Not named .yaml, because the binary embeds those as its routes.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - broker.yaml
  - cordon.yaml
  - diagnose.yaml
  - drain.yaml
  - notify.yaml
  - plan.yaml
  - repair.yaml
  - translate.yaml
  - verify.yaml
