package reasons

// Rows has a row for each constant of api.Reason, in the order of the runbook.
var Rows = []Row{
	{
		Name: "ApprovalRequired", Group: PersonNeeded, Weight: Urgent, Moves: "approve hold cancel", Title: "approval required", Chinese: "需要审批",
		Means: "The rule asks for approval, the repair can erase local disks, or someone else had cordoned the node.", Do: "`approve`, or `hold`.",
	},
	{
		Name: "DoNotDisrupt", Group: PersonNeeded, Weight: Urgent, Moves: "why hold cancel", Title: "a pod must not be disrupted", Chinese: "有 Pod 不允许被中断",
		Means: "A pod [asks not to be disrupted](workloads.md#do-not-disrupt), or is fragile and the work can wait.", Do: "Ask its owner, then set the pod's annotation `nodemend.io/do-not-disrupt=false`.",
		Remedy: "Ask the pod's owner, then: `kubectl annotate pod -n NAMESPACE NAME nodemend.io/do-not-disrupt=false --overwrite`",
	},
	{
		Name: "RebootBudgetSpent", Group: PersonNeeded, Weight: Urgent, Moves: "hold dismiss cancel", Title: "the machine's daily reboots are spent", Chinese: "该机器每日重启额度已用完",
		Means: "The machine has been rebooted as often as a day allows.", Do: "It is probably broken: `hold` it, and have it looked at.",
		Remedy: "If another reboot is wanted all the same, raise budgets.rebootsPerDay: {edit}",
	},
	{
		Name: "DrainTimedOut", Group: PersonNeeded, Weight: Urgent, Moves: "why hold cancel", Title: "drain timed out", Chinese: "排水超时",
		Means: "An eviction is still refused after `drain.timeout`. The drain keeps trying.", Do: "Give the budget that `why` names room, or delete the pod. `hold` frees the slot.",
	},
	{
		Name: "ManualRepairNeeded", Group: PersonNeeded, Weight: Urgent, Moves: "why hold dismiss cancel", Title: "manual repair needed", Chinese: "需要人工修复",
		Means: "The node is out of service, and only a person can repair it. It holds no slot.", Do: "Repair it. A new boot is noticed; without one, `dismiss`. If pods are stuck on a dead node, switch it off and `fence` it.",
		Remedy: "Have the machine repaired. Its next boot is noticed, so dismiss is only for a repair that needs none.",
	},
	{
		Name: "RepairUnconfirmed", Group: PersonNeeded, Weight: Urgent, Moves: "retry cancel hold", Title: "unknown whether the repair was made", Chinese: "无法确认修复是否已执行",
		Means: "A call got no answer, and nothing shows whether it took effect.", Do: "Look in the cloud's console or your repair service, then `retry` or `cancel`.",
	},
	{
		Name: "FaultRecurred", Group: PersonNeeded, Weight: Urgent, Moves: "hold retry dismiss cancel", Title: "keeps failing", Chinese: "反复故障",
		Means: "The fault came back soon after a repair, or keeps coming and going, or the machine has had too many incidents. The node is isolated.", Do: "Suspect the hardware: `claim` and `hold`. Or `retry`.",
		Remedy: "Suspect the hardware, and have the machine looked at.",
	},
	{
		Name: "RepairPlanFailed", Group: PersonNeeded, Weight: Urgent, Moves: "retry hold dismiss cancel", Title: "repair failed", Chinese: "修复失败",
		Means: "The repair failed, or the node didn't recover. It keeps its cordon and its slot.", Do: "`retry`, or `hold` to free the slot. If it lacks devices on purpose, `rebaseline`.",
	},
	{
		Name: "HyperNodeUnfit", Group: PersonNeeded, Weight: Urgent, Moves: "why hold cancel", Title: "hypernode can't be repaired whole", Chinese: "超节点无法整体修复",
		Means: "The hypernode can't be repaired whole, so nothing is drained.", Do: "Bring all its nodes into one pool, and raise the limit that the message names, `maxParallel` or `maxOutOfService`, or set `hyperNodeMayExceed`.",
		Remedy: "Every node of the hypernode must be in one pool, and fit maxParallel and maxOutOfService unless hyperNodeMayExceed is set: {edit}",
	},
	{
		Name: "PolicyConflict", Group: PersonNeeded, Weight: Urgent, Moves: "doctor why", Title: "selected by more than one policy", Chinese: "节点被多个策略选中",
		Means: "Several policies select the node.", Do: "Narrow a `nodeSelector`.",
		Remedy: "Narrow a nodeSelector: `kubectl get repairpolicies -o yaml`",
	},
	{
		Name: "PlanUpdateFailed", Group: PersonNeeded, Weight: Urgent, Moves: "doctor", Title: "plan couldn't be saved", Chinese: "修复计划写入失败",
		Means: "The API server refused a write of nodemend's.", Do: "Read the quoted error. Check RBAC with `doctor`, and admission webhooks.",
	},
	{
		Name: "ApprovalLabelFailed", Group: PersonNeeded, Weight: Urgent, Moves: "doctor cancel", Title: "approval couldn't be asked for", Chinese: "审批标签写入失败",
		Means: "The label that asks for approval couldn't be set, so the step doesn't run.", Do: "The same; also check the rule's `approvalLabel`.",
	},

	{
		Name: "ParallelLimitReached", Group: Waiting, Weight: Normal, Moves: "status hold", Title: "waiting for a slot", Chinese: "等待修复名额",
		Means: "The pool's slots are taken.", Do: "`why` names the holders. Free one that waits on a person, or raise `maxParallel`.",
		Remedy: "To repair more nodes at once, raise maxParallel: {edit}",
	},
	{
		Name: "FuseOpen", Group: Waiting, Weight: Warning, Moves: "status override-fuse dismiss", Title: "fuse open", Chinese: "已熔断",
		Means: "More of the pool is faulty than `fuse` allows. The pool pages, not each node.", Do: "Look for a common cause. Then `dismiss -l`, or `resume --override-fuse`.",
	},
	{
		Name: "TooManyOutOfService", Group: Waiting, Weight: Warning, Moves: "status hold", Title: "too many nodes are out of service", Chinese: "停止服务的节点数已达上限",
		Means: "Drained nodes that wait for people fill `maxOutOfService`. The pool pages.", Do: "Repair or `hold` some of them, or raise the cap.",
		Remedy: "Have the drained nodes that wait for people repaired, or hold them. Or raise maxOutOfService: {edit}",
	},
	{
		Name: "PolicyWithdrawn", Group: Waiting, Weight: Warning, Moves: "why hold dismiss cancel", Title: "policy withdrawn, node stays cordoned", Chinese: "策略已撤回，节点保持封锁",
		Means: "No policy stands behind the plan any more, and the node stays cordoned for its fault.", Do: "Put the policy right, or repair the node. `cancel` returns it unverified.",
		Remedy: "The plan goes on when a policy enforces for the node again. A node that recovers meanwhile is verified and returned.",
	},
	{
		Name: "Paused", Group: Waiting, Weight: Normal, Moves: "resume", Title: "paused", Chinese: "已暂停",
		Means: "The policy is paused.", Do: "Ask whoever the message names, then `resume`.",
	},
	{
		Name: "DrainBlocked", Group: Waiting, Weight: Warning, Moves: "why hold cancel", Title: "drain blocked", Chinese: "排水受阻",
		Means: "A pod's eviction is refused, most often by a disruption budget.", Do: "Wait, or give the budget room. `why` says what follows the timeout.",
	},
	{
		Name: "DrainReleased", Group: Waiting, Weight: Warning, Moves: "why hold cancel", Title: "drain gave up its slot", Chinese: "排水超时，已让出名额",
		Means: "The drain timed out under `onTimeout: Release`. The node stays cordoned and queues again.", Do: "The same.",
	},
	{
		Name: "HyperNodeWaiting", Group: Waiting, Weight: Normal, Moves: "why", Patience: ForCloud, Title: "waiting for its hypernode", Chinese: "等待超节点内的其他节点",
		Means: "Another node of the hypernode isn't ready.", Do: "Run `why` on the sibling that is named.",
	},
	{
		Name: "InstanceNotRepairable", Group: Waiting, Weight: Warning, Moves: "doctor hold cancel", Patience: ForOthers, Title: "instance can't be repaired now", Chinese: "实例当前无法修复",
		Means: "The instance is stopped, locked or expired, or there are no cloud credentials.", Do: "Put right what the message names. The plan looks again by itself.",
	},
	{
		Name: "RepairRefused", Group: Waiting, Weight: Warning, Moves: "doctor hold cancel", Title: "the cloud refused the repair", Chinese: "云平台拒绝了修复请求",
		Means: "The cloud turned the call away for now. It is made again.", Do: "If it lasts, `doctor`.",
	},
	{
		Name: "LimiterUnavailable", Group: Waiting, Weight: Warning, Moves: "doctor", Patience: ForFunction, Title: "slots can't be given out", Chinese: "暂时无法分配修复名额",
		Means: "Redis doesn't answer, so no repair starts. Those under way go on.", Do: "Restore Redis. Its content is rebuilt.",
	},
	{
		Name: "QuietPeriod", Group: Waiting, Weight: Normal, Moves: "why hold", Title: "in its quiet period", Chinese: "处于静默期",
		Means: "The node was just repaired for another fault.", Do: "Wait, or `hold` to cordon it now.",
	},
	{
		Name: "ReadingUnclear", Group: Waiting, Weight: Warning, Moves: "why dismiss cancel", Patience: ForOthers, Title: "fault's reading is unclear", Chinese: "故障状态不明",
		Means: "The last reading means neither faulty nor healthy, is from an earlier boot, or was over a day old when first seen.", Do: "Check the detector. If the fault is over, `dismiss`.",
	},
	{
		Name: "DriverUpgrade", Group: Waiting, Weight: Normal, Moves: "why cancel", Patience: ForOthers, Title: "waiting for a driver upgrade", Chinese: "等待驱动升级完成",
		Means: "The GPU operator is upgrading the node's driver.", Do: "Wait, or unstick the upgrade.",
		Remedy: "If the upgrade is stuck, look at the GPU operator's pods on the node.",
	},
	{
		Name: "NodeLeaving", Group: Waiting, Weight: Normal, Moves: "why cancel", Patience: ForOthers, Title: "node is being removed", Chinese: "节点正在被移除",
		Means: "The node is being deleted or scaled down.", Do: "Nothing.",
	},
	{
		Name: "SwitchedOff", Group: Waiting, Weight: Normal, Moves: "why hold", Patience: ForOthers, Title: "the machine is switched off", Chinese: "机器已断电",
		Means: "The machine is off by a person's word, or its power cycle isn't over. No other repair is made meanwhile.", Do: "After `fence`, switch it on when it is mended.",
	},
	{
		Name: "AwaitingReplacement", Group: Waiting, Weight: Normal, Moves: "why cancel", Title: "waiting for the replacement", Chinese: "等待替换节点",
		Means: "The machine is gone, and its slot is kept until a new one is healthy.", Do: "Nothing. If no new machine is needed, `cancel`.",
	},
	{
		Name: "NodeAbsent", Group: Waiting, Weight: Normal, Moves: "why cancel", Title: "node is not in the cluster", Chinese: "节点不在集群中",
		Means: "The Node was removed during a hardware repair.", Do: "Join the machine again, or `cancel`.",
	},
	{
		Name: "Queued", Group: Waiting, Weight: Silent, Moves: "why", Patience: ForFunction, Title: "queued", Chinese: "排队中",
		Means: "The plan asks for a slot.", Do: "Nothing. If it lasts minutes, `doctor`.",
	},
	{
		Name: "OutsideWindow", Group: Waiting, Weight: Normal, Moves: "why repair hold", Title: "waiting for a maintenance window", Chinese: "等待维护窗口",
		Means: "No [maintenance window](timing.md) is open.", Do: "Wait, or `repair NODE --action reboot` to start now.",
	},
	{
		Name: "AwaitingMoment", Group: Waiting, Weight: Normal, Moves: "why repair hold", Title: "waiting for a better moment", Chinese: "等待合适的修复时机",
		Means: "The cloud's event is scheduled for later, and the node is busy or has a fragile pod.", Do: "The same, or move the pod.",
	},
	{
		Name: "RepairBudgetSpent", Group: Waiting, Weight: Warning, Moves: "status hold", Title: "the pool's hourly budget is spent", Chinese: "节点池每小时修复额度已用完",
		Means: "The pool has started as many repairs as an hour allows.", Do: "Wait, or raise `budgets.repairsPerHour`.",
	},
	{
		Name: "WaitingForPods", Group: Waiting, Weight: Normal, Moves: "why hold cancel", Title: "letting pods finish", Chinese: "等待 Pod 运行结束",
		Means: "Pods that the rule lets finish are still running.", Do: "Wait, or end them.",
	},
	{
		Name: "Held", Group: Waiting, Weight: Normal, Moves: "release", Title: "held by a person", Chinese: "已由人工接管",
		Means: "A person has the node.", Do: "`release` when the work is done.",
	},

	{
		Name: "Checking", Group: AtWork, Weight: Silent, Moves: "why", Patience: ForFunction, Title: "checking the machine", Chinese: "正在检查实例",
		Means: "The cloud is asked whether the machine can be repaired.", Do: "Nothing. If this or the next lasts minutes, `doctor`.",
	},
	{
		Name: "Cordoning", Group: AtWork, Weight: Silent, Moves: "why", Patience: ForFunction, Title: "cordoning", Chinese: "正在封锁",
		Means: "The node is being cordoned.", Do: "Nothing.",
	},
	{
		Name: "Checkpointing", Group: AtWork, Weight: Normal, Moves: "why", Title: "pods are saving their work", Chinese: "等待 Pod 保存检查点",
		Means: "Pods have been asked to save their work.", Do: "Nothing, for at most `maxCheckpoint`.",
	},
	{
		Name: "Draining", Group: AtWork, Weight: Silent, Moves: "why", Title: "draining", Chinese: "正在排水",
		Means: "Pods are leaving.", Do: "Nothing. `why` names them.",
	},
	{
		Name: "DiagnosisRunning", Group: AtWork, Weight: Normal, Moves: "why", Title: "diagnosis under way", Chinese: "正在诊断",
		Means: "The reboot waits for the cloud's deep diagnosis.", Do: "Nothing, for at most `diagnosisWait`.",
	},
	{
		Name: "Repairing", Group: AtWork, Weight: Silent, Moves: "why", Title: "repairing", Chinese: "正在修复",
		Means: "The cloud or a Job is at work on nodemend's call.", Do: "Nothing.",
	},
	{
		Name: "RepairSettling", Group: AtWork, Weight: Silent, Moves: "why", Title: "waiting for the repair to show", Chinese: "等待修复生效",
		Means: "A call got no answer, and has `repair.settle` to show an effect.", Do: "Wait. Requests are refused meanwhile, as the call could still land.",
	},
	{
		Name: "CloudAtWork", Group: AtWork, Weight: Normal, Moves: "why", Patience: ForCloud, Title: "the cloud is at work", Chinese: "云平台正在处理",
		Means: "The cloud is carrying out, or proposes, work of its own that comes first.", Do: "Nothing.",
	},
	{
		Name: "Verifying", Group: AtWork, Weight: Silent, Moves: "why", Title: "verifying", Chinese: "正在验证",
		Means: "The node must come back, and stay healthy for `verify.stableFor`.", Do: "If it lasts, the message says what is missing.",
	},
	{
		Name: "ExternalRepair", Group: AtWork, Weight: Normal, Moves: "why hold", Title: "waiting for the repair service", Chinese: "等待外部修复服务答复",
		Means: "Your repair service has the node.", Do: "If it lasts, look there for the plan's id.",
	},
	{
		Name: "HealthCheckRunning", Group: AtWork, Weight: Normal, Moves: "why", Title: "health check under way", Chinese: "正在运行健康检查",
		Means: "The node must pass the rule's Job.", Do: "If it lasts, `kubectl describe` the Job that is named.",
	},
	{
		Name: "Uncordoning", Group: AtWork, Weight: Silent, Moves: "why", Patience: ForFunction, Title: "uncordoning", Chinese: "正在解除封锁",
		Means: "The node is being returned.", Do: "Nothing.",
	},

	{
		Name: "BelowThreshold", Group: NoPlan, Weight: Silent, Moves: "why", Title: "fault below its threshold", Chinese: "故障未达到持续时间阈值",
		Means: "The fault hasn't lasted long enough.", Do: "Nothing.",
	},
	{
		Name: "ObserveMode", Group: NoPlan, Weight: Normal, Moves: "why", Title: "observed only", Chinese: "仅观察",
		Means: "The policy is in `Observe`, or the healer runs with `--dry-run`.", Do: "Set `mode: Enforce` when the record convinces you.",
		Remedy: "To have it repaired, set mode: Enforce: {edit}",
	},
	{
		Name: "NoRule", Group: NoPlan, Weight: Warning, Moves: "why dismiss", Title: "no rule covers the fault", Chinese: "没有规则覆盖该故障",
		Means: "No rule names the fault.", Do: "Add one.",
		Remedy: "To have it repaired, add a rule that names {fault}: {edit}",
	},
	{
		Name: "AlertOnly", Group: NoPlan, Weight: Warning, Moves: "why dismiss", Title: "fault with no automatic repair", Chinese: "该故障仅告警",
		Means: "The fault has no sure remedy, and is only alerted.", Do: "Investigate; then `dismiss`, or `repair`.",
		Remedy: "If a reboot would help: `nodemend repair {node} --action reboot`",
	},
	{
		Name: "TestFault", Group: NoPlan, Weight: Normal, Moves: "dismiss", Title: "test fault", Chinese: "演练故障",
		Means: "The report was marked as a test.", Do: "`dismiss`.",
	},
	{
		Name: "NeverReady", Group: NoPlan, Weight: Warning, Moves: "why", Patience: ForOthers, Title: "node has never been Ready", Chinese: "节点从未就绪",
		Means: "The node has never been Ready.", Do: "Look at how it joined.",
		Remedy: "A reboot seldom cures a node that never joined properly: `kubectl describe node {node}`",
	},
	{
		Name: "ControlPlane", Group: NoPlan, Weight: Warning, Moves: "why dismiss", Title: "fault on a control-plane node", Chinese: "控制面节点发生故障",
		Means: "The node is of the control plane, so its fault is only alerted.", Do: "Repair it by hand, or set `includeControlPlane`.",
		Remedy: "Repair it yourself, minding etcd's quorum. To have nodemend repair such nodes, set includeControlPlane: {edit}",
	},
	{
		Name: "NotManaged", Group: NoPlan, Weight: Silent, Moves: "why", Title: "not managed", Chinese: "未被策略管理",
		Means: "No policy selects the node, or it is labelled `nodemend.io/ignore=true`.", Do: "Nothing, if that is meant.",
	},
	{
		Name: "FaultEnded", Group: NoPlan, Weight: Silent, Moves: "why", Title: "fault ended", Chinese: "故障已消除",
		Means: "The fault cleared by itself.", Do: "Nothing.",
	},
	{
		Name: "RepairPlanCompleted", Group: NoPlan, Weight: Normal, Moves: "why", Title: "plan ended", Chinese: "修复计划已结束",
		Means: "The last plan has ended; the message says how.", Do: "Nothing, unless `status` shows it as left unrepaired: then `retry` or `dismiss`.",
	},

	{Name: "GPUFaultDetected", Weight: Warning, Title: "GPU fault", Chinese: "发现 GPU 故障"},
	{Name: "ECSEventDetected", Weight: Warning, Title: "ECS system event", Chinese: "ECS 系统事件"},
	{Name: "LingjunEventDetected", Weight: Warning, Title: "Lingjun event", Chinese: "灵骏事件"},
	{Name: "HyperNodeEventDetected", Weight: Warning, Title: "hypernode event", Chinese: "超节点事件"},
	{Name: "CloudStatusUnclear", Weight: Warning, Title: "the cloud's status is unclear", Chinese: "云平台状态不明"},
	{Name: "GPUHardwareFault", Weight: Warning, Title: "GPU hardware fault confirmed", Chinese: "已确认 GPU 硬件故障"},
	{Name: "DiagnosisFinished", Weight: Normal, Title: "diagnosis finished", Chinese: "诊断已完成"},
	{Name: "RepairPlanCreated", Weight: Normal, Title: "plan started", Chinese: "修复计划已创建"},
	{Name: "RepairPlanUpdated", Weight: Normal, Title: "plan moved on", Chinese: "修复计划有进展"},
	{Name: "ApprovalLabelSet", Weight: Normal, Title: "approval label set", Chinese: "审批标签已设置"},
	{Name: "LingjunOperationApproved", Weight: Normal, Title: "Lingjun's operation approved", Chinese: "已授权灵骏运维操作"},
	{Name: "PoolBlocked", Weight: Urgent, Title: "every slot of its pool waits on a person", Chinese: "节点池的修复名额全部在等待人工处理"},
	{Name: "NodeRecovered", Weight: Normal, Title: "recovered", Chinese: "节点已恢复"},
	{Name: "NodeNotRecovery", Weight: Warning, Title: "not recovered yet", Chinese: "节点尚未恢复"},
	{Name: "RepairEscalated", Weight: Warning, Title: "trying the next action", Chinese: "升级为下一种修复方式"},
	{Name: "DeadlineAtRisk", Weight: Urgent, Title: "may miss the cloud's date", Chinese: "可能赶不上云平台的计划执行时间"},
	{Name: "NodeFenced", Weight: Normal, Title: "node fenced", Chinese: "节点已隔离"},
	{Name: "PowerUnconfirmed", Weight: Urgent, Title: "the machine's power needs a person", Chinese: "机器电源状态需要人工确认"},
	{Name: "FenceIncomplete", Weight: Urgent, Title: "pods or volumes outlast the fence", Chinese: "隔离后仍有 Pod 或存储卷未释放"},
	{Name: "WaitOverdue", Weight: Urgent, Title: "waiting for too long", Chinese: "等待时间过长"},
	{Name: "RequestAnswered", Weight: Normal, Title: "request answered", Chinese: "请求已处理"},
}
