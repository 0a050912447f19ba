package kube

import (
	"context"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// JobTemplate reads a CronJob.
func (c *Client) JobTemplate(ctx context.Context, namespace, name string) (*batchv1.CronJob, error) {
	return send[batchv1.CronJob](ctx, get(c.batch, "cronjobs").Namespace(namespace).Name(name))
}

// Job reads a Job.
func (c *Client) Job(ctx context.Context, namespace, name string) (*batchv1.Job, error) {
	return send[batchv1.Job](ctx, get(c.batch, "jobs").Namespace(namespace).Name(name))
}

// CreateJob creates a Job.
func (c *Client) CreateJob(ctx context.Context, job *batchv1.Job) error {
	body := *job // the encoder writes to what it encodes
	return c.batch.Post().Namespace(job.Namespace).Resource("jobs").Body(&body).Do(ctx).Error()
}

// DeleteJob deletes a Job and its pods, which by default would be left running.
func (c *Client) DeleteJob(ctx context.Context, namespace, name string) error {
	options := &metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}
	return c.batch.Delete().Namespace(namespace).Resource("jobs").Name(name).Body(options).Do(ctx).Error()
}
