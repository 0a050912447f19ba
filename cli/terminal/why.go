package terminal

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/nodemend/nodemend/cli/explain"
	"github.com/nodemend/nodemend/shared/core/reasons"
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
	s.healer(e.Healer)
	s.cautions(e.Cautions)
	s.line("")
	words := s.Words(e)
	s.wait(e, words)
	s.next(e)
	for _, lines := range words.Faults {
		s.field("Fault", lines...)
	}
	s.field("Who", words.Keeping)
	s.field("Cost", words.Cost)
	s.field("Policy", words.Policy)
	s.field("Steps", steps(e))
	s.field("Call", words.Cloud)
	s.field("Node", words.Machine)
	s.field("Memory", words.Memory...)
	s.past(e, whole)
}

func memoryWords(e explain.Explanation) (lines []string) {
	m := cmp.Or(e.Memory, &explain.Memory{})
	if !m.ProbationUntil.IsZero() {
		lines = append(lines, "on probation for another "+age(m.ProbationUntil.Sub(e.At)))
	}
	if len(m.Incidents) > 0 {
		line := text.Count(len(m.Incidents), "past incident") + " in " + m.Within + ": " + text.List(m.Incidents, 4)
		if m.Limit > 0 && len(m.Incidents)+1 >= m.Limit && e.Attention == explain.Idle {
			line += "; the next goes to a person"
		}
		lines = append(lines, line)
	}
	return lines
}

func (s Screen) wait(e explain.Explanation, words Words) {
	wait := e.Wait
	var pods [][]string
	for _, pod := range wait.Pods {
		pods = append(pods, []string{pod.Pod, pod.Why})
	}
	s.table("Pods", labelWidth, pods)
	if wait.MorePods > 0 {
		s.field("", fmt.Sprintf("and %d more", wait.MorePods))
	}
	s.field("Fuse", words.Fuse)
	s.field("Slots", words.Slots)
	s.peers("", wait.Holders, e.At)
	s.field("Siblings", words.Siblings)
	s.peers("", wait.Siblings, e.At)
	s.field("Until", words.Until)
}

func (s Screen) next(e explain.Explanation) {
	label := "You can"
	if e.Remedy != "" {
		s.field("To help", e.Remedy)
	}
	for _, command := range e.Next {
		// A line of its own is easy to select and paste.
		s.line("%s%s", s.paint(bold, pad(label, labelWidth)), s.Offer(command.Line))
		s.prose(pad("", labelWidth+4), labelWidth+4, command.Effect)
		label = ""
	}
	if wait := e.Wait; len(e.Next) > 0 || e.Remedy != "" || len(wait.Pods) > 0 || wait.Pool != nil || wait.HyperNode != "" || !wait.Until.IsZero() {
		s.line("")
	}
}

func steps(e explain.Explanation) string {
	if e.Plan == nil || e.Attention == explain.Held {
		return ""
	}
	var all []string
	for _, step := range e.Plan.Steps {
		all = append(all, stepWords(step))
	}
	return strings.Join(all, " > ")
}

func stepWords(step explain.Step) string {
	var notes []string
	switch step.Progress {
	case explain.Done, explain.Skipped, explain.Stopped:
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

func (s Screen) past(e explain.Explanation, whole bool) {
	var plans [][]string
	for _, plan := range e.History {
		plans = append(plans, []string{s.clock(plan.EndedAt, e.At), string(plan.Outcome), strings.TrimSuffix(cmp.Or(plan.Fault, "no fault")+" on "+plan.Device, " on ") + ": " + string(plan.Action)})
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
			message = capital(cmp.Or(reasons.Of(entry.Reason).Title, string(entry.Reason))) + "."
		}
		rows = append(rows, []string{s.clock(entry.At, e.At), message})
	}
	s.table("", 2, rows)
}
