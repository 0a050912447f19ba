// Package jobs makes a Job for one node from an administrator's template, and reads how it stands.
package jobs

import (
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/devices"
	"github.com/nodemend/nodemend/shared/text"
)

// Marks on a Job and its pod.
const (
	PlanLabel      = "nodemend.io/plan"
	NodeAnnotation = "nodemend.io/node"
)

// What each container of a Job is told: the boot that the plan is for, and the UUID of the GPU that has the fault.
const (
	BootVariable = "NODEMEND_BOOT_ID"
	GPUVariable  = "NODEMEND_GPU"
)

// keepFor leaves a person the logs, and a pass that was cut off the evidence that the Job was made.
const keepFor = 72 * time.Hour

// Ref is the namespace/name of a Job made from that template.
func Ref(template api.JobTemplate, suffix string) string {
	namespace, _ := Split(template)
	return namespace + "/nodemend-" + suffix
}

// Split parts namespace/name.
func Split[Ref ~string](ref Ref) (namespace, name string) {
	namespace, name, _ = strings.Cut(string(ref), "/")
	return namespace, name
}

// For returns a Job that runs one pod, once, on a node that takes no other work. Whatever the template says, a second try could be a second reboot.
func For(template *batchv1.CronJob, ref, node string, plan *api.Plan, timeout time.Duration) *batchv1.Job {
	from := template.Spec.JobTemplate.DeepCopy()
	job := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Labels: from.Labels, Annotations: from.Annotations}}
	job.Namespace, job.Name = Split(ref)
	seconds := max(1, int64(timeout/time.Second))
	if own := from.Spec.ActiveDeadlineSeconds; own != nil {
		seconds = min(seconds, *own)
	}
	job.Spec = batchv1.JobSpec{
		Template: from.Spec.Template, BackoffLimit: new(int32(0)), ActiveDeadlineSeconds: &seconds,
		TTLSecondsAfterFinished: new(int32(keepFor / time.Second)),
	}
	pod := &job.Spec.Template
	pod.Spec.NodeName, pod.Spec.RestartPolicy = node, corev1.RestartPolicyNever
	// Only the scheduler allocates a DRA claim, and it never sees a pod that names its node.
	if len(pod.Spec.ResourceClaims) > 0 {
		pod.Spec.NodeName, pod.Spec.NodeSelector = "", nil
		pod.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
			NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchFields: []corev1.NodeSelectorRequirement{
				{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{node}},
			}}},
		}}}
	}
	pod.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	env := []corev1.EnvVar{{Name: BootVariable, Value: strings.ReplaceAll(plan.BootID, "$", "$$")}}
	if plan.Device != nil && devices.IsGPU(plan.Device.UUID) {
		env = append(env, corev1.EnvVar{Name: GPUVariable, Value: plan.Device.UUID})
	}
	for i := range pod.Spec.Containers {
		pod.Spec.Containers[i].Env = append(pod.Spec.Containers[i].Env, env...)
	}
	for _, meta := range []*metav1.ObjectMeta{&job.ObjectMeta, &pod.ObjectMeta} {
		metav1.SetMetaDataLabel(meta, PlanLabel, plan.ID)
		metav1.SetMetaDataAnnotation(meta, NodeAnnotation, node)
	}
	return job
}

// State says whether a Job has ended, whether well, and in what words.
type State struct {
	Absent, Ended, Succeeded bool
	// Ran is true if it failed by its pod's own doing, and not for want of time, an image or a place.
	Ran  bool
	Said string
}

// Gone is the state of a Job that doesn't exist. If it was started, it has failed.
var Gone = State{Absent: true, Ended: true, Said: "the Job is gone"}

// StateOf reads a Job's Conditions.
func StateOf(job *batchv1.Job) State {
	for _, condition := range job.Status.Conditions {
		switch {
		case condition.Status != corev1.ConditionTrue:
		case condition.Type == batchv1.JobComplete:
			return State{Ended: true, Succeeded: true, Said: "complete"}
		// On a dead node the pod never goes, so the Job gets no further than FailureTarget.
		case condition.Type == batchv1.JobFailed, condition.Type == batchv1.JobFailureTarget:
			return State{Ended: true, Ran: condition.Reason == batchv1.JobReasonBackoffLimitExceeded, Said: text.Clean(condition.Reason, 64) + "; see kubectl logs -n " + job.Namespace + " job/" + job.Name}
		}
	}
	return State{}
}
