# What the real year is measured against: ack-like.yaml, held to the faults of nodemend's first release.
# It has no reset, no fence and no memory, and leaves every other fault to people.
apiVersion: nodemend.io/v1
kind: RepairPolicy
metadata:
  name: baseline
spec:
  mode: Enforce
  maxParallel: 1
  fuse: 100%
  maxOutOfService: 100%
  probation: 0s
  repeats: {count: 0}
  rules:
    - faults: [NvidiaXID48Error, NvidiaXID62Error, NvidiaXID95Error, NvidiaXID119Error, NvidiaXID120Error, NvidiaXID140Error,
        NvidiaPendingRetiredPages, NvidiaRemappingRowsRequireReset, Ready, SystemdOffline, ReadonlyFilesystem, KernelDeadlock]
      drain: &ack {timeout: 300s, onTimeout: Continue, evictFragile: true}
      repair: {action: reboot}
    - faults: [NvidiaXID74Error, NvidiaXID79Error, NvidiaPowerCableErr, NvidiaRemappingRowsFailed, NvidiaDeviceLost, NvidiaInfoRomCorrupted]
      drain: *ack
    - faults: [node]
      drain: *ack
      repair: {allowDataLoss: true}
    - faults: [NTPProblem]
      cordon: {skip: true}
      drain: {skip: true}
    - faults: [RuntimeOffline, ContainerRuntimeUnhealthy, KubeletUnhealthy]
      drain: {timeout: 300s, onTimeout: Continue, always: true}
      repair: {allowReboot: true}
