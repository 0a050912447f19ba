about: A made-up month, with the rates, outage lengths and relapses of a real cluster's year. The workload is an assumption.
length: 30d
pools:
  - {name: train, nodes: 920, gpus: 8, kind: other, agent: true, bmc: true}
  - {name: serve, nodes: 80, gpus: 8, kind: other, agent: true, bmc: true}
jobs:
  - {name: pretrain, pool: train, count: 10, pods: 64, gpus: 8, runs: 7d, checkpoint: 2m}
  - {name: finetune, pool: train, count: 40, pods: 4, gpus: 8, runs: 1d}
  - {name: research, pool: train, count: 60, pods: 1, gpus: 8, runs: 12h}
  - {name: inference, pool: serve, count: 560, pods: 1, gpus: 1, stateless: true}
# A rate is the faults of a day on 1,000 nodes. These add up to the InfiniteHBD trace's 4.2, with its causes as
# real-year.yaml reads them, its median outage of 20 hours, and the 31% that follow another within a week.
faults:
  - {label: No known cause, rate: 1.3, lasts: 18h, relapses: 42%}
  - {fault: StressTestFailed, seenBy: people, harmless: true, rate: 0.74, lasts: 15h, relapses: 48%}
  - {fault: MachineSuspect, seenBy: people, rate: 0.1, lasts: 18h, relapses: 7%}
  - {fault: NvidiaXID48Error, rate: 0.43, lasts: 3h, relapses: 30%}
  - {fault: NvidiaXID119Error, rate: 0.08, lasts: 15h, relapses: 18%}
  - {fault: NvidiaXID79Error, rate: 0.04, lasts: 2d, relapses: 20%}
  - {fault: NvidiaDeviceLost, rate: 0.29, lasts: 1h, relapses: 10%}
  - {fault: Ready, rate: 0.12, lasts: 22h, relapses: 7%}
  - {fault: NvidiaDriverHung, seenBy: agent, seenAfter: 5m, rate: 0.06, lasts: 1d}
  - {fault: NvidiaPCIeLinkNarrowed, seenBy: agent, harmless: true, rate: 0.2, lasts: 2d, relapses: 20%}
  - {fault: RDMAPortDown, seenBy: agent, rate: 0.35, lasts: 36h, relapses: 37%}
  - {fault: RDMAPortSlowed, seenBy: agent, harmless: true, rate: 0.07, lasts: 2d, relapses: 20%}
  - {fault: FanFailed, harmless: true, rate: 0.24, lasts: 2d, relapses: 3%}
  - {fault: PowerSupplyFailed, harmless: true, rate: 0.18, lasts: 2d, relapses: 12%}
