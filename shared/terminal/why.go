package terminal

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/cloud"
	"github.com/nodemend/nodemend/shared/explain"
	"github.com/nodemend/nodemend/shared/text"
)

// shortTimeline is how many entries fit on a screen under the rest.
const shortTimeline = 6

// Why draws an explanation: what is needed first, then the evidence. Unless whole is set, the past is cut.
func (s Screen) Why(e explain.Explanation, whole bool) {
	kind := attentions[e.Attention]
	headline := s.paint(bold, e.Node) + ": " + s.paint(kind.style, kind.words)
	if e.Reason != "" && e.Attention != explain.Idle {
		headline += fmt.Sprintf(" (%s for %s)", reason(e.Brief), since(e.Brief, e.At))
	}
	s.line("%s", headline)
	s.prose("  ", 2, e.Message)
	s.cautions(e.Cautions)
	s.line("")
	s.wait(e)
	s.next(e)
	s.faults(e)
	s.plan(e)
	s.field("Node", machine(e.Machine))
	s.past(e, whole)
}

func (s Screen) wait(e explain.Explanation) {
	wait := e.Wait
	var pods [][]string
	for _, pod := range wait.Pods {
		pods = append(pods, []string{pod.Pod, pod.Why})
	}
	s.table("Pods", labelWidth, pods)
	if wait.MorePods > 0 {
		s.field("", fmt.Sprintf("and %d more", wait.MorePods))
	}
	if pool := wait.Pool; pool != nil && e.Reason == api.FuseOpen {
		s.field("Fuse", fmt.Sprintf("%d of %s faulty; it allows %d", pool.Faulty, text.Count(pool.Size, "node"), pool.FuseLimit))
	} else if pool != nil {
		s.field("Slots", fmt.Sprintf("%d of %d in use, %s in the queue", pool.SlotsInUse, pool.Slots, text.Count(pool.Waiting, "node")))
	}
	s.peers("", wait.Holders, e.At)
	if wait.HyperNode != "" {
		s.field("Siblings", "the hypernode "+wait.HyperNode+" is repaired whole")
		s.peers("", wait.Siblings, e.At)
	}
	if !wait.Until.IsZero() {
		s.field("Until", s.Deadline(wait.Until, e.At)+", when "+wait.Then)
	}
}

func (s Screen) next(e explain.Explanation) {
	label := "You can"
	if e.Remedy != "" {
		s.field("To help", e.Remedy)
	}
	for _, command := range e.Next {
		// A line of its own is easy to select and paste.
		s.line("%s%s", s.paint(bold, pad(label, labelWidth)), s.command(command))
		s.prose(pad("", labelWidth+4), labelWidth+4, command.Effect)
		label = ""
	}
	if wait := e.Wait; len(e.Next) > 0 || e.Remedy != "" || len(wait.Pods) > 0 || wait.Pool != nil || wait.HyperNode != "" || !wait.Until.IsZero() {
		s.line("")
	}
}

func (s Screen) faults(e explain.Explanation) {
	for _, fault := range e.Faults {
		line := fault.Name
		if fault.Meaning != "" {
			line += " (" + fault.Meaning + ")"
		}
		if fault.State == api.Active {
			line += ", for " + age(e.At.Sub(fault.Since))
		} else {
			line += ", now " + lower(fault.State)
		}
		s.field("Fault", append([]string{line}, fault.Evidence...)...)
	}
}

func (s Screen) plan(e explain.Explanation) {
	policy := "none"
	if e.Unmanaged != "" {
		policy += ": " + e.Unmanaged
	}
	if e.Policy != "" {
		policy = fmt.Sprintf("%s (%s)", e.Policy, e.Mode)
		if pool, named := strings.CutPrefix(e.Pool, e.Policy+"/"); named {
			policy += ", pool " + pool
		}
	}
	if e.Plan == nil || e.Attention == explain.Held {
		s.field("Policy", policy)
		return
	}
	rule := "the defaults"
	if e.Plan.Rule > 0 {
		rule = fmt.Sprintf("rule %d", e.Plan.Rule)
	}
	repair := cmp.Or(e.Plan.Command, string(e.Plan.Action))
	if e.Plan.ErasesDisks {
		repair += ", which can erase local disks"
	}
	s.field("Policy", policy+", "+rule+": "+repair)
	var steps []string
	for _, step := range e.Plan.Steps {
		steps = append(steps, stepWords(step))
	}
	s.field("Steps", strings.Join(steps, " > "))
	if call := e.Plan.LastCall; call != nil {
		line := fmt.Sprintf("%s at %s: %s", call.Action, s.clock(call.At, e.At), cmp.Or(callOutcomes[call.Outcome], string(call.Outcome)))
		if call.Ref != "" {
			line += " as " + call.Ref
		}
		if call.Said != "" {
			line += ": " + call.Said
		}
		s.field("Cloud", line)
	}
}

var callOutcomes = map[api.CallOutcome]string{
	api.CallIntended: "no answer", api.CallAccepted: "accepted", api.CallRefused: "refused",
	api.CallLost: "never arrived", api.CallAbandoned: "given up, with its effect unknown",
}

func stepWords(step explain.Step) string {
	var notes []string
	switch step.Progress {
	case explain.Done, explain.Skipped:
		notes = append(notes, lower(step.Progress))
	case explain.Current:
		notes = append(notes, "now")
	case explain.Ahead:
	}
	if step.NeedsApproval {
		notes = append(notes, "needs approval")
	} else if step.ApprovedBy != "" {
		notes = append(notes, "approved by "+step.ApprovedBy)
	}
	if len(notes) == 0 {
		return lower(step.Name)
	}
	return lower(step.Name) + " (" + strings.Join(notes, ", ") + ")"
}

func machine(m *explain.Machine) string {
	if m == nil {
		return "deleted"
	}
	parts := []string{"not Ready", "schedulable", fmt.Sprintf("%s %s", m.Kind, m.ID)}
	if m.Ready {
		parts[0] = "Ready"
	}
	switch m.CordonedBy {
	case api.CordonOurs:
		parts[1] = "cordoned by nodemend"
	case api.CordonTheirs:
		parts[1] = "cordoned by someone else"
	}
	if m.Kind == cloud.Other {
		parts[2] = "outside Alibaba Cloud, so repaired by hand"
	}
	return strings.Join(parts, ", ")
}

func (s Screen) past(e explain.Explanation, whole bool) {
	var plans [][]string
	for _, plan := range e.History {
		plans = append(plans, []string{s.clock(plan.EndedAt, e.At), string(plan.Outcome), cmp.Or(plan.Fault, "no fault") + ": " + string(plan.Action)})
	}
	if last := len(plans) - 1; !whole && last >= 0 {
		s.field("Before", fmt.Sprintf("%s; the last ended %s ago: %s, %s", text.Count(len(plans), "plan"),
			age(e.At.Sub(e.History[last].EndedAt)), cmp.Or(e.History[last].Fault, "no fault"), lower(e.History[last].Outcome)))
	} else {
		s.table("Before", labelWidth, plans)
	}
	var entries []explain.Entry
	for i, entry := range e.Timeline {
		// A plan's first entry repeats that of its fault.
		if whole || i+1 == len(e.Timeline) || !entry.At.Equal(e.Timeline[i+1].At) || !strings.HasPrefix(e.Timeline[i+1].Message, entry.Message) {
			entries = append(entries, entry)
		}
	}
	if len(entries) == 0 {
		return
	}
	s.line("")
	heading := s.paint(bold, "Timeline") + " (" + e.At.In(s.Zone).Format("MST")
	if hidden := len(entries) - shortTimeline; hidden > 0 && !whole {
		entries = entries[hidden:]
		heading += fmt.Sprintf("; --all shows %d earlier", hidden)
	}
	s.line("%s)", heading)
	var rows [][]string
	for _, entry := range entries {
		message := entry.Message
		if message == e.Message && !whole {
			message = string(entry.Reason) + ", as above."
		}
		rows = append(rows, []string{s.clock(entry.At, e.At), message})
	}
	s.table("", 2, rows)
}
