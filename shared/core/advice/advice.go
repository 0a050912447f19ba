// Package advice says which commands would move a node on, so that alerts, the
// command line and the status page all give the same answer.
package advice

import (
	"slices"
	"strings"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/core/plans"
	"github.com/nodemend/nodemend/shared/core/policy"
	"github.com/nodemend/nodemend/shared/core/reasons"
	"github.com/nodemend/nodemend/shared/text"
)

// Move is a kind of command.
type Move string

// The moves.
const (
	Approve      Move = "approve"
	Retry        Move = "retry"
	Cancel       Move = "cancel"
	Hold         Move = "hold"
	Release      Move = "release"
	Dismiss      Move = "dismiss"
	Resume       Move = "resume"
	OverrideFuse Move = "override-fuse"
	Why          Move = "why"
	Status       Move = "status"
	Doctor       Move = "doctor"
	Now          Move = "repair"
	Rebaseline   Move = "rebaseline"
	Fence        Move = "fence"
)

// Command is something that a person can do about a node.
type Command struct {
	Move Move `json:"move"`
	// Line can be pasted into a shell.
	Line string `json:"line"`
	// Effect says what running it does.
	Effect string `json:"effect"`
}

var effects = map[Move]string{
	Approve:      "see what the step will do, then let it run",
	Retry:        "make another attempt",
	Cancel:       "give up: lift nodemend's cordon without verifying the node, and leave the fault to you",
	Hold:         "take the node yourself: it stays cordoned and uses no slot",
	Release:      "verify the node and return it to service",
	Dismiss:      "say that the fault is over, such as after a repair without a reboot",
	Rebaseline:   "accept the devices that the node offers now, such as after one was removed on purpose",
	Fence:        "once you know that the machine is off: free its pods and volumes, to start elsewhere",
	Resume:       "end the policy's pause",
	OverrideFuse: "let repairs start for an hour although the fuse is open",
	Why:          "see the evidence and what the node waits for",
	Status:       "see the pools, and which nodes hold their slots",
	Now:          "start without waiting for a window or a better moment",
	Doctor:       "check nodemend's access to the cluster, Redis and the cloud",
}

var verbs = map[Move]api.Verb{Retry: api.VerbRetry, Cancel: api.VerbCancel, Hold: api.VerbHold, Release: api.VerbRelease, Fence: api.VerbFence}

// movesFor puts the likeliest move first.
func movesFor(reason api.Reason) (all []Move) {
	for move := range strings.FieldsSeq(reasons.Of(reason).Moves) {
		all = append(all, Move(move))
	}
	return all
}

// Commands returns what would move the record's node, the likeliest first.
// There is always at least one; where nothing is needed, it is why.
func Commands(record *api.RepairPlan) []Command {
	var commands []Command
	for _, move := range moves(&record.Status) {
		if arguments, ok := arguments(move, record); ok && !slices.Contains(record.Status.Refuses, verbs[move]) {
			commands = append(commands, Command{move, "nodemend " + arguments, effects[move]})
		}
	}
	if len(commands) == 0 {
		return []Command{{Why, "nodemend why " + quote(record.Name), effects[Why]}}
	}
	return commands
}

// ForPool returns what would move a pool that needs a person for that reason.
func ForPool(p *policy.Policy, pool *api.PoolStatus, reason api.Reason) []Command {
	nodes := "-l " + text.ShellWord(p.PoolSelector(pool.Name)) // Cut short, it would choose other nodes.
	commands := []Command{{Status, "nodemend status " + nodes, effects[Status]}}
	if reason != api.FuseOpen {
		return commands
	}
	if pool.CommonFault != "" {
		commands = append(commands, Command{Dismiss, "nodemend dismiss " + nodes + " --fault " + quote(pool.CommonFault), effects[Dismiss]})
	}
	return append(commands, Command{OverrideFuse, "nodemend resume " + quote(p.Name) + " --override-fuse --for 1h", effects[OverrideFuse]})
}

// ForPause returns what ends a policy's pause.
func ForPause(policy string) Command {
	return Command{Resume, "nodemend resume " + quote(policy), effects[Resume]}
}

// ForOutage returns what to run when nodemend itself is in trouble.
func ForOutage() []Command {
	return []Command{{Doctor, "nodemend doctor", effects[Doctor]}, {Status, "nodemend status", effects[Status]}}
}

func moves(status *api.RepairPlanStatus) []Move {
	fault := standing(status)
	switch {
	case status.OpenPlan() == nil && fault != nil && fault.LeftToPerson:
		return []Move{Retry, Dismiss}
	case plans.Replacing(status.OpenPlan()) && slices.Contains(status.Refuses, api.VerbHold): // The machine is gone.
		return []Move{Why, Cancel}
	case status.Reason == api.FaultRecurred && status.OpenPlan() != nil && status.Plan.Repeat != nil && (fault == nil || fault.InLull()):
		return []Move{Hold, Release}
	case status.Reason == api.Held && slices.Contains(status.Refuses, api.VerbRelease):
		return []Move{Why, Retry, Dismiss}
	case status.OpenPlan() != nil && fault == nil && status.Reason == api.RepairPlanFailed:
		// The fault has gone, but the node has not passed verification.
		next := []Move{Release, Hold, Cancel}
		if status.Plan.Verify.LacksDevices {
			next = []Move{Hold, Rebaseline, Cancel}
		}
		if status.Plan.Reboots() && status.Plan.EventID == "" {
			return append([]Move{Retry}, next...)
		}
		return next
	case status.Reason == api.Verifying && status.OpenPlan() != nil && status.Plan.Verify.LacksDevices:
		return []Move{Why, Rebaseline}
	case status.OverdueSince != nil && len(movesFor(status.Reason)) == 1:
		return []Move{Why, Doctor}
	}
	if plan := status.OpenPlan(); plan != nil && len(plan.Drain.Stuck) > 0 && status.Reason.NeedsPerson() {
		return append(movesFor(status.Reason), Fence)
	}
	return movesFor(status.Reason)
}

// standing returns the fault that the status is about, or nil if it has ended.
func standing(status *api.RepairPlanStatus) *api.Fault {
	for i := range status.Faults {
		if fault := &status.Faults[i]; fault.Name == status.Fault && fault.State != api.Ended {
			return fault
		}
	}
	return nil
}

// arguments reports false for a move that has nothing to act on.
func arguments(move Move, record *api.RepairPlan) (string, bool) {
	node, status := quote(record.Name), &record.Status
	switch move {
	case Status, Doctor:
		return string(move), true
	case Now:
		return "repair " + node + " --action reboot", status.OpenPlan() != nil && status.Plan.Reboots() && (status.Plan.Work == nil || len(status.Plan.Work.Fragile) == 0)
	case Hold:
		return "hold " + node + " --reason investigating", true
	case Cancel:
		return "cancel " + node, status.OpenPlan() != nil
	case Dismiss:
		return "dismiss " + node + " --fault " + quote(status.Fault), faults.Dismissible(standing(status))
	case Resume:
		return "resume " + quote(policyOf(status)), policyOf(status) != ""
	case OverrideFuse:
		return "resume " + quote(policyOf(status)) + " --override-fuse --for 1h", policyOf(status) != ""
	default:
		return string(move) + " " + node, true
	}
}

func policyOf(status *api.RepairPlanStatus) string {
	if plan := status.OpenPlan(); plan != nil {
		return plan.Policy
	}
	if len(status.Timeline) == 0 {
		return ""
	}
	policy, _, _ := strings.Cut(status.Timeline[len(status.Timeline)-1].Pool, "/")
	return policy
}

// maxNameBytes is the length of the longest Condition type.
const maxNameBytes = 317

// quote makes a name one word for a shell. A fault's name can come from outside.
func quote(name string) string { return text.ShellWord(text.Clean(name, maxNameBytes)) }
