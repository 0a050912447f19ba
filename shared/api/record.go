package api

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// RepairPlan is the record of one node, named after it: its faults, its current plan and its past.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=nodemend
// +kubebuilder:subresource:status
// +kubebuilder:selectablefield:JSONPath=`.status.slotPool`
// +kubebuilder:selectablefield:JSONPath=`.status.outOfServicePool`
// +kubebuilder:printcolumn:name=Fault,type=string,JSONPath=`.status.fault`
// +kubebuilder:printcolumn:name=Phase,type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name=Step,type=string,JSONPath=`.status.step`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Stage,type=string,JSONPath=`.status.plan.stage`,priority=1
// +kubebuilder:printcolumn:name=Message,type=string,JSONPath=`.status.message`,priority=1
type RepairPlan struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// +optional
	Spec RepairPlanSpec `json:"spec,omitzero"`
	// +optional
	Status RepairPlanStatus `json:"status,omitzero"`
}

// RepairPlanList is a list of records.
//
// +kubebuilder:object:root=true
type RepairPlanList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []RepairPlan `json:"items"`
}

// Phase is how far a plan has come.
type Phase string

// The phases.
const (
	// Pending is a fault that waits for its threshold, or a plan that has no slot.
	Pending   Phase = "Pending"
	Running   Phase = "Running"
	Succeeded Phase = "Succeeded"
	Failed    Phase = "Failed"
	Canceled  Phase = "Canceled"
	// Observed is a fault that is recorded and not acted on.
	Observed Phase = "Observed"
)

// Step is what an open plan does next.
type Step string

// The steps.
const (
	StepPreflight Step = "Preflight"
	// StepQueue is the wait for a slot.
	StepQueue    Step = "Queue"
	StepCordon   Step = "Cordon"
	StepDrain    Step = "Drain"
	StepRepair   Step = "Repair"
	StepVerify   Step = "Verify"
	StepUncordon Step = "Uncordon"
	// StepHold is a node that a person has taken.
	StepHold Step = "Hold"
)

// RepairPlanStatus is what nodemend knows of the node.
type RepairPlanStatus struct {
	// Fault is the fault that phase, step and reason are about.
	Fault   string `json:"fault,omitempty"`
	Phase   Phase  `json:"phase,omitempty"`
	Step    Step   `json:"step,omitempty"`
	Reason  Reason `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
	// Since is when the reason last changed.
	Since *metav1.MicroTime `json:"since,omitempty"`
	// OverdueSince is set while the plan has waited on something for too long, so that a person is asked.
	OverdueSince *metav1.MicroTime `json:"overdueSince,omitempty"`
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// SlotPool is policy/pool while the plan has been admitted to a slot there.
	SlotPool string `json:"slotPool,omitempty"`
	// OutOfServicePool is policy/pool while the node counts toward that pool's maxOutOfService.
	OutOfServicePool string `json:"outOfServicePool,omitempty"`
	// Baseline is the last word of a person on this Node's devices.
	Baseline *Baseline `json:"baseline,omitempty"`
	// +optional
	Machine Machine `json:"machine,omitzero"`
	// Faults holds the latest occurrence of each fault seen on this machine.
	Faults []Fault `json:"faults,omitempty"`
	// Plan is the open plan, or else the last one.
	Plan *Plan `json:"plan,omitempty"`
	// Power is set while the machine is off by nodemend's doing or a person's word, whatever becomes of the plan.
	Power *Power `json:"power,omitempty"`
	// PowerRecalled is the id of the last such time that only the Node remembered.
	PowerRecalled string `json:"powerRecalled,omitempty"`
	// Reboots and Admissions are what the budgets count: this machine's of the last day, and of the last hour.
	Reboots    []metav1.MicroTime `json:"reboots,omitempty"`
	Admissions []Admission        `json:"admissions,omitempty"`
	// Answers acknowledge the requests in the spec.
	Answers []Answer `json:"answers,omitempty"`
	// Refuses are the requests about the plan that would be refused now, while it waits.
	Refuses []Verb `json:"refuses,omitempty"`
	// Timeline holds the latest entries, numbered across plans.
	Timeline []Entry `json:"timeline,omitempty"`
	// CheckJobs are the namespace/name of the health checks that are yet to be deleted.
	CheckJobs []string `json:"checkJobs,omitempty"`
	// ProbationUntil is set while the node carries the marks of probation.
	ProbationUntil *metav1.MicroTime `json:"probationUntil,omitempty"`
	// Incidents are those under this name, and those that its machine or GPUs had under another, oldest first.
	Incidents []Incident `json:"incidents,omitempty"`
	// History sums up past plans, oldest first.
	History []Summary `json:"history,omitempty"`
}

// OpenPlan returns the plan that hasn't ended, or nil. A failed plan is open until the node recovers or a person acts.
func (s *RepairPlanStatus) OpenPlan() *Plan {
	if s.Plan == nil || s.Plan.EndedAt != nil {
		return nil
	}
	return s.Plan
}

// NeedsPerson reports whether nothing is likely to move until a person acts.
func (s *RepairPlanStatus) NeedsPerson() bool { return s.Reason.NeedsPerson() || s.OverdueSince != nil }

// LastSeq is the number of the newest timeline entry, or 0.
func (s *RepairPlanStatus) LastSeq() int64 {
	if len(s.Timeline) == 0 {
		return 0
	}
	return s.Timeline[len(s.Timeline)-1].Seq
}

// Machine identifies the hardware behind a node's name.
type Machine struct {
	NodeUID    types.UID `json:"nodeUID,omitempty"`
	ProviderID string    `json:"providerID,omitempty"`
	// NeverReady is true until the node is first seen Ready.
	NeverReady bool `json:"neverReady,omitempty"`
}

// Topic is a kind of alert that a receiver can choose.
type Topic string

// The topics.
const (
	TopicCloud   Topic = "cloud"
	TopicGPU     Topic = "gpu"
	TopicPlan    Topic = "plan"
	TopicSummary Topic = "summary"
)

// Entry is one line of a node's story. It is also raised as an Event, and told to receivers.
type Entry struct {
	Seq     int64            `json:"seq"`
	At      metav1.MicroTime `json:"at"`
	Topic   Topic            `json:"topic"`
	Reason  Reason           `json:"reason"`
	Message string           `json:"message"`
	Fault   string           `json:"fault,omitempty"`
	Plan    string           `json:"plan,omitempty"`
	Step    Step             `json:"step,omitempty"`
	// Pool is policy/pool.
	Pool string `json:"pool,omitempty"`
}

// Summary is what is kept of a past plan.
type Summary struct {
	ID    string `json:"id"`
	Fault string `json:"fault"`
	// FaultSince is the same in all plans for one occurrence of the fault.
	FaultSince *metav1.MicroTime `json:"faultSince,omitempty"`
	EventID    string            `json:"eventID,omitempty"`
	Device     *Device           `json:"device,omitempty"`
	Action     Action            `json:"action"`
	Pool       string            `json:"pool,omitempty"`
	Outcome    Phase             `json:"outcome"`
	// Rung is the action's place among the rule's actions, from 0.
	Rung int `json:"rung,omitempty"`
	// RepairSent is true if the cloud took a call for this plan.
	RepairSent bool             `json:"repairSent,omitempty"`
	Machine    Machine          `json:"machine"`
	GPUs       int64            `json:"gpus,omitempty"`
	CreatedAt  metav1.MicroTime `json:"createdAt"`
	// +optional
	Milestones Milestones `json:"milestones,omitzero"`
	Waits      []Wait     `json:"waits,omitempty"`
	// HealthySince is when the node came back well. Until then its repair was still taking effect.
	HealthySince *metav1.MicroTime `json:"healthySince,omitempty"`
	Ticket       string            `json:"ticket,omitempty"`
	EndedAt      metav1.MicroTime  `json:"endedAt"`
}

// StepEnd is when a step finished, or nil if it never did.
//
// +kubebuilder:object:generate=false
type StepEnd struct {
	Step Step
	At   *metav1.MicroTime
}

// StepEnds lists the steps in order. An early cordon ends before the queue does.
func (s *Summary) StepEnds() []StepEnd {
	m := s.Milestones
	return []StepEnd{
		{StepPreflight, m.Checked}, {StepQueue, m.Admitted}, {StepCordon, m.Cordoned}, {StepDrain, m.Drained},
		{StepRepair, m.Repaired}, {StepVerify, m.Verified}, {StepUncordon, &s.EndedAt},
	}
}
