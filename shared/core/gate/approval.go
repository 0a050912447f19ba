package gate

import (
	"strings"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/actions"
	"github.com/nodemend/nodemend/shared/core/marks"
	"github.com/nodemend/nodemend/shared/core/plans"
	"github.com/nodemend/nodemend/shared/core/triage"
	"github.com/nodemend/nodemend/shared/core/view"
)

const upgradeWarning = "Someone else cordoned this node, so it is probably being upgraded."

// approvalOf returns the step's rule, with Approval set also where nodemend itself insists, and then why.
func approvalOf(v *view.View, step api.Step) (rule api.StepRule, because string) {
	p := v.Procedure()
	switch step {
	case api.StepCordon:
		rule = p.Cordon
		if triage.ProbablyUpgrading(v) {
			because = upgradeWarning
		}
	case api.StepDrain:
		rule = p.Drain
	case api.StepUncordon:
		rule = p.Uncordon
	case api.StepRepair:
		rule = p.Repair
		switch {
		case p.Repair.Skip:
			return api.StepRule{}, ""
		case actions.First(p).Replaces && !p.AllowDataLoss:
			because = "This erases the node's local disks."
		case p.ErasesDisks && v.Plan().LocalDisks && !p.AllowDataLoss && !actions.First(p).ByHand:
			because = "This can erase the node's local disks. If its kubelet or runtime directory is on one, the node must be joined again."
		case p.Cordon.Skip && triage.ProbablyUpgrading(v):
			because = upgradeWarning
		}
	default:
	}
	rule.Approval = rule.Approval || because != ""
	return rule, because
}

func approved(v *view.View) *view.Block {
	plan, step := v.Plan(), v.Status().Step
	rule, because := approvalOf(v, step)
	if !rule.Approval || plan.Approved(step) {
		return nil
	}
	block := blockFor(api.ApprovalRequired, "Approval is needed to %s for %s. %s", stepWords(v, step), plans.Cause(plan), because)
	block.Question = marks.Question{Plan: plan.ID, Step: step, Label: rule.ApprovalLabel}
	return block
}

func stepWords(v *view.View, step api.Step) string {
	if step == api.StepRepair {
		p := v.Procedure()
		p.Otherwise = "" // The preflight has settled that.
		return actions.Words(p)
	}
	return strings.ToLower(string(step)) + " the node"
}

// NeedsApproval reports whether a step of the open plan runs only on a person's yes.
func NeedsApproval(v *view.View, step api.Step) bool {
	rule, _ := approvalOf(v, step)
	return rule.Approval
}
