# The policy to start from. Set the selector, and run it in Observe for a while first.
apiVersion: nodemend.io/v1
kind: RepairPolicy
metadata:
  name: recommended
spec:
  mode: Enforce
  nodeSelector:
    matchExpressions:
      - {key: node-role.kubernetes.io/control-plane, operator: DoesNotExist}
  maxParallel: 2
  # When many nodes fail at once, the cause is seldom one that a reboot cures.
  fuse: 20%
  rules:
    - faults: [gpu]
      # No new job lands on a broken GPU while the node waits for its turn.
      cordon: {early: true}
      # Never reboot under a pod that its disruption budget protects.
      drain: {timeout: 10m, onTimeout: Hold}
    - faults: [node]
      drain: {timeout: 30m, onTimeout: Hold}
    # Restarting the time service disturbs no pod.
    - faults: [NTPProblem]
      cordon: {skip: true}
      drain: {skip: true}
    - faults: [system]
      drain: {timeout: 10m, onTimeout: Hold}
      repair: {allowReboot: true}
