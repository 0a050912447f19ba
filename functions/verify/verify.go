// Package verify judges whether a node has recovered.
package verify

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/health"
	"github.com/nodemend/nodemend/shared/core/jobs"
	"github.com/nodemend/nodemend/shared/core/view"
	"github.com/nodemend/nodemend/shared/events"
	"github.com/nodemend/nodemend/shared/pass"
	"github.com/nodemend/nodemend/shared/provider"
)

// New returns the function.
func New(env pass.Env) events.Handler {
	return env.Handler(func(ctx context.Context, p *pass.Pass) error {
		if p.May(view.Verify) {
			return verify(ctx, p)
		}
		return deleteChecks(ctx, p)
	})
}

func verify(ctx context.Context, p *pass.Pass) error {
	health.Probe(p.View)
	switch proof := health.Proving(p.View); {
	case proof == nil:
		return nil
	case proof.Phase == api.Pending:
		return startProof(ctx, p, proof)
	default:
		state, err := p.JobState(ctx, proof.Job)
		if state.Ended {
			proofEnded(p.View, state)
		}
		if state.Succeeded {
			health.Probe(p.View)
		}
		return err
	}
}

func startProof(ctx context.Context, p *pass.Pass, proof *api.Proof) error {
	onNode, err := p.Pods()
	if err != nil {
		return fmt.Errorf("listing the pods of %s: %w", p.Name, err)
	}
	if !makeRoom(p.View, onNode) {
		return nil
	}
	if err := p.Commit(ctx); err != nil {
		return err
	}
	procedure := p.Procedure()
	switch err := p.StartJob(ctx, procedure.ProofJob, proof.Job, procedure.VerifyTimeout.Duration); {
	case err == nil:
		proof.Phase = api.Running
	case provider.EffectOf(err) == provider.Refused:
		proofEnded(p.View, jobs.State{Said: err.Error()})
	default:
		return err
	}
	return nil
}

// deleteChecks removes the Jobs of plans that have ended, so that none keeps a GPU from the node's work.
func deleteChecks(ctx context.Context, p *pass.Pass) error {
	spent := health.SpentChecks(p.View)
	if len(spent) == 0 {
		return nil
	}
	if err := p.Commit(ctx); err != nil {
		return err
	}
	for _, ref := range spent {
		namespace, name := jobs.Split(ref)
		switch err := p.Env.Cluster.DeleteJob(ctx, namespace, name); {
		case pass.Refused(err):
			p.Env.Log.Warn("a health check's Job is left to its time to live; give nodemend the right to delete Jobs", "job", ref, "error", err)
		case err != nil && !apierrors.IsNotFound(err):
			return fmt.Errorf("deleting the Job %s: %w", ref, err)
		}
	}
	p.Status().CheckJobs = nil
	return nil
}
