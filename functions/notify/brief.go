package notify

import (
	"slices"
	"time"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/text"
)

// A chat hears of a plan when it starts and when it ends, and in between only what can't wait for the end.

const (
	maxSteps     = 16
	maxStepBytes = 300
)

// StepResult is one thing that happened in a plan.
type StepResult struct {
	At      time.Time `json:"time"`
	Message string    `json:"message"`
}

// brief is false for a receiver whose filters keep out a plan's start and end, which would stand for the rest.
func (r *Receiver) brief() bool {
	return channels[r.Kind].chat != nil && !r.EveryStep && r.wantsTopic(api.TopicPlan) && r.MinSeverity.rank() <= Info.rank()
}

// abridge drops the notices that a plan's start or end stands for, and gives each end its steps.
func abridge(notices []Notice, timeline []api.Entry) []Notice {
	var kept []Notice
	for i, n := range notices {
		if n.Reason == api.RepairPlanCompleted {
			n.Steps = stepsOf(n.Plan, timeline)
		}
		if worthAMessage(n, notices[i+1:]) {
			kept = append(kept, n)
		}
	}
	return kept
}

func worthAMessage(n Notice, later []Notice) bool {
	switch n.Reason {
	case api.RepairPlanCreated:
		return n.Fault != "" // Held says more.
	case api.RepairPlanCompleted, api.Held, api.PolicyWithdrawn, api.GPUHardwareFault, api.CloudStatusUnclear, AlertsMissed:
		return true
	case api.RequestAnswered, api.DiagnosisFinished:
		return false
	}
	startsAPlan := slices.ContainsFunc(later, func(l Notice) bool { return l.Reason == api.RepairPlanCreated && l.Fault == n.Fault })
	return n.Reason.NeedsPerson() || (n.Plan == "" || n.Reason == api.GPUFaultDetected) && !startsAPlan
}

// stepsOf returns the last that a timeline has of a plan.
func stepsOf(plan string, timeline []api.Entry) []StepResult {
	var steps []StepResult
	for _, entry := range timeline {
		switch entry.Reason {
		case api.RepairPlanCreated, api.RepairPlanCompleted, api.ApprovalLabelSet, api.NodeNotRecovery:
		default:
			if entry.Plan != plan {
				continue
			}
			if entry.Reason.NeedsPerson() { // Its own message had commands, which no longer apply.
				entry.Message = "Asked for a person: " + rowOf(entry.Reason).Title + "."
			}
			steps = append(steps, StepResult{entry.At.UTC(), text.Clean(entry.Message, maxStepBytes)})
		}
	}
	return steps[max(0, len(steps)-maxSteps):]
}
