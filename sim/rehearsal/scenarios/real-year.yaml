about: A year of real outages on 400 servers, from the InfiniteHBD trace. The workload and the meaning of each label are assumptions.
pools:
  - {name: train, nodes: 368, gpus: 8, kind: other, agent: true, bmc: true}
  - {name: serve, nodes: 32, gpus: 8, kind: other, agent: true, bmc: true}
# They fill 344 of 368 nodes and 224 of 256 GPUs, which leaves 7% spare.
jobs:
  - {name: pretrain, pool: train, count: 4, pods: 64, gpus: 8, runs: 7d, checkpoint: 2m}
  - {name: finetune, pool: train, count: 16, pods: 4, gpus: 8, runs: 1d}
  - {name: research, pool: train, count: 24, pods: 1, gpus: 8, runs: 12h}
  - {name: inference, pool: serve, count: 224, pods: 1, gpus: 1, stateless: true}
# The labels are the trace's own. What they are taken to mean is model-labelled. In doubt, a fault is given
# to the detector that the baseline has too, or to nobody.
labels:
  # The released catalogue has these.
  - {label: "GPU: GPU DBE(Double Bit ECC) > Threshold", fault: NvidiaXID48Error}
  - {label: "GPU: GPU xid Error", fault: NvidiaXID119Error}
  - {label: "GPU: GPU Lost", fault: NvidiaXID79Error}
  - {label: "GPU: GPU device not found", fault: NvidiaDeviceLost}
  - {label: "GPU: GPU device unknow error", fault: NvidiaDeviceLost}
  - {label: "File System: FS Readonly", fault: ReadonlyFilesystem}
  - {label: "CPU: Machine Check Exception ( Uncorrectable )", fault: Ready}
  - {label: "Motherboard: Motherboard Failed", fault: Ready}
  - {label: "Operating System: Kernel Panic", fault: Ready}
  - {label: "Software Tool: Kubelet Date Absent", fault: Ready}
  - {label: "System Crash: Server down", fault: Ready}

  - {label: "GPU: GPU PCI link width low", fault: NvidiaPCIeLinkNarrowed, seenBy: agent, harmless: true}
  - {label: "GPU: GPU Temperature High", fault: NvidiaGPUSlowdown, seenBy: agent, seenAfter: 5m, harmless: true}
  - {label: "GPU: nvidia-smi Timeout", fault: NvidiaDriverHung, seenBy: agent, seenAfter: 5m}
  - {label: "NIC: NIC Link Speed low", fault: RDMAPortSlowed, seenBy: agent, harmless: true}
  - {label: "NIC: NIC Lost", fault: RDMAPortVanished, seenBy: agent}
  - {label: "Parameter Plane Cable: Link Down", fault: RDMAPortDown, seenBy: agent}
  - {label: "Change: Remote Optical Module Failure", fault: RDMAPortDown, seenBy: agent}

  - {label: "Fan: Speed Critical (Sensor)", fault: FanFailed, harmless: true}
  - {label: "Fan: Redundancy Lost", fault: FanFailed, harmless: true}
  - {label: "Power Supply: Power Supply Failure detected", fault: PowerSupplyFailed, harmless: true}

  # No check of nodemend's would take the machine out for these.
  - {label: "CPU: Configuration Error"}
  - {label: "File System: FS: Multiple Disk FS Error"}
  - {label: "GPU: Silent Data Corruption"}
  - {label: "NIC: Rnic Gid Error"}
  - {label: "Riser Card: RiserCard Fault"}
  - {label: "Firmware: Firmware mismatch", harmless: true}
  - {label: "GPU: GPU P2P Bandwidth Low", harmless: true}
  - {label: "GPU: GPU SBE(Single Bit ECC) > Threshold", harmless: true}
  - {label: "Motherboard Battery: Low", harmless: true}
  - {label: "NIC: NIC PCI link Width low", harmless: true}
  - {label: "Power Supply: Redundancy Lost", harmless: true}
  - {label: "RAID Card: Bus Correctable error", harmless: true}

  - {label: "Unknown Error: Unknown Error", noCause: true}
  - {label: "Other Failures: Unknown Error", noCause: true}
  # People had the machine in hand already, so no job waits for them.
  - {label: "Stress Test Failure: Unknown Error", noCause: true, fault: StressTestFailed, seenBy: people, harmless: true}
  - {label: "Training Task Troubleshooting: Suspect Machine Offline", noCause: true, fault: MachineSuspect, seenBy: people}
  - {label: "Test: Temporarily Offline", noCause: true, seenBy: people, harmless: true}
  - {label: "Change: Y-cables Taken offline", noCause: true, seenBy: people, harmless: true}
