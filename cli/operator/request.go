package operator

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/parts"
	"github.com/nodemend/nodemend/shared/text"
)

// MaxReasonBytes bounds a person's reason.
const MaxReasonBytes = 256

// keepAnswered is how long an answered request is left for its own writer to read.
const keepAnswered = time.Minute

// Request asks the same of each target's record, and waits for the answers.
// It is tied to the plan that the target was found with.
func (o *Operator) Request(ctx context.Context, targets []Target, request api.Request) []Result {
	request.By, request.Reason = text.Clean(o.By, maxNameBytes), text.Clean(request.Reason, MaxReasonBytes)
	request.Ticket = text.Clean(request.Ticket, parts.MaxTextBytes)
	tickets := make([]*ticket, len(targets))
	ids := make([]string, len(targets))
	for i, target := range targets {
		t := &ticket{Result: Result{Node: target.Name}}
		tickets[i] = t
		id, err := o.submit(ctx, target, request)
		if err != nil {
			t.fail(err)
			continue
		}
		t.settle(Queued, "the request waits in the RepairPlan until a healer answers it")
		ids[i], t.answered = id, func(record *api.RepairPlan) bool { return t.read(record, id) }
	}
	o.await(ctx, tickets)
	// Nobody expects a reboot hours after being told that nothing answered. A hold or a cancel should still stand.
	if disrupts := request.Verb == api.VerbRepair || request.Verb == api.VerbRetry; disrupts && o.Patience > 0 {
		for i, t := range tickets {
			if t.Outcome == Queued {
				o.withdraw(context.WithoutCancel(ctx), t, ids[i])
			}
		}
	}
	return results(tickets)
}

func (o *Operator) submit(ctx context.Context, target Target, request api.Request) (string, error) {
	if why := target.lacks(request); why != "" {
		return "", refusal(why)
	}
	if plan := target.plan(); plan != nil && request.Verb != api.VerbDismiss && request.Verb != api.VerbRepair {
		request.Plan = plan.ID
	}
	var id string
	err := untilWritten(func() error {
		record, err := o.Cluster.Plan(ctx, target.Name)
		if apierrors.IsNotFound(err) {
			record, err = o.Cluster.CreatePlan(ctx, target.Name)
		}
		if err != nil {
			return err
		}
		// Someone who runs the command again means the same request.
		if waiting := record.Unanswered(); len(waiting) > 0 {
			last := waiting[len(waiting)-1]
			if request.ID = last.ID; request == last {
				id = last.ID
				return nil
			}
		}
		o.prune(record)
		if len(record.Spec.Requests) >= api.MaxRequests {
			return refusal(fmt.Sprintf("%d earlier requests are unanswered, so no healer seems to be running", api.MaxRequests))
		}
		id = strings.ToLower(rand.Text()[:12])
		request.ID = id
		record.Spec.Requests = append(record.Spec.Requests, request)
		_, err = o.Cluster.UpdatePlanSpec(ctx, record)
		return err
	})
	return id, err
}

func (o *Operator) prune(record *api.RepairPlan) {
	full := len(record.Spec.Requests) >= api.MaxRequests
	record.Spec.Requests = slices.DeleteFunc(record.Spec.Requests, func(r api.Request) bool {
		answer := record.Status.AnswerTo(r.ID)
		return answer != nil && (full || o.Now().Sub(answer.At.Time) > keepAnswered)
	})
}

// read settles the ticket unless its request still waits.
func (t *ticket) read(record *api.RepairPlan, id string) bool {
	switch answer := record.Status.AnswerTo(id); {
	case answer != nil && answer.Accepted:
		t.settle(Accepted, answer.Message)
	case answer != nil:
		t.settle(Refused, answer.Message)
	case !slices.ContainsFunc(record.Spec.Requests, func(r api.Request) bool { return r.ID == id }):
		t.settle(Failed, "someone removed the request before its answer was read; the node's timeline shows whether it had one")
	default:
		return false
	}
	return true
}

// withdraw can't cross with an answer: both are writes to one version of the record.
func (o *Operator) withdraw(ctx context.Context, t *ticket, id string) {
	err := untilWritten(func() error {
		record, err := o.Cluster.Plan(ctx, t.Node)
		if err != nil || t.read(record, id) {
			return err
		}
		record.Spec.Requests = slices.DeleteFunc(record.Spec.Requests, func(r api.Request) bool { return r.ID == id })
		if _, err = o.Cluster.UpdatePlanSpec(ctx, record); err == nil {
			t.settle(Withdrawn, "nothing answered, so the request was taken back and can't start a repair later")
		}
		return err
	})
	if err != nil {
		t.settle(Queued, "the request could not be taken back, and may still start a repair: "+err.Error())
	}
}
