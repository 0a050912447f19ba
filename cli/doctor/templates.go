package doctor

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/actions"
	"github.com/nodemend/nodemend/shared/core/jobs"
	"github.com/nodemend/nodemend/shared/provider"
)

// templates checks that each Job which a rule names is there, and may be run.
func (e *exam) templates(ctx context.Context) {
	for _, p := range e.policies {
		for i, rule := range p.Spec.Rules {
			check := func(function string, template api.JobTemplate) {
				if template == "" {
					return
				}
				namespace, _ := jobs.Split(template)
				switch err := (templateReader{exam: e}).ReadTemplate(ctx, template); {
				case errors.Is(err, provider.ErrNotFound):
					e.note(Failed, "apply that CronJob, or change the rule", "rule %d of %s names the Job %s, which doesn't exist", i+1, p.Name, template)
				case err != nil:
					e.unreadable("the template "+string(template), err)
				default:
					if lacking := e.lacks(ctx, function, right{Namespace: namespace, Group: "batch", Resource: "jobs", Verb: "create"}); lacking != "" {
						e.note(Failed, "give it the Role of config/jobs/0-namespace.yaml in that namespace", "rule %d of %s names the Job %s, but %s there", i+1, p.Name, template, lacking)
					}
				}
			}
			check("repair", rule.Repair.Job)
			check("verify", rule.Verify.Job)
		}
	}
	e.ok("no rule names a Job that can't be run")
}

// templateReader is the part of actions.Jobs that a preflight uses.
type templateReader struct {
	actions.Jobs
	exam *exam
}

func (t templateReader) ReadTemplate(ctx context.Context, template api.JobTemplate) error {
	namespace, name := jobs.Split(template)
	_, err := t.exam.Cluster.JobTemplate(ctx, namespace, name)
	if apierrors.IsNotFound(err) {
		return provider.ErrNotFound
	}
	return err
}
