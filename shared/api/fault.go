package api

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Source says who raised a fault.
type Source string

// The sources.
const (
	// FromCondition is a Node Condition written by a detector or the kubelet.
	FromCondition Source = "Condition"
	FromReport    Source = "Report"
	FromCloud     Source = "Cloud"
	FromDiagnosis Source = "Diagnosis"
	FromAgent     Source = "Agent"
	FromBMC       Source = "BMC"
	// FromResources is a Node's own count of its GPUs.
	FromResources Source = "Resources"
	// FromRequest is a repair that a person asked for.
	FromRequest Source = "Request"
)

// FaultState says whether a fault is true now.
type FaultState string

// The states of a fault.
const (
	Active FaultState = "Active"
	// Stale is a reading from before the current boot. It neither starts nor passes a plan.
	Stale FaultState = "Stale"
	// Unclear is a reading that means neither faulty nor healthy.
	Unclear FaultState = "Unclear"
	Ended   FaultState = "Ended"
)

// Fault is one occurrence of a fault on one machine.
type Fault struct {
	Name   string     `json:"name"`
	Source Source     `json:"source"`
	State  FaultState `json:"state"`
	// Device is the part of the machine that has the fault, if its source says. Each device's fault is one of its own.
	Device *Device `json:"device,omitempty"`
	// Since is the time of the first bad reading.
	Since metav1.MicroTime `json:"since"`
	// BootID is the boot in which the fault was last known.
	BootID string `json:"bootID,omitempty"`
	// Reason and Message are the source's own words.
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
	// Latched is true for a fault that only a new boot or a person's word ends.
	Latched bool `json:"latched,omitempty"`
	// Test is true for a report that is handled as in Observe.
	Test bool `json:"test,omitempty"`
	// Due is true once the fault has lasted its threshold.
	Due bool `json:"due,omitempty"`
	// Crossings are the last times that occurrences of this fault became due.
	Crossings []metav1.MicroTime `json:"crossings,omitempty"`
	// Onsets are the last times at which it began, kept while its rule has a count.
	Onsets []metav1.MicroTime `json:"onsets,omitempty"`
	// Counted is true once this occurrence has been considered for those.
	Counted bool `json:"counted,omitempty"`
	// Upheld is set while the fault stands whatever its source says.
	Upheld *Upheld `json:"upheld,omitempty"`
	// LeftToPerson keeps this occurrence from starting another plan.
	LeftToPerson bool `json:"leftToPerson,omitempty"`
	// Rung is the place of the action that this occurrence gets among its rule's actions, from 0.
	Rung int `json:"rung,omitempty"`
	// RuledOut are the actions that this occurrence doesn't get: they can't be made here, or a lighter one has been tried.
	RuledOut []Action `json:"ruledOut,omitempty"`
	// Retried is true if a person or an escalation asked for another attempt.
	Retried bool `json:"retried,omitempty"`
	// Dismissed is true if a person's word ended the fault.
	Dismissed bool `json:"dismissed,omitempty"`
	// NodeGone is true for a latched fault that ended only with its Node. It stands again if the machine joins in the same boot.
	NodeGone bool `json:"nodeGone,omitempty"`
	// LookedAt is the last look at a Condition whose transition time has moved while it stayed bad.
	LookedAt *metav1.MicroTime `json:"lookedAt,omitempty"`
	// FoundAt is the agent's time for the occurrence that was dismissed or mended. A later one is a new fault.
	FoundAt *metav1.MicroTime `json:"foundAt,omitempty"`
	// Signal is set for a policy's own fault, so that it can be followed when that policy is gone.
	Signal *Signal `json:"signal,omitempty"`
	// Action is what a person asked for, and Through the Job or the service that they named.
	Action Action `json:"action,omitempty"`
	// +optional
	Through   Delegate    `json:"through,omitzero"`
	Reading   *Reading    `json:"reading,omitempty"`
	Event     *CloudEvent `json:"event,omitempty"`
	Diagnosis *Diagnosis  `json:"diagnosis,omitempty"`
}

// Upheld is nodemend's own finding that a fault isn't over. A repair, a new boot or a person's word ends it.
type Upheld struct {
	// Because is the evidence: the fault comes and goes, or a health check has failed.
	Because string `json:"because"`
	BootID  string `json:"bootID,omitempty"`
	// After is the plan whose repair didn't help, if there is one.
	After string `json:"after,omitempty"`
	// Lull is true while the source says that the fault is over.
	Lull bool `json:"lull,omitempty"`
}

// InLull reports whether the fault stands only because it is upheld.
func (f *Fault) InLull() bool { return f.Upheld != nil && f.Upheld.Lull }

// EventID is the id of the cloud's event, or empty.
func (f *Fault) EventID() string {
	if f.Event == nil {
		return ""
	}
	return f.Event.ID
}

// FindFault finds a fault by name and event id, or returns nil.
func (s *RepairPlanStatus) FindFault(name, eventID string) *Fault {
	for i := range s.Faults {
		if f := &s.Faults[i]; f.Name == name && f.EventID() == eventID {
			return f
		}
	}
	return nil
}

// FindFaultOn finds the fault of one device, or else one of that name that names no device. Without a device it is FindFault.
func (s *RepairPlanStatus) FindFaultOn(name, eventID string, device *Device) *Fault {
	first := s.FindFault(name, eventID)
	if device == nil {
		return first
	}
	for i := range s.Faults {
		if f := &s.Faults[i]; f.Name == name && f.EventID() == eventID && f.Device.Is(device) {
			return f
		}
	}
	if first != nil && first.Device == nil {
		return first
	}
	return nil
}

// Signal is how a Condition shows a fault.
type Signal struct {
	ConditionType string                 `json:"conditionType"`
	Status        corev1.ConditionStatus `json:"status"`
	ReasonPattern string                 `json:"reasonPattern,omitempty"`
}

// Reading is a Condition as it stood when the fault last changed.
type Reading struct {
	Status corev1.ConditionStatus `json:"status"`
	// Changed is the Condition's lastTransitionTime.
	Changed *metav1.Time `json:"changed,omitempty"`
	// Taken is the later of that and its lastHeartbeatTime.
	Taken *metav1.Time `json:"taken,omitempty"`
}

// CloudEvent is an ECS system event, or an operation that Lingjun proposes.
type CloudEvent struct {
	ID string `json:"id"`
	// Phase is the latest known one, in ECS's words.
	Phase string `json:"phase"`
	// PhaseSince is when nodemend first saw that phase.
	PhaseSince metav1.MicroTime `json:"phaseSince"`
	// NotBefore is when the cloud starts a Scheduled event by itself.
	NotBefore *metav1.Time `json:"notBefore,omitempty"`
	HyperNode *HyperNode   `json:"hyperNode,omitempty"`
	// UnclearSince is set while the cloud answers with a status that nodemend doesn't know.
	UnclearSince *metav1.MicroTime `json:"unclearSince,omitempty"`
	// UnclearStatus is that status.
	UnclearStatus string `json:"unclearStatus,omitempty"`
	// UnclearTold is true once people have been told that it lasts.
	UnclearTold bool `json:"unclearTold,omitempty"`
}

// HyperNode is a group of Lingjun machines that is repaired whole.
type HyperNode struct {
	ID string `json:"id"`
	// Nodes are the members that are in the cluster, sorted. The first approves for all.
	Nodes []string `json:"nodes"`
	// Size counts all members, also those outside the cluster.
	Size int `json:"size"`
}

// Verdict is the result of a diagnosis.
type Verdict string

// The verdicts.
const (
	HardwareFault   Verdict = "HardwareFault"
	NoHardwareFault Verdict = "NoHardwareFault"
	NoVerdict       Verdict = "NoVerdict"
)

// Diagnosis is ECS's deep diagnosis of the GPU, started once for a fault.
type Diagnosis struct {
	// StartedAt is written before the call.
	StartedAt metav1.MicroTime `json:"startedAt"`
	// RetriedAt is written before each further call.
	RetriedAt *metav1.MicroTime `json:"retriedAt,omitempty"`
	ReportID  string            `json:"reportID,omitempty"`
	// RetryAt is set while ECS has put the request off, and is when it is made again.
	RetryAt *metav1.MicroTime `json:"retryAt,omitempty"`
	// Verdict is empty while the diagnosis runs.
	Verdict Verdict `json:"verdict,omitempty"`
}
