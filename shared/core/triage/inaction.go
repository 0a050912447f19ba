package triage

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/actions"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/core/policy"
	"github.com/nodemend/nodemend/shared/core/view"
	"github.com/nodemend/nodemend/shared/text"
)

// Inaction says why a fault gets no plan. The reason is empty if it gets one.
func Inaction(v *view.View, f *api.Fault) (api.Reason, string) {
	h := v.Handling(f)
	switch {
	case len(v.Owner.Rivals) > 0:
		return api.PolicyConflict, fmt.Sprintf("%s is not repaired: %s.", faults.Called(f.Name), v.Owner.Why)
	case v.Policy() == nil:
		return api.NotManaged, fmt.Sprintf("%s is only recorded. nodemend leaves the node alone: %s.", faults.Called(f.Name), v.Owner.Why)
	case policy.Leaving(v.Node):
		return api.NodeLeaving, faults.Called(f.Name) + " is not repaired: the node is being deleted or scaled down."
	case v.Status().Machine.NeverReady:
		return api.NeverReady, faults.Called(f.Name) + " is only recorded: the node has never been Ready, so look at how it joined."
	case faults.PhaseOf(f) == faults.Executing:
		return api.CloudAtWork, fmt.Sprintf("The cloud is carrying out %s by itself.", f.Name)
	case f.Event != nil && !faults.PhaseOf(f).Waiting():
		return api.AlertOnly, fmt.Sprintf("The cloud says that %s is %s. Look at the event in its console.", f.Name, f.Event.Phase)
	case !h.Acts() && (h.Covered || v.Catalogue().Of(f).Action == api.ActionAlert):
		return api.AlertOnly, Describe(v, f) + " is only alerted."
	case !h.Covered:
		return api.NoRule, fmt.Sprintf("%s is only recorded: no rule of the policy %s names it.", faults.Called(f.Name), v.Policy().Name)
	case v.Spared():
		return api.ControlPlane, fmt.Sprintf("%s is only recorded: %s.", Describe(v, f), sparedWords(v))
	case f.Test:
		return api.TestFault, fmt.Sprintf("This is a test. For a real %s, rule %d would %s.", f.Name, h.Procedure.Rule, Steps(h.Procedure))
	case v.DryRun:
		return api.ObserveMode, fmt.Sprintf("Without --dry-run, %s would make nodemend %s.", faults.Called(f.Name), Steps(h.Procedure))
	case !v.Enforcing():
		return api.ObserveMode, fmt.Sprintf("Under Enforce, %s would make nodemend %s.", faults.Called(f.Name), Steps(h.Procedure))
	}
	return "", ""
}

func sparedWords(v *view.View) string {
	return "the node is of the control plane, and the policy " + v.Policy().Name + " doesn't set includeControlPlane"
}

// Forsaken reports whether a fault is unclear for the silence of its detector.
func Forsaken(f *api.Fault) bool {
	return f.State == api.Unclear && f.Reading != nil && f.Reading.Taken != nil && f.Reading.Status != corev1.ConditionUnknown
}

func UnclearReading(f *api.Fault) string {
	if f.State == api.Unclear && f.Source == api.FromAgent {
		return fmt.Sprintf("The kernel logged %s over a day before the agent first read its log, so nothing is started. It counts if it is logged again.", f.Name)
	}
	if Forsaken(f) {
		return fmt.Sprintf("The node shows %s, but its detector last spoke at %s and may be gone, so nothing is started. It counts when the detector speaks again.",
			f.Name, view.Clock(f.Reading.Taken.Time))
	}
	if f.State == api.Stale {
		return fmt.Sprintf("The last reading of %s may be from an earlier boot. It counts when its detector speaks again.", f.Name)
	}
	return fmt.Sprintf("The last reading of %s means neither faulty nor healthy, so nothing is started.", f.Name)
}

// Steps says what a procedure does, as the end of a sentence.
func Steps(p api.Procedure) string {
	var steps []string
	if !p.Cordon.Skip {
		steps = append(steps, "cordon")
	}
	switch {
	case p.Drain.Skip || p.StopsNoPod:
	case actions.First(p).Scoped:
		steps = append(steps, "evict the GPU's pods")
	default:
		steps = append(steps, "drain")
	}
	steps = append(steps, actions.Words(p), "verify")
	if p.ProofJob != "" {
		steps[len(steps)-1] += " with the Job " + string(p.ProofJob)
	}
	if !p.Cordon.Skip && !p.Uncordon.Skip {
		steps = append(steps, "uncordon")
	}
	return text.List(steps, len(steps))
}

// Unmanaged says why nodemend may not take the node out of service, or returns "".
func Unmanaged(v *view.View) string {
	switch {
	case v.Policy() == nil:
		return "nodemend leaves this node alone: " + v.Owner.Why + "."
	case v.DryRun:
		return "nodemend runs with --dry-run."
	case v.Spared():
		return "nodemend leaves this node alone: " + sparedWords(v) + "."
	case !v.Enforcing():
		return "The policy " + v.Policy().Name + " is in Observe mode."
	}
	return ""
}
