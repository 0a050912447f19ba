// Package health judges whether a node has recovered.
package health

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/actions"
	"github.com/nodemend/nodemend/shared/core/devices"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/core/plans"
	"github.com/nodemend/nodemend/shared/core/power"
	"github.com/nodemend/nodemend/shared/core/triage"
	"github.com/nodemend/nodemend/shared/core/view"
	"github.com/nodemend/nodemend/shared/text"
)

// readyProbes is how many healthy readings in a row a node needs after it was NotReady.
const readyProbes = 3

// AwaitsBoot reports whether the cloud has taken a call that reboots, and the node hasn't shown it yet.
func AwaitsBoot(v *view.View) bool {
	plan := v.Plan()
	reboots := plan.CommittedTo != "" || slices.ContainsFunc(plan.Calls, func(c api.Call) bool {
		return c.Outcome == api.CallAccepted && !actions.Of(c.Action).InPlace && plan.Reboots()
	})
	return reboots && !faults.NewBoot(v.Node, plan.BootID)
}

// EventEndedBadly reports whether the cloud gave up the work that the plan left to it.
func EventEndedBadly(v *view.View) bool {
	plan, phase := v.Plan(), faults.PhaseOf(v.RecordedFault())
	leftToCloud := actions.Of(plan.Action()).Consents
	return phase == faults.Failed || phase == faults.Canceled && leftToCloud && plans.RepairBegun(plan)
}

// Unhealthy says what stands between the node and its recovery, or returns "".
func Unhealthy(v *view.View) string {
	plan, f := v.Plan(), v.Fault()
	overruled := plan.Ending != nil && plan.Failure != ""
	switch work := triage.CloudWork(v); {
	case work != nil:
		return "the cloud is still carrying out " + work.Name
	case v.Status().Power != nil:
		return power.Awaited(v.Status().Power)
	case AwaitsBoot(v) && !overruled:
		return "the node hasn't come back with a new boot"
	case !faults.IsReady(v.Node):
		return "the node is not Ready"
	case plan.Ending != nil && plan.Ending.Check == api.CheckReady:
		return ""
	case f != nil && f.Event != nil:
		return fmt.Sprintf("the cloud's event is still %s", f.Event.Phase)
	case f != nil && f.State == api.Active:
		return faults.Called(f.Name) + " is still there"
	case f != nil:
		return "the detector hasn't said in this boot that " + f.Name + " is gone"
	case plan.Repeat != nil && plan.Ending == nil && (plan.Repeat.BootID == "" || !faults.NewBoot(v.Node, plan.Repeat.BootID)) && (v.RecordedFault() == nil || !v.RecordedFault().Dismissed):
		return "a person has yet to release it"
	case plan.Ending == nil && EventEndedBadly(v):
		return "the cloud didn't finish the repair"
	case faults.AwaitedPorts(v.Node) != "" && !faults.AgentSilent(v.Node, v.Now):
		return "its agent waits for " + faults.AwaitedPorts(v.Node) + " to come up"
	}
	return MissingDevices(v)
}

// StableFor is how long the node must stay healthy. A fault that comes and goes by itself must stay away for the whole window.
func StableFor(v *view.View) time.Duration {
	plan, stable := v.Plan(), v.Procedure().StableFor.Duration
	f := v.RecordedFault()
	if plan.Recurrence != "" && plan.Repeat == nil && !plans.RepairBegun(plan) && plan.Ending == nil && v.Policy() != nil && f != nil && !f.Dismissed {
		return max(stable, v.Policy().RecurrenceWindow())
	}
	return stable
}

// Words says what verification waits for.
func Words(v *view.View) string {
	if why := Unhealthy(v); why != "" {
		return "Waiting for the node to recover: " + why + "."
	}
	return "The node looks healthy, and must stay so for " + text.Duration(StableFor(v)) + "."
}

// Probe is one pass of the verify step.
func Probe(v *view.View) {
	progress := &v.Plan().Verify
	why := Unhealthy(v)
	progress.LacksDevices = why != "" && why == MissingDevices(v) && !LacksStatedDevices(v)
	if why != "" {
		progress.HealthySince, progress.Probes, progress.ProbedAt = nil, 0, nil
		if progress.Proof != nil && progress.Proof.Phase == api.Succeeded {
			progress.Proof = nil
		}
		awaitRecovery(v, why)
		return
	}
	if progress.HealthySince == nil || faults.ReadySince(v.Node, v.Now).After(progress.HealthySince.Time) {
		// The second case is a node that was NotReady between two looks.
		progress.HealthySince, progress.Probes, progress.ProbedAt = v.Stamp(), 0, nil
	}
	if probed(v) && v.Reached(progress.HealthySince.Add(StableFor(v))) && proved(v) {
		v.Plan().Milestones.Verified = v.Stamp()
		v.NotePlan(api.NodeRecovered, "The node has recovered: %s.", evidence(v))
	}
}

func evidence(v *view.View) string {
	plan, facts := v.Plan(), []string{"it is Ready"}
	if faults.NewBoot(v.Node, plan.BootID) {
		facts[0] += " in a new boot"
	}
	if expected, _ := expectedDevices(v); len(expected) > 0 && plan.Cordon != "" && (plan.Ending == nil || plan.Ending.Check == api.CheckFull) {
		facts = append(facts, "has "+devices.Words(expected)+" allocatable")
	}
	if stable := StableFor(v); stable > 0 {
		facts = append(facts, "has been well for "+text.Duration(stable))
	}
	if needsProof(v) {
		facts = append(facts, "passed the Job "+plan.Verify.Proof.Job)
	}
	return text.List(facts, len(facts))
}

// probed takes the next probe if its time has come, and reports whether the node has had all that it needs.
func probed(v *view.View) bool {
	progress := &v.Plan().Verify
	if v.Plan().Fault != faults.Ready {
		return true
	}
	spacing := v.Procedure().StableFor.Duration / (readyProbes - 1)
	for progress.Probes < readyProbes && (progress.ProbedAt == nil || v.Reached(progress.ProbedAt.Add(spacing))) {
		progress.Probes, progress.ProbedAt = progress.Probes+1, v.Stamp()
	}
	return progress.Probes == readyProbes
}

func awaitRecovery(v *view.View, why string) {
	plan, p := v.Plan(), v.Procedure()
	progress := &plan.Verify
	if plan.Failure != "" && (plan.Ending == nil || progress.WarnedAt != nil) {
		return
	}
	f := v.Fault()
	if triage.CloudWork(v) != nil || plan.Sent() && actions.Of(plan.Action()).Consents && faults.PhaseOf(f) == faults.Scheduled {
		progress.Since = nil
	} else if progress.Since == nil {
		progress.Since = v.Stamp()
	}
	timedOut := progress.Since != nil && v.Reached(progress.Since.Add(p.VerifyTimeout.Duration))
	last := cmp.Or[*metav1.MicroTime](progress.WarnedAt, plan.Milestones.Repaired, progress.Since, &plan.CreatedAt)
	if timedOut || v.Reached(last.Add(p.WarnEvery.Duration)) {
		progress.WarnedAt = v.Stamp()
		v.NotePlan(api.NodeNotRecovery, "The node hasn't recovered: %s.", why)
	}
	if timedOut {
		plans.Fail(v, fmt.Sprintf("after %s, %s", text.Duration(p.VerifyTimeout.Duration), why))
	}
}
