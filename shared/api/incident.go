package api

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ProbationKey is that of the label and of the PreferNoSchedule taint of a node on probation. The value of both is "true".
const ProbationKey = "nodemend.io/probation"

// Repeats says when a machine has failed too often to be repaired again without a person.
type Repeats struct {
	// Count is the number of the incident that goes to a person. 0 is off. Default: 3.
	// +kubebuilder:validation:Maximum=20
	// +kubebuilder:validation:XValidation:rule=`self == 0 || self >= 2`,message="must be from 2 to 20, or 0 to turn it off; to leave every fault to a person, give its rule the action manual"
	Count *int `json:"count,omitempty"`
	// Within is how far back incidents count. Default: 14d.
	Within Duration `json:"within,omitempty"`
}

// Incident is one outage for a fault of the machine's own that called for a reset or more, however many faults and plans it took.
type Incident struct {
	// ID is that of its first plan, and Plan that of its last.
	ID   string `json:"id"`
	Plan string `json:"plan"`
	// Node is the name that the machine had.
	Node string `json:"node"`
	// Machine is its system UUID, or else its provider id, or else its Node's UID.
	Machine string           `json:"machine"`
	At      metav1.MicroTime `json:"at"`
	// Driver is the version of the GPU driver at the time, if an agent said.
	Driver  string    `json:"driver,omitempty"`
	Faults  []Symptom `json:"faults"`
	Repairs []Attempt `json:"repairs,omitempty"`
	// Repaired is true once anyone has worked on the machine.
	Repaired bool `json:"repaired,omitempty"`
	// Away is true if it ended only with its Node, until the machine is seen again.
	Away bool `json:"away,omitempty"`
	// Retried is true if a person has asked for another repair.
	Retried bool              `json:"retried,omitempty"`
	EndedAt *metav1.MicroTime `json:"endedAt,omitempty"`
}

// GPU returns the one GPU that the incident is about, or nil if it is about the machine.
func (i *Incident) GPU() *Device {
	var gpu *Device
	for _, symptom := range i.Faults {
		switch d := symptom.Device; {
		case d == nil:
		case d.Kind != KindGPU || gpu != nil && !gpu.Is(d):
			return nil
		case d.UUID != "" || d.Serial != "":
			gpu = d
		}
	}
	return gpu
}

// Symptom is one fault of an incident.
type Symptom struct {
	Name   string           `json:"name"`
	Since  metav1.MicroTime `json:"since"`
	Source Source           `json:"source"`
	Device *Device          `json:"device,omitempty"`
	// Evidence is the source's own words.
	Evidence string `json:"evidence,omitempty"`
}

// Attempt is one repair in an incident. Its action is manual if a person made it, or someone else rebooted the machine.
type Attempt struct {
	Plan   string           `json:"plan"`
	Action Action           `json:"action"`
	At     metav1.MicroTime `json:"at"`
	// Failure says why it didn't help, if it didn't.
	Failure string `json:"failure,omitempty"`
}

// Repeat marks a plan that hands its machine to a person for its many incidents.
type Repeat struct {
	// BootID is the boot in which it did. A later one is taken for that person's repair.
	// It is empty for a machine that was down, which may come back by itself.
	BootID string `json:"bootID,omitempty"`
}

// Inheritance is the incidents that a node's machine or GPUs had under other names.
type Inheritance struct {
	Node      string     `json:"node"`
	Incidents []Incident `json:"incidents"`
}
