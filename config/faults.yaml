# The fault catalogue. A fault's name is also the type of its Node Condition.
#
#   owner         who raises it: a detector (the default), the kubelet, nodemend, a BMC, or a provider's service
#   event         for a provider's event: announced, which happens by its date whatever
#                 is done, or proposed, which waits for an approval
#   statuses      the Condition's statuses that mean the fault is there; default "True"
#   for           how long it must last; default 0s
#   action        the repair, unless a rule sets repair.action
#   familyAction  the repair when a rule names only the family
#   resets        NVIDIA's remedy is a reset of that GPU, which is tried before the reboot where it can be
#   stopsNoPod    the command comes before any drain
#   erasesDisks   the cloud's operation can erase local disks
#   canWait       pods work on under it, so a node that is broken now goes first
#   diagnose      starts the provider's deep diagnosis, if the policy asks for that

# Maintenance that ECS announces.
- {name: SystemMaintenance.Reboot, family: node, owner: ECS, event: announced, action: reboot, canWait: true, summary: ECS must reboot the instance}
- {name: SystemMaintenance.Redeploy, family: node, owner: ECS, event: announced, action: redeploy, erasesDisks: true, canWait: true, summary: ECS must move the instance to another host}

# Operations that Lingjun proposes.
- {name: Node.HardwareFault.HOST, family: node, owner: Lingjun, event: proposed, action: approve, erasesDisks: true, summary: Lingjun proposes a hardware repair}
- {name: Node.FaultNeedReboot.HOST, family: node, owner: Lingjun, event: proposed, action: approve, summary: Lingjun proposes a reboot}
- {name: HyperNode.Node.HardwareFault.HOST, family: node, owner: Lingjun, event: proposed, action: approve, erasesDisks: true, summary: Lingjun proposes a hardware repair of the hypernode}
- {name: HyperNode.Node.FaultNeedReboot.HOST, family: node, owner: Lingjun, event: proposed, action: approve, summary: Lingjun proposes a reboot of the hypernode}

# GPU faults that a reboot clears. Xid 31 is mostly an application's bug.
- {name: NvidiaXID31Error, family: gpu, action: reboot, familyAction: alert, summary: GPU memory page fault}
- {name: NvidiaXID46Error, family: gpu, action: reboot, resets: true, summary: GPU stopped processing}
- {name: NvidiaXID48Error, family: gpu, action: reboot, resets: true, diagnose: true, summary: double-bit ECC error}
- {name: NvidiaXID62Error, family: gpu, action: reboot, resets: true, diagnose: true, summary: internal microcontroller halted}
- {name: NvidiaXID95Error, family: gpu, action: reboot, resets: true, summary: uncontained ECC error}
- {name: NvidiaXID109Error, family: gpu, action: reboot, resets: true, diagnose: true, summary: context switch timed out}
- {name: NvidiaXID110Error, family: gpu, action: reboot, resets: true, summary: GPU security fault}
- {name: NvidiaXID119Error, family: gpu, action: reboot, resets: true, diagnose: true, summary: GSP call timed out}
- {name: NvidiaXID120Error, family: gpu, action: reboot, resets: true, diagnose: true, summary: GSP error}
- {name: NvidiaXID136Error, family: gpu, action: reboot, resets: true, summary: NVLink training failed}
- {name: NvidiaXID140Error, family: gpu, action: reboot, resets: true, summary: unrecovered ECC error}
- {name: NvidiaXID143Error, family: gpu, action: reboot, resets: true, summary: GPU initialization error}
- {name: NvidiaXID151Error, family: gpu, action: reboot, summary: key rotation failed}
- {name: NvidiaXID155Error, family: gpu, action: reboot, resets: true, summary: software-defined NVLink error}
- {name: NvidiaXID156Error, family: gpu, action: reboot, resets: true, canWait: true, summary: a part of the GPU waits to be retired}
- {name: NvidiaXID158Error, family: gpu, action: reboot, resets: true, summary: fatal GPU timeout}
- {name: NvidiaPendingRetiredPages, family: gpu, action: reboot, resets: true, canWait: true, summary: memory pages wait to be retired}
- {name: NvidiaRemappingRowsRequireReset, family: gpu, action: reboot, resets: true, canWait: true, summary: a row remapping waits for a reset}

# GPU faults that only the words of a kernel message show.
- {name: NvidiaGPUResetRequired, family: gpu, action: reboot, resets: true, summary: the driver asks for a GPU reset}
- {name: NvidiaNodeRebootRequired, family: gpu, action: reboot, summary: the driver asks for a reboot}
- {name: NvidiaDrainAndResetRequired, family: gpu, action: reboot, resets: true, canWait: true, summary: the driver asks for a GPU reset once work has ended}
- {name: NvidiaNVLinkFatalError, family: gpu, action: reboot, resets: true, summary: fatal NVLink error}
- {name: NvidiaNVSwitchFatalError, family: gpu, action: reboot, summary: fatal NVSwitch error}
- {name: NvidiaGPUInitFailed, family: gpu, action: reboot, summary: the driver could not start a GPU}

# GPU faults of the hardware.
- {name: NvidiaXID54Error, family: gpu, action: manual, summary: GPU has no auxiliary power}
- {name: NvidiaXID64Error, family: gpu, action: manual, summary: bad GPU memory could not be remapped or retired}
- {name: NvidiaXID74Error, family: gpu, action: manual, diagnose: true, summary: NVLink error}
- {name: NvidiaXID79Error, family: gpu, action: manual, diagnose: true, summary: GPU has fallen off the bus}
- {name: NvidiaPowerCableErr, family: gpu, action: manual, diagnose: true, summary: GPU power cable fault}
- {name: NvidiaRemappingRowsFailed, family: gpu, action: manual, summary: row remapping failed}
- {name: NvidiaDeviceLost, family: gpu, action: manual, summary: GPU is missing}
- {name: NvidiaInfoRomCorrupted, family: gpu, action: manual, canWait: true, summary: InfoROM is corrupt}

# GPU faults that only nvidia-smi or the PCI bus shows.
- {name: NvidiaDriverHung, family: gpu, action: reboot, summary: nvidia-smi hangs}
- {name: NvidiaUncorrectableECC, family: gpu, action: reboot, resets: true, canWait: true, summary: GPU memory has had uncorrectable errors since the driver loaded}
- {name: NvidiaMemoryUnrepairable, family: gpu, action: manual, canWait: true, summary: GPU memory has failed past its limit}
- {name: NvidiaPCIeLinkNarrowed, family: gpu, action: reboot, canWait: true, summary: the GPU's PCIe link has lost lanes}
- {name: NvidiaGPUSlowdown, family: gpu, action: manual, canWait: true, summary: the hardware slows this GPU down and not its siblings}
- {name: NvidiaMachineSlowdown, family: gpu, action: alert, summary: the hardware slows many GPUs down}
- {name: NvidiaFabricUnhealthy, family: gpu, action: manual, summary: the GPU's NVLink fabric is unhealthy}
- {name: NvidiaFabricDegraded, family: gpu, action: reboot, canWait: true, summary: the GPU's NVLink fabric has lost bandwidth}
- {name: NvidiaNVSwitchLost, family: gpu, action: manual, summary: an NVSwitch has left the PCI bus}

# GPU faults that the Node's own counts show. The kubelet keeps the capacity of a device plugin that is gone for 5 minutes.
- {name: GPUUnavailable, family: gpu, owner: nodemend, for: 10m, action: reboot, canWait: true, summary: the device plugin calls a GPU unhealthy}
- {name: GPUCapacityDropped, family: gpu, owner: nodemend, for: 10m, action: alert, summary: the node has fewer GPUs than when it was healthy}

# GPU faults with no sure remedy. For 144 to 150 and 154, the code alone doesn't say whether anything is broken.
- {name: NvidiaXID142Error, family: gpu, action: alert, summary: video encoder error}
- {name: NvidiaXID144Error, family: gpu, action: alert, summary: NVLink SAW error}
- {name: NvidiaXID145Error, family: gpu, action: alert, diagnose: true, summary: NVLink RLW error}
- {name: NvidiaXID146Error, family: gpu, action: alert, summary: NVLink TLW error}
- {name: NvidiaXID147Error, family: gpu, action: alert, summary: NVLink TREX error}
- {name: NvidiaXID148Error, family: gpu, action: alert, summary: NVLink NVLPW error}
- {name: NvidiaXID149Error, family: gpu, action: alert, summary: NVLink NETIR error}
- {name: NvidiaXID150Error, family: gpu, action: alert, summary: NVLink MSE error}
- {name: NvidiaXID154Error, family: gpu, action: alert, diagnose: true, summary: the GPU's recovery action changed}
- {name: NvidiaDriverError, family: gpu, action: alert, summary: the driver logs a failure without its cause}
- {name: GPUHardwareFaultConfirmed, family: gpu, owner: nodemend, action: alert, summary: deep diagnosis found a GPU hardware fault}

# RDMA ports, cables and adapters.
- {name: RDMAPortDown, family: network, action: manual, summary: an RDMA port has lost its link}
- {name: RDMAPortFlapping, family: network, action: manual, summary: an RDMA port keeps losing its link}
- {name: RDMAPortVanished, family: network, action: manual, summary: an RDMA adapter is missing}
- {name: RDMAPortSlowed, family: network, action: reboot, canWait: true, summary: an RDMA port runs below its rate}
- {name: RDMAPortInactive, family: network, action: alert, summary: an RDMA port has a link but no subnet manager has made it active}
- {name: NetworkAdapterFailed, family: network, action: reboot, summary: an adapter's firmware has failed and not recovered}
- {name: NetworkTransmitTimeouts, family: network, action: reboot, canWait: true, summary: an adapter's send queue keeps stalling}
- {name: NetworkAdapterError, family: network, action: alert, summary: an adapter logs an error of its cable or firmware}

# The rest of the machine.
- {name: PCIeFatalError, family: hardware, action: reboot, summary: fatal PCIe error}
- {name: PCIeRecoveryFailed, family: hardware, action: alert, summary: a driver could not recover from a PCIe error}
- {name: MemoryUncorrectedError, family: hardware, action: manual, canWait: true, summary: uncorrected error of the host's memory}
- {name: MemoryCorrectedErrors, family: hardware, action: alert, summary: the host's memory keeps needing correction}
- {name: DiskLost, family: hardware, action: manual, summary: the kernel has given a disk up}
- {name: DiskUnreachable, family: hardware, action: alert, summary: a disk that may be remote can't be reached}

# What no detector can name. A person, a test or a job's own tools report these.
- {name: StressTestFailed, family: hardware, action: manual, summary: the machine failed a stress test}
- {name: MachineSuspect, family: hardware, action: manual, summary: jobs fail on the machine for no known cause}

# What a machine's BMC says. Each must outlast the next poll.
- {name: FanFailed, family: hardware, owner: the BMC, for: 6m, action: manual, canWait: true, summary: a fan has failed}
- {name: PowerSupplyFailed, family: hardware, owner: the BMC, for: 6m, action: manual, canWait: true, summary: a power supply has failed}
- {name: MemoryModuleFailed, family: hardware, owner: the BMC, for: 6m, action: manual, canWait: true, summary: a memory module has failed}
- {name: HardwareWarning, family: hardware, owner: the BMC, for: 6m, action: alert, summary: the BMC warns of a part that still works or of lost input power}

# System faults, by the names of ACK's detector and of upstream node-problem-detector.
- name: NTPProblem
  family: system
  for: 10s
  canWait: true
  action: command
  command: systemctl restart chronyd || systemctl restart ntpd || systemctl restart systemd-timesyncd
  stopsNoPod: true
  summary: the time service is down
- name: RuntimeOffline
  family: system
  for: 90s
  action: command
  command: &restartRuntime systemctl restart containerd || systemctl restart docker
  summary: the container runtime is down
- {name: ContainerRuntimeUnhealthy, family: system, for: 90s, action: command, command: *restartRuntime, summary: the container runtime is unhealthy}
- name: Ready
  family: system
  owner: the kubelet
  statuses: ["False", Unknown]
  for: 180s
  action: command
  command: &restartKubelet systemctl restart kubelet
  stopsNoPod: true
  summary: the node is not Ready
- {name: KubeletUnhealthy, family: system, for: 180s, action: command, command: *restartKubelet, stopsNoPod: true, summary: the kubelet is unhealthy}
- {name: SystemdOffline, family: system, for: 90s, action: reboot, summary: systemd is down}
- {name: ReadonlyFilesystem, family: system, for: 90s, action: reboot, summary: a file system has turned read-only}
- {name: KernelDeadlock, family: system, for: 90s, action: reboot, summary: the kernel has deadlocked}

# Raised by `nodemend repair`. A rule that names it sets the steps of such repairs.
- {name: RepairRequested, owner: nodemend, action: reboot, canWait: true, summary: a person asked for a repair}
