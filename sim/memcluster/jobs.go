package memcluster

import (
	"context"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// JobTemplate reads a CronJob.
func (c *Cluster) JobTemplate(ctx context.Context, namespace, name string) (*batchv1.CronJob, error) {
	return serve(ctx, c, Request{"get", "cronjobs", name}, func() (*batchv1.CronJob, error) { return c.cronJobs.get(namespace, name) })
}

// Job reads a Job.
func (c *Cluster) Job(ctx context.Context, namespace, name string) (*batchv1.Job, error) {
	return serve(ctx, c, Request{"get", "jobs", name}, func() (*batchv1.Job, error) { return c.jobs.get(namespace, name) })
}

// CreateJob creates a Job, and its one pod at once.
func (c *Cluster) CreateJob(ctx context.Context, job *batchv1.Job) error {
	_, err := serve(ctx, c, Request{"create", "jobs", job.Name}, func() (*batchv1.Job, error) {
		stored, err := c.jobs.create(job)
		if err != nil {
			return nil, err
		}
		pod := corev1.Pod{ObjectMeta: stored.Spec.Template.ObjectMeta, Spec: stored.Spec.Template.Spec}
		pod.Namespace, pod.Name = stored.Namespace, stored.Name
		pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(stored, batchv1.SchemeGroupVersion.WithKind("Job"))}
		pod.Spec.NodeName = nodeOf(stored)
		c.addPod(pod)
		return stored, nil
	})
	return err
}

// nodeOf stands in for the scheduler, for a pod that its affinity ties to one node.
func nodeOf(job *batchv1.Job) string {
	spec := job.Spec.Template.Spec
	if spec.NodeName != "" || spec.Affinity == nil {
		return spec.NodeName
	}
	return spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms[0].MatchFields[0].Values[0]
}

// DeleteJob deletes a Job and its pod.
func (c *Cluster) DeleteJob(ctx context.Context, namespace, name string) error {
	_, err := serve(ctx, c, Request{"delete", "jobs", name}, func() (*batchv1.Job, error) {
		job, err := c.jobs.get(namespace, name)
		if err != nil {
			return nil, err
		}
		c.jobs.remove(namespace, name)
		if pod, err := c.pods.get(namespace, name); err == nil {
			c.deletePod(pod, *pod.Spec.TerminationGracePeriodSeconds)
		}
		return job, nil
	})
	return err
}

// ApplyJobTemplate creates or replaces a CronJob, which never runs by its schedule.
func (c *Cluster) ApplyJobTemplate(_ context.Context, template *batchv1.CronJob) error {
	defer c.lock()()
	c.cronJobs.remove(template.Namespace, template.Name)
	_, err := c.cronJobs.create(template)
	return err
}

// Jobs returns the Jobs that were made for a node, which are shared and must not be changed.
func (c *Cluster) Jobs(node string) []*batchv1.Job {
	defer c.lock()()
	return slices.DeleteFunc(slices.Clone(c.jobs.rows), func(job *batchv1.Job) bool { return nodeOf(job) != node })
}

// endJobs is the Job controller for Jobs of one pod and no second try.
func (c *Cluster) endJobs() {
	for _, job := range c.jobs.rows {
		if len(job.Status.Conditions) > 0 {
			continue
		}
		pod, err := c.pods.get(job.Namespace, job.Name)
		deadline := job.CreationTimestamp.Add(time.Duration(*job.Spec.ActiveDeadlineSeconds) * time.Second)
		end := batchv1.JobCondition{Type: batchv1.JobFailed, Status: corev1.ConditionTrue, Reason: batchv1.JobReasonBackoffLimitExceeded}
		switch {
		case err != nil || pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodFailed:
		case pod.Status.Phase == corev1.PodSucceeded:
			end.Type, end.Reason = batchv1.JobComplete, batchv1.JobReasonCompletionsReached
		case !c.now().Before(deadline):
			end.Reason = batchv1.JobReasonDeadlineExceeded
			c.deletePod(pod, *pod.Spec.TerminationGracePeriodSeconds)
		default:
			if c.due.IsZero() || deadline.Before(c.due) {
				c.due = deadline
			}
			continue
		}
		must(c.jobs.update(job, func(job *batchv1.Job) { job.Status.Conditions = []batchv1.JobCondition{end} }))
	}
}
