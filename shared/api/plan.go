package api

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Plan is one attempt to repair one fault on one machine.
type Plan struct {
	ID      string `json:"id"`
	Fault   string `json:"fault"`
	EventID string `json:"eventID,omitempty"`
	// Device is the fault's, if it names one.
	Device *Device `json:"device,omitempty"`
	// Stage is where the plan stands, or stood when it ended.
	Stage  Stage  `json:"stage,omitempty"`
	Policy string `json:"policy,omitempty"`
	// Pool is the value of the policy's pool label.
	Pool    string  `json:"pool,omitempty"`
	Machine Machine `json:"machine"`
	// BootID is the boot that the plan is to end.
	BootID string `json:"bootID,omitempty"`
	// FaultSince tells this occurrence of the fault from others.
	FaultSince *metav1.MicroTime `json:"faultSince,omitempty"`
	// GPUs is how many the machine has, by the node's word or the cloud's.
	GPUs int64 `json:"gpus,omitempty"`
	// +optional
	Expect Expectation `json:"expect,omitzero"`
	// Procedure is the rule as it stood, with its defaults. Where the rule has changed since, the plan follows whichever is stricter.
	Procedure Procedure  `json:"procedure"`
	HyperNode *HyperNode `json:"hyperNode,omitempty"`
	// RuledOut is the fault's, kept for its next occurrence under this plan.
	RuledOut []Action `json:"ruledOut,omitempty"`
	// Route is set if another than the machine's cloud makes the repair. It stays as it is from the first call on.
	Route *Route `json:"route,omitempty"`
	// Recurrence says how the fault came back. Such a plan cordons the node, drains it if it is broken now, and fails.
	Recurrence string `json:"recurrence,omitempty"`
	// Repeat is set with it if the machine has had too many incidents.
	Repeat *Repeat `json:"repeat,omitempty"`

	CreatedAt metav1.MicroTime `json:"createdAt"`
	// +optional
	Milestones Milestones `json:"milestones,omitzero"`
	// Waits are the longest times in which the plan stood still, oldest first.
	Waits []Wait `json:"waits,omitempty"`
	// LocalDisks is true if the machine may have local disks.
	LocalDisks bool `json:"localDisks,omitempty"`
	// RequeueAt is when a plan that released its slot queues again.
	RequeueAt *metav1.MicroTime `json:"requeueAt,omitempty"`
	// PutOff is true while a plan for a hypernode must not queue, for its pods' sake or its machine's.
	PutOff bool `json:"putOff,omitempty"`
	// UnfitSince is set while the drained machine's state allows no call.
	UnfitSince *metav1.MicroTime `json:"unfitSince,omitempty"`
	// BlockedTold is true once this plan has said that every slot waits on a person.
	BlockedTold bool `json:"blockedTold,omitempty"`
	// Date is the cloud's date that the plan goes by. Hurried is true once it is too near to
	// wait for a better moment, and LateTold once people know that it may be missed.
	Date     *metav1.Time `json:"date,omitempty"`
	Hurried  bool         `json:"hurried,omitempty"`
	LateTold bool         `json:"lateTold,omitempty"`
	// WorkedOn is true if the plan has taken over a machine that was worked on and not verified.
	WorkedOn bool `json:"workedOn,omitempty"`
	// TakenOut is true once this plan, or one that it has taken over, has begun to drain the node.
	TakenOut bool `json:"takenOut,omitempty"`
	// Withdrawn says why no policy stands behind the plan, while a fault keeps its node cordoned.
	Withdrawn string `json:"withdrawn,omitempty"`
	// MetUpgrade is true from the start of a driver upgrade until nodemend's cordon has outlived it.
	MetUpgrade bool `json:"metUpgrade,omitempty"`
	// Work is nil until the plan has looked at the node's pods.
	Work      *Work      `json:"work,omitempty"`
	Slot      *Slot      `json:"slot,omitempty"`
	Cordon    Cordoner   `json:"cordon,omitempty"`
	Approvals []Approval `json:"approvals,omitempty"`
	// +optional
	Drain DrainProgress `json:"drain,omitzero"`
	// CommittedTo is the id of the plan that approves for the hypernode. Once set, only that plan's decision frees this one.
	CommittedTo string `json:"committedTo,omitempty"`
	// Calls are the calls to the cloud, each written before it is made.
	Calls []Call `json:"calls,omitempty"`
	// Escalated is true once a command has given way to a reboot.
	Escalated bool `json:"escalated,omitempty"`
	// PersonAsked is true once a manual repair has been asked for.
	PersonAsked bool `json:"personAsked,omitempty"`
	// +optional
	Verify VerifyProgress `json:"verify,omitzero"`
	// Hold is set while a person has the node.
	Hold *Holder `json:"hold,omitempty"`
	// Ticket is where the repair is tracked, by the word of a person or of the repair service.
	Ticket string `json:"ticket,omitempty"`
	// Assignee is who has that ticket, by the repair service's word.
	Assignee string `json:"assignee,omitempty"`
	// HandedBack is true once a person has released the node, so that it owes its health check.
	HandedBack bool `json:"handedBack,omitempty"`
	// Failure says why the plan failed.
	Failure string            `json:"failure,omitempty"`
	Ending  *Ending           `json:"ending,omitempty"`
	EndedAt *metav1.MicroTime `json:"endedAt,omitempty"`
}

// PoolKey names a pool across policies.
func PoolKey(policy, pool string) string { return policy + "/" + pool }

// PoolKey names the plan's pool.
func (p *Plan) PoolKey() string { return PoolKey(p.Policy, p.Pool) }

// PoolName is PoolKey for people: only the policy, for its nodes without the pool label.
func (p *Plan) PoolName() string { return strings.TrimSuffix(p.PoolKey(), "/") }

// Action is the repair that the plan makes now.
func (p *Plan) Action() Action {
	if p.Escalated {
		return ActionReboot
	}
	return p.Procedure.Action
}

// Reboots reports whether that repair restarts the machine.
func (p *Plan) Reboots() bool {
	switch p.Action() {
	case ActionCommand, ActionReset, ActionManual, ActionAlert, "":
		return false
	default:
		return !p.Procedure.KeepsBoot
	}
}

// Confirmed reports whether the plan may drain and repair.
func (p *Plan) Confirmed() bool { return p.Slot != nil && p.Slot.Confirmed }

// LastCall returns the newest call, or nil.
func (p *Plan) LastCall() *Call {
	if len(p.Calls) == 0 {
		return nil
	}
	return &p.Calls[len(p.Calls)-1]
}

// Unsettled reports whether a call may be on its way to the cloud.
func (p *Plan) Unsettled() bool { return p.LastCall() != nil && p.LastCall().Outcome == CallIntended }

// Sent reports whether the cloud has taken a call of this plan.
func (p *Plan) Sent() bool {
	return slices.ContainsFunc(p.Calls, func(c Call) bool { return c.Outcome == CallAccepted })
}

// Approved reports whether a person has approved the step for this plan.
func (p *Plan) Approved(step Step) bool {
	return slices.ContainsFunc(p.Approvals, func(a Approval) bool { return a.Step == step })
}

// Summary is what would be kept of the plan if it ended so.
func (p *Plan) Summary(outcome Phase, at metav1.MicroTime) Summary {
	return Summary{
		ID: p.ID, Fault: p.Fault, FaultSince: p.FaultSince, EventID: p.EventID, Device: p.Device, Action: p.Action(), Pool: p.PoolKey(), Outcome: outcome, RepairSent: p.Sent(),
		Rung: p.Procedure.Rung, Machine: p.Machine, GPUs: p.GPUs, CreatedAt: p.CreatedAt, Milestones: p.Milestones, Waits: p.Waits,
		HealthySince: p.Verify.HealthySince, Ticket: p.Ticket, EndedAt: at,
	}
}

// Procedure is a rule applied to one fault, with every default filled in.
type Procedure struct {
	// Rule is the rule's position in the policy, from 1; 0 for the defaults.
	Rule   int    `json:"rule,omitempty"`
	Action Action `json:"action"`
	// Rank orders plans: the higher goes first, and takes over a lower one.
	Rank    int    `json:"rank"`
	Command string `json:"command,omitempty"`
	// ErasesDisks is true if the repair can erase local disks.
	ErasesDisks bool `json:"erasesDisks,omitempty"`
	// Rung is the action's place among the rule's actions, from 0, and Next is the one after it.
	Rung int    `json:"rung,omitempty"`
	Next Action `json:"next,omitempty"`
	// Otherwise is set if only the preflight can tell whether the action is possible, and is what is done if it isn't.
	Otherwise Action `json:"otherwise,omitempty"`
	// StopsNoPod is true for a command that comes before any drain.
	StopsNoPod bool `json:"stopsNoPod,omitempty"`
	// Job, Service and KeepsBoot are set for the actions job and external, and RepairTimeout for command too.
	Job       JobTemplate `json:"job,omitempty"`
	Service   string      `json:"service,omitempty"`
	KeepsBoot bool        `json:"keepsBoot,omitempty"`
	// +optional
	RepairTimeout metav1.Duration `json:"repairTimeout,omitzero"`
	// ProofJob must pass before the node is returned.
	ProofJob JobTemplate `json:"proofJob,omitempty"`

	Urgent bool `json:"urgent,omitempty"`
	// +optional
	Scheduled          ScheduledRule `json:"scheduled,omitzero"`
	WaitFor            *WaitFor      `json:"waitFor,omitempty"`
	IgnoreDoNotDisrupt bool          `json:"ignoreDoNotDisrupt,omitempty"`
	EvictFragile       bool          `json:"evictFragile,omitempty"`

	Cordon   StepRule `json:"cordon"`
	Drain    StepRule `json:"drain"`
	Repair   StepRule `json:"repair"`
	Uncordon StepRule `json:"uncordon"`

	EarlyCordon    bool            `json:"earlyCordon,omitempty"`
	DrainTimeout   metav1.Duration `json:"drainTimeout"`
	OnDrainTimeout TimeoutChoice   `json:"onDrainTimeout"`
	AllowReboot    bool            `json:"allowReboot,omitempty"`
	RebootAfter    metav1.Duration `json:"rebootAfter"`
	AllowDataLoss  bool            `json:"allowDataLoss,omitempty"`
	Settle         metav1.Duration `json:"settle"`
	StableFor      metav1.Duration `json:"stableFor"`
	VerifyTimeout  metav1.Duration `json:"verifyTimeout"`
	WarnEvery      metav1.Duration `json:"warnEvery"`
}

// Milestones are the times at which steps finished.
type Milestones struct {
	Checked  *metav1.MicroTime `json:"checked,omitempty"`
	Admitted *metav1.MicroTime `json:"admitted,omitempty"`
	Cordoned *metav1.MicroTime `json:"cordoned,omitempty"`
	Drained  *metav1.MicroTime `json:"drained,omitempty"`
	// Repaired is when nothing was left but to verify.
	Repaired *metav1.MicroTime `json:"repaired,omitempty"`
	Verified *metav1.MicroTime `json:"verified,omitempty"`
}

// Wait is a time in which a plan stood still.
type Wait struct {
	Step   Step             `json:"step,omitempty"`
	Reason Reason           `json:"reason"`
	From   metav1.MicroTime `json:"from"`
	// To is empty while it lasts.
	To *metav1.MicroTime `json:"to,omitempty"`
}

// Slot is a place among a pool's parallel repairs.
type Slot struct {
	// Confirmed is true once the API server's own count has agreed with Redis.
	Confirmed bool `json:"confirmed,omitempty"`
	// ForDrain is true if the slot comes with a place among the nodes that may be out of service.
	ForDrain bool `json:"forDrain,omitempty"`
}

// Cordoner says whose cordon is on the node.
type Cordoner string

// The owners of a cordon.
const (
	CordonOurs   Cordoner = "Nodemend"
	CordonTheirs Cordoner = "Other"
)

// Approval is a person's yes to one step of one plan.
type Approval struct {
	Step Step             `json:"step"`
	At   metav1.MicroTime `json:"at"`
	// By is empty if the label was set by hand; the API server's audit log then has the name.
	By string `json:"by,omitempty"`
}

// DrainProgress is the state of a drain.
type DrainProgress struct {
	// Scope, if set, narrows the drain from the whole node.
	Scope *Scope `json:"scope,omitempty"`
	// WaitingSince is when pods were first let finish, and AskedAt when they were asked to save their work.
	WaitingSince *metav1.MicroTime `json:"waitingSince,omitempty"`
	AskedAt      *metav1.MicroTime `json:"askedAt,omitempty"`
	// MaxCheckpoint is the policy's cap as it stood then. An edit doesn't take back the time that pods were promised.
	MaxCheckpoint *metav1.Duration `json:"maxCheckpoint,omitempty"`
	// Unasked says why a pod could not be asked.
	Unasked string `json:"unasked,omitempty"`
	// Until is the end of the wait for either, and Prepared is true once both are over.
	Until    *metav1.Time `json:"until,omitempty"`
	Prepared bool         `json:"prepared,omitempty"`
	// StartedAt is the first attempt to evict.
	StartedAt *metav1.MicroTime `json:"startedAt,omitempty"`
	// Spent is the time counted toward the timeout, up to CountedAt.
	Spent *metav1.Duration `json:"spent,omitempty"`
	// CountedAt is empty while the drain stands still.
	CountedAt *metav1.MicroTime `json:"countedAt,omitempty"`
	TimedOut  bool              `json:"timedOut,omitempty"`
	// Remaining counts the pods that have yet to leave, and Blockers names the first few.
	Remaining int       `json:"remaining,omitempty"`
	Blockers  []Blocker `json:"blockers,omitempty"`
	// PowerOff is true while the provider that is to fence the machine says that it is off, so that no pod runs there.
	PowerOff bool `json:"powerOff,omitempty"`
	// Stuck names the first few pods that the drain couldn't remove, and that only a boot or a fence will.
	Stuck []string `json:"stuck,omitempty"`
	// LateOwners have had a pod evicted that landed after the drain began.
	LateOwners []LateOwner `json:"lateOwners,omitempty"`
}

// Scope is the part of a node that a repair stops.
type Scope struct {
	Device Device `json:"device"`
	// Pods are the namespace/name of those that use it.
	// +listType=atomic
	Pods []string `json:"pods,omitempty"`
}

// Blocker is a pod that holds up a drain.
type Blocker struct {
	// Pod is namespace/name.
	Pod string `json:"pod"`
	Why string `json:"why"`
}

// LateOwner is a controller whose pods land on a cordoned node.
type LateOwner struct {
	Owner string `json:"owner"`
	// Through is the creation time of its newest pod that was evicted. Later ones stay.
	Through metav1.Time `json:"through"`
}

// CallOutcome is what became of a call.
type CallOutcome string

// The outcomes of a call.
const (
	// CallIntended has no answer yet, and may or may not have been made.
	CallIntended CallOutcome = "Intended"
	CallAccepted CallOutcome = "Accepted"
	// CallRefused was certainly not performed.
	CallRefused CallOutcome = "Refused"
	// CallLost never arrived, by positive evidence.
	CallLost CallOutcome = "Lost"
	// CallAbandoned is one of unknown effect that a person gave up on.
	CallAbandoned CallOutcome = "Abandoned"
)

// Call is one attempt to have the cloud act.
type Call struct {
	Action  Action           `json:"action"`
	At      metav1.MicroTime `json:"at"`
	Outcome CallOutcome      `json:"outcome"`
	// Ref is the id of the task, the command, the Job or the request.
	Ref   string `json:"ref,omitempty"`
	Error string `json:"error,omitempty"`
	// Doubt is set for a call with no answer once nothing has shown whether it arrived, and says where to look.
	Doubt string `json:"doubt,omitempty"`
	// Output is the end of what a command printed.
	Output   string `json:"output,omitempty"`
	ExitCode *int   `json:"exitCode,omitempty"`
}

// VerifyProgress is the state of a verification.
type VerifyProgress struct {
	// Since starts the timeout.
	Since        *metav1.MicroTime `json:"since,omitempty"`
	HealthySince *metav1.MicroTime `json:"healthySince,omitempty"`
	// Probes counts healthy readings in a row, the last at ProbedAt.
	Probes   int               `json:"probes,omitempty"`
	ProbedAt *metav1.MicroTime `json:"probedAt,omitempty"`
	WarnedAt *metav1.MicroTime `json:"warnedAt,omitempty"`
	// LacksDevices is true while only missing devices keep the node out, and nodemend rebaseline could accept that.
	LacksDevices bool   `json:"lacksDevices,omitempty"`
	Proof        *Proof `json:"proof,omitempty"`
	// Empties is true while the node is drained to free its GPUs for the health check.
	Empties bool `json:"empties,omitempty"`
}

// Holder is the person who has taken a node.
type Holder struct {
	By     string `json:"by,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// Check is how much a node must show before it is returned.
type Check string

// The checks.
const (
	// CheckFull wants the node Ready and the fault gone.
	CheckFull Check = "Full"
	// CheckReady lets the fault stand: it is a proposal that will not be taken up.
	CheckReady Check = "Ready"
	// CheckNone is a return at a person's request.
	CheckNone Check = "None"
)

// Ending is set when a plan will make no further repair and only returns the node.
type Ending struct {
	Outcome Phase  `json:"outcome"`
	Why     string `json:"why"`
	Check   Check  `json:"check"`
}
