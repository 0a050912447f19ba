package api

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Annotations on a pod.
const (
	// CheckpointAnnotation is how long the pod asks for to save its work before it is evicted, such as 5m.
	CheckpointAnnotation = "nodemend.io/checkpoint"
	// CheckpointDeadlineAnnotation is nodemend's request to save the work, by this time in RFC 3339.
	CheckpointDeadlineAnnotation = "nodemend.io/checkpoint-deadline"
	// CheckpointReasonAnnotation comes with it, and names the fault and the node.
	CheckpointReasonAnnotation = "nodemend.io/checkpoint-reason"
	// CheckpointDoneAnnotation, with any value, is the pod's answer. Each request removes the last.
	CheckpointDoneAnnotation = "nodemend.io/checkpoint-done"
	// DoNotDisruptAnnotation, unless it says no, puts off the repair of the pod's node.
	DoNotDisruptAnnotation = "nodemend.io/do-not-disrupt"
)

// WaitFor chooses pods that may finish before a drain begins. Given both, a pod must match both.
// +kubebuilder:validation:XValidation:rule=`has(self.namespaces) || has(self.selector)`,message="say which pods to wait for: set namespaces or selector"
type WaitFor struct {
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=63
	Namespaces []string              `json:"namespaces,omitempty"`
	Selector   *metav1.LabelSelector `json:"selector,omitempty"`
	// Timeout is the longest wait.
	Timeout Duration `json:"timeout"`
}

// Work is what ran on a node when its plan last looked, before it had a slot.
type Work struct {
	// Busy is true if a drain would evict a pod.
	Busy bool `json:"busy,omitempty"`
	// Gangs name the first few jobs of which one pod's loss stops all.
	Gangs []string `json:"gangs,omitempty"`
	// Protected names the first few pods that must not be disrupted.
	Protected []string `json:"protected,omitempty"`
	// Fragile names the first few that put off only work that can wait.
	Fragile []string `json:"fragile,omitempty"`
}

// JobTemplate is the namespace/name of a suspended CronJob, whose jobTemplate is run on the node.
// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?/[a-z0-9]([-.a-z0-9]{0,50}[a-z0-9])?$`
type JobTemplate string

// Proof is one run of the Job that a node must pass.
type Proof struct {
	// Job is namespace/name.
	Job string `json:"job"`
	// BootID is the boot for which the result holds.
	BootID string `json:"bootID,omitempty"`
	// Crowded is true if pods had the GPUs when it began, so that its failure says nothing of the machine.
	Crowded bool `json:"crowded,omitempty"`
	// Phase is Pending until the Job is created, then Running, Succeeded or Failed.
	Phase Phase `json:"phase"`
}
