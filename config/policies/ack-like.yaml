# nodemend with the defaults of ACK's auto repair, to rehearse against: one repair at a time in a
# pool, no fuse, and a repair that goes ahead when the drain times out. Unlike ACK's default,
# it may reboot for a system fault.
apiVersion: nodemend.io/v1
kind: RepairPolicy
metadata:
  name: ack-like
spec:
  mode: Enforce
  nodeSelector:
    matchExpressions:
      - {key: node-role.kubernetes.io/control-plane, operator: DoesNotExist}
  maxParallel: 1
  rules:
    - faults: [gpu]
      drain: {timeout: 300s, onTimeout: Continue}
    - faults: [node]
      drain: {timeout: 300s, onTimeout: Continue}
      repair: {allowDataLoss: true}
    - faults: [NTPProblem]
      cordon: {skip: true}
      drain: {skip: true}
    - faults: [system]
      drain: {timeout: 300s, onTimeout: Continue}
      repair: {allowReboot: true}
