package api

// Rule says how some faults are repaired. A step that is left out runs with its defaults.
// +kubebuilder:validation:XValidation:rule=`!(has(self.cordon) && has(self.cordon.skip) && self.cordon.skip) || (has(self.drain) && has(self.drain.skip) && self.drain.skip)`,message="a drain needs a cordon, or evicted pods would come back: also set drain.skip, or remove cordon.skip"
// +kubebuilder:validation:XValidation:rule=`has(self.count) == has(self.within)`,message="set count and within together, such as count: 3 and within: 1h"
type Rule struct {
	// Faults holds families (node, gpu, system), fault names, or names with a phase (SystemMaintenance.Reboot:Scheduled).
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=128
	Faults []string `json:"faults"`
	// For is how long the fault must last. Default: the catalogue's.
	For Duration `json:"for,omitempty"`
	// Count occurrences within the time Within count too, though each is shorter than For.
	// +kubebuilder:validation:Minimum=2
	// +kubebuilder:validation:Maximum=32
	Count  int      `json:"count,omitempty"`
	Within Duration `json:"within,omitempty"`
	// Urgent lets the repair start outside the policy's windows.
	Urgent bool `json:"urgent,omitempty"`
	// +optional
	Scheduled ScheduledRule `json:"scheduled,omitzero"`
	// +optional
	Cordon CordonRule `json:"cordon,omitzero"`
	// +optional
	Drain DrainRule `json:"drain,omitzero"`
	// +optional
	Repair RepairRule `json:"repair,omitzero"`
	// +optional
	Verify VerifyRule `json:"verify,omitzero"`
	// +optional
	Uncordon StepRule `json:"uncordon,omitzero"`
}

// StepRule holds what cordon, drain, repair and uncordon have in common.
// +kubebuilder:validation:XValidation:rule=`!(has(self.skip) && self.skip && has(self.approval) && self.approval)`,message="a skipped step can't wait for approval: remove skip or approval"
type StepRule struct {
	// Skip turns the step off.
	Skip bool `json:"skip,omitempty"`
	// Approval makes the step wait until a person sets a label on the node. Left blank, it is refused, not dropped.
	// +nullable
	// +kubebuilder:validation:Enum=true;false
	Approval bool `json:"approval,omitempty"`
	// ApprovalLabel changes that label.
	// +optional
	ApprovalLabel ApprovalLabel `json:"approvalLabel,omitzero"`
}

// ApprovalLabel is the node label by which nodemend asks and a person answers.
// +kubebuilder:validation:XValidation:rule=`(has(self.inquiring) ? self.inquiring : 'inquiring') != (has(self.approved) ? self.approved : 'approved')`,message="inquiring and approved must differ, or the question would be its own answer"
type ApprovalLabel struct {
	// Key defaults to approval.nodemend.io/<step>.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$`
	Key string `json:"key,omitempty"`
	// Inquiring is the value that asks. Default: inquiring.
	Inquiring LabelValue `json:"inquiring,omitempty"`
	// Approved is the value that answers. Default: approved.
	Approved LabelValue `json:"approved,omitempty"`
}

// LabelValue is a non-empty value of a Kubernetes label.
// +kubebuilder:validation:MaxLength=63
// +kubebuilder:validation:Pattern=`^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$`
type LabelValue string

// CordonRule sets how a node is taken out of scheduling.
// +kubebuilder:validation:XValidation:rule=`!(has(self.skip) && self.skip && has(self.early) && self.early)`,message="a skipped cordon can't be early: remove skip or early"
type CordonRule struct {
	StepRule `json:",inline"`
	// Early cordons the node while it waits for a slot.
	Early bool `json:"early,omitempty"`
}

// TimeoutChoice says what follows a drain that takes too long.
// +kubebuilder:validation:Enum=Continue;Hold;Release
type TimeoutChoice string

// The choices.
const (
	// Continue repairs the node under the pods that are left.
	Continue TimeoutChoice = "Continue"
	// Hold keeps trying and alerts, while a pod's eviction is refused or its grace period runs.
	Hold TimeoutChoice = "Hold"
	// Release gives up the slot, stays cordoned and queues again.
	Release TimeoutChoice = "Release"
)

// DrainRule sets how pods are evicted.
type DrainRule struct {
	StepRule `json:",inline"`
	// Timeout runs from the first attempt to evict. Default: 300s.
	Timeout Duration `json:"timeout,omitempty"`
	// OnTimeout is Continue, Hold or Release. Default: Hold.
	OnTimeout TimeoutChoice `json:"onTimeout,omitempty"`
	// Always drains the node even before a command that stops no pod.
	Always bool `json:"always,omitempty"`
	// WaitFor lets some pods finish before any is evicted.
	WaitFor *WaitFor `json:"waitFor,omitempty"`
	// IgnoreDoNotDisrupt evicts pods that have the annotation nodemend.io/do-not-disrupt, and fragile pods.
	IgnoreDoNotDisrupt bool `json:"ignoreDoNotDisrupt,omitempty"`
	// EvictFragile keeps fragile pods from putting off work that can wait. They are those with no controller,
	// and those that ask Karpenter or the cluster autoscaler to spare them.
	EvictFragile bool `json:"evictFragile,omitempty"`
}

// RepairRule sets how the machine is repaired.
// +kubebuilder:validation:XValidation:rule=`!has(self.settle) || !self.settle.matches('^[0.mshd]*$')`,message="settle must be longer than zero, or a call could be sent twice"
// +kubebuilder:validation:XValidation:rule=`!(has(self.action) && has(self.actions))`,message="set action or actions, not both"
// +kubebuilder:validation:XValidation:rule=`has(self.job) == (has(self.action) && self.action == 'job' || has(self.actions) && 'job' in self.actions)`,message="set job when an action is job, and only then"
// +kubebuilder:validation:XValidation:rule=`has(self.service) == (has(self.action) && self.action == 'external' || has(self.actions) && 'external' in self.actions)`,message="set service when an action is external, and only then"
type RepairRule struct {
	StepRule `json:",inline"`
	// Action replaces the catalogue's.
	Action Action `json:"action,omitempty"`
	// Actions are tried in order: a fault that survives one, or returns after it, gets the next.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=8
	Actions []Action `json:"actions,omitempty"`
	// Job is what the action job runs.
	Job JobTemplate `json:"job,omitempty"`
	// Service is the name, as given to --repair-service, that the action external asks.
	// +kubebuilder:validation:Pattern=`^[a-z0-9][-a-z0-9]{0,62}$`
	Service string `json:"service,omitempty"`
	// KeepsBoot says that the Job or the service repairs without a reboot.
	KeepsBoot bool `json:"keepsBoot,omitempty"`
	// Timeout is how long the Job or the service may take or, in a rule with neither, the command.
	// Default: 1h for a Job, 24h for a service, 5m for a command.
	Timeout Duration `json:"timeout,omitempty"`
	// Command replaces the catalogue's shell script for the action command.
	// +kubebuilder:validation:MaxLength=4096
	Command string `json:"command,omitempty"`
	// AllowReboot reboots the node if a command doesn't heal it, or can't be run there.
	AllowReboot bool `json:"allowReboot,omitempty"`
	// RebootAfter is how long a repair that has ended gets to heal the node before that reboot, or the next of the actions. Default: 2m.
	RebootAfter Duration `json:"rebootAfter,omitempty"`
	// AllowDataLoss lets a repair erase local disks without approval.
	AllowDataLoss bool `json:"allowDataLoss,omitempty"`
	// Settle is how long a call with no answer gets to show its effect. Default: 10m.
	Settle Duration `json:"settle,omitempty"`
}

// VerifyRule sets when a node counts as recovered.
type VerifyRule struct {
	// StableFor is how long the node must stay healthy. Default: 1m.
	StableFor Duration `json:"stableFor,omitempty"`
	// Timeout fails the plan. It doesn't run while the cloud or a person is at work. Default: 2h.
	Timeout Duration `json:"timeout,omitempty"`
	// WarnEvery is the time between NodeNotRecovery Events. Default: 30m.
	WarnEvery Duration `json:"warnEvery,omitempty"`
	// Job must pass on the cordoned node before it is returned.
	Job JobTemplate `json:"job,omitempty"`
}
