package api

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// MaxRequests bounds the requests in a spec.
const MaxRequests = 16

// RepairPlanSpec holds what people ask of a node's plan.
type RepairPlanSpec struct {
	// Requests are answered in order, each once, in status.answers.
	// +listType=map
	// +listMapKey=id
	// +kubebuilder:validation:MaxItems=16
	Requests []Request `json:"requests,omitempty"`
}

// Verb is what a person asks for.
// +kubebuilder:validation:Enum=Retry;Cancel;Hold;Release;Dismiss;Repair;Rebaseline;Fence
type Verb string

// The verbs.
const (
	VerbRetry   Verb = "Retry"
	VerbCancel  Verb = "Cancel"
	VerbHold    Verb = "Hold"
	VerbRelease Verb = "Release"
	VerbDismiss Verb = "Dismiss"
	VerbRepair  Verb = "Repair"
	// VerbRebaseline accepts the devices that the node offers now.
	VerbRebaseline Verb = "Rebaseline"
	// VerbFence is a person's word that the machine is off.
	VerbFence Verb = "Fence"
)

// Request is one thing that a person asks.
// +kubebuilder:validation:XValidation:rule=`self.verb != 'Repair' || (has(self.action) && !(self.action in ['redeploy', 'accept', 'approve', 'alert']))`,message="a Repair request needs the action reset, reboot, powercycle, replace, command, job, external or manual"
// +kubebuilder:validation:XValidation:rule=`self.verb != 'Fence' || has(self.at)`,message="a Fence request needs the time at which the machine was seen to be off"
// +kubebuilder:validation:XValidation:rule=`self.verb != 'Dismiss' || has(self.fault)`,message="a Dismiss request needs a fault"
type Request struct {
	// ID is any name not used before on this object.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=64
	ID   string `json:"id"`
	Verb Verb   `json:"verb"`
	// Plan is status.plan.id as the person saw it. The request is refused if that has changed.
	// +kubebuilder:validation:MaxLength=64
	Plan string `json:"plan,omitempty"`
	// +kubebuilder:validation:MaxLength=256
	By string `json:"by,omitempty"`
	// +kubebuilder:validation:MaxLength=256
	Reason string `json:"reason,omitempty"`
	// Ticket is where the repair of a node that is held is tracked: an id or a URL.
	// +kubebuilder:validation:MaxLength=256
	Ticket string `json:"ticket,omitempty"`
	// Fault is the fault to dismiss.
	// +kubebuilder:validation:MaxLength=128
	Fault string `json:"fault,omitempty"`
	// Action is the repair asked for.
	Action Action `json:"action,omitempty"`
	// Through is the Job or the service for it, if the rule for RepairRequested doesn't name one.
	// +optional
	Through Delegate `json:"through,omitzero"`
	// GPU is the one to reset: its UUID, serial or PCI address.
	// +kubebuilder:validation:MaxLength=80
	GPU string `json:"gpu,omitempty"`
	// At is when the person saw that the machine is off.
	At *metav1.Time `json:"at,omitempty"`
}

// Delegate is the Job or the service that makes a repair. Its fields are those of a rule's repair.
type Delegate struct {
	Job JobTemplate `json:"job,omitempty"`
	// +kubebuilder:validation:Pattern=`^[a-z0-9][-a-z0-9]{0,62}$`
	Service   string `json:"service,omitempty"`
	KeepsBoot bool   `json:"keepsBoot,omitempty"`
}

// Answer says what came of a request.
type Answer struct {
	ID       string           `json:"id"`
	At       metav1.MicroTime `json:"at"`
	Accepted bool             `json:"accepted"`
	Message  string           `json:"message"`
}

// AnswerTo returns the answer to a request, or nil.
func (s *RepairPlanStatus) AnswerTo(id string) *Answer {
	if i := slices.IndexFunc(s.Answers, func(a Answer) bool { return a.ID == id }); i >= 0 {
		return &s.Answers[i]
	}
	return nil
}

// Unanswered returns the requests that wait, in order.
func (r *RepairPlan) Unanswered() []Request {
	var waiting []Request
	for _, request := range r.Spec.Requests {
		if r.Status.AnswerTo(request.ID) == nil {
			waiting = append(waiting, request)
		}
	}
	return waiting
}
