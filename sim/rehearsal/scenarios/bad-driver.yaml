about: A bad GPU driver reaches half the nodes in an hour, and is rolled back three hours later. A reboot helps for ten minutes.
length: 1d
pools:
  - {name: train, nodes: 64, gpus: 8}
workloads:
  - {name: finetune, pods: 60, gpus: 8, gang: 4}
faults:
  - {fault: NvidiaXID119Error, share: 50%, at: 1h, over: 1h, returnsAfter: 10m, until: 5h}
