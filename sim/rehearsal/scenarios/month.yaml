about: A month of everyday faults. The rates are assumptions, not measurements.
length: 30d
pools:
  - {name: train-a, nodes: 250, gpus: 8}
  - {name: train-b, nodes: 250, gpus: 8}
  - {name: train-c, nodes: 250, gpus: 8}
  - {name: serve, nodes: 250, gpus: 8}
workloads:
  - {name: pretrain, pool: train-a, pods: 240, gpus: 8, gang: 16}
  - {name: finetune, pool: train-b, pods: 240, gpus: 8, gang: 4}
  - {name: research, pool: train-c, pods: 240, gpus: 8}
  - {name: chat, pool: serve, pods: 220, gpus: 8, minAvailable: 210}
  # This budget never has room.
  - {name: legacy, pool: serve, pods: 20, gpus: 8, minAvailable: 20}
# A rate is the faults of a day on 1,000 nodes.
faults:
  - {fault: NvidiaXID48Error, rate: 0.4}
  - {fault: NvidiaXID95Error, rate: 0.3}
  - {fault: NvidiaXID119Error, rate: 0.6}
  - {fault: NvidiaRemappingRowsRequireReset, rate: 0.4, harmless: true}
  - {fault: NvidiaXID31Error, rate: 1, harmless: true}
  # Broken hardware that looks as if a reboot would do.
  - {fault: NvidiaXID48Error, rate: 0.2, cure: hardware}
  - {fault: NvidiaXID79Error, rate: 0.4}
  - {fault: NvidiaXID74Error, rate: 0.2}
  - {fault: Ready, rate: 0.4}
  - {fault: Ready, rate: 0.3, cure: reboot}
  - {fault: RuntimeOffline, rate: 0.3}
  - {fault: ReadonlyFilesystem, rate: 0.1}
  - {fault: NTPProblem, rate: 0.3, harmless: true}
  - {fault: SystemMaintenance.Reboot, rate: 0.5}
  - {fault: SystemMaintenance.Redeploy, rate: 0.2}
