about: A rack of 16 nodes loses its network for two hours. No repair helps.
length: 12h
pools:
  - {name: train, nodes: 64, gpus: 8}
workloads:
  - {name: finetune, pods: 60, gpus: 8, gang: 4}
faults:
  - {fault: Ready, count: 16, together: true, at: 1h, until: 3h}
