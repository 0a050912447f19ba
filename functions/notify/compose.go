package notify

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/advice"
	"github.com/nodemend/nodemend/shared/text"
)

// writer words notices for one receiver at one moment.
type writer struct {
	*Receiver
	cluster string
	zone    *time.Location
	now     time.Time
	words   *words
}

const (
	// fewNodes is the most nodes whose news is told in full. More make a digest.
	fewNodes = 5
	// maxNoticesPerMessage bounds the search for how many fit.
	maxNoticesPerMessage = 1024
	maxNameBytes         = 253
	// lateAfter is the age from which a notice shows its time.
	lateAfter = 2 * time.Minute
)

// compose returns one message that fits, and how many of the first notices it tells.
func (w writer) compose(notices []Notice, fits func(string) bool) (string, int) {
	if summary := notices[0].Summary; summary != nil {
		rows := largest(maxSummaryRows, func(rows int) bool { return fits(w.summary(summary, rows)) })
		return cutToFit(w.summary(summary, rows), fits), 1
	}
	notices = notices[:min(len(notices), maxNoticesPerMessage)]
	// The summary is a message of its own.
	if i := slices.IndexFunc(notices, func(n Notice) bool { return n.Summary != nil }); i >= 0 {
		notices = notices[:i]
	}
	write := w.inDetail
	// A digest has a line for each node, and so none for a pool's page. Those come early, being urgent.
	if i := slices.IndexFunc(notices, func(n Notice) bool { return (n.Node == "") != (notices[0].Node == "") }); i >= 0 && countNodes(notices) > fewNodes {
		notices = notices[:i]
	}
	if countNodes(notices) > fewNodes {
		write = w.digest
	}
	if taken := largest(len(notices), func(n int) bool { return fits(write(notices[:n])) }); taken > 0 {
		return write(notices[:taken]), taken
	}
	// The detail gives way, so that the commands after it survive.
	only := notices[0]
	for len(only.Steps) > 0 && !fits(w.inFull(only)) {
		only.Steps = only.Steps[1:]
	}
	withDetail := func(bytes int) string {
		only.Message = text.Clean(notices[0].Message, bytes)
		return w.inFull(only)
	}
	return cutToFit(withDetail(largest(len(only.Message), func(bytes int) bool { return fits(withDetail(bytes)) })), fits), 1
}

// largest returns the greatest n from 1 to most for which ok holds, or 0.
func largest(most int, ok func(n int) bool) int {
	if most == 0 || ok(most) {
		return most
	}
	return sort.Search(most, func(i int) bool { return !ok(i + 1) })
}

// cutToFit drops whole lines from the end, since part of a command may be another command.
func cutToFit(message string, fits func(string) bool) string {
	lines := strings.Split(message, "\n")
	kept := largest(len(lines), func(n int) bool { return fits(strings.Join(lines[:n], "\n")) })
	return strings.Join(lines[:max(kept, 1)], "\n")
}

func countNodes(notices []Notice) int {
	nodes := map[string]bool{}
	for _, n := range notices {
		nodes[n.Node] = true
	}
	return len(nodes)
}

// prefix begins every message, so a robot's keyword can be nodemend.
func (w writer) prefix() string {
	return "[" + strings.TrimSpace("nodemend "+w.cluster) + "] "
}

func (w writer) inFull(n Notice) string {
	if n.Summary != nil {
		return w.summary(n.Summary, maxSummaryRows)
	}
	return w.inDetail([]Notice{n})
}

func (w writer) inDetail(notices []Notice) string {
	blocks := make([]string, len(notices))
	for i, n := range notices {
		lines := []string{w.headline(n)}
		// A run of news about one fault names it once.
		if i == 0 || n.Node != notices[i-1].Node || n.Fault != notices[i-1].Fault || n.Node == "" {
			lines = append(lines, w.about(n.Fault, n.Pool))
		}
		lines = append(lines, inert(n.Message, maxMessageBytes, n.Node, n.Fault))
		for _, step := range n.Steps {
			lines = append(lines, w.stepTime(step.At, n.At)+" "+inert(step.Message, maxStepBytes, n.Node, n.Fault))
		}
		for _, command := range n.Commands {
			lines = append(lines, commandLine(command, n.Node, n.Fault)+"  # "+cmp.Or(w.words.effects[command.Move], command.Effect))
		}
		blocks[i] = strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
	}
	return w.prefix() + strings.Join(blocks, "\n\n")
}

func (w writer) headline(n Notice) string {
	line := w.titleOf(n)
	if n.Node != "" {
		line = name(n.Node) + w.words.colon + line
	}
	switch age := w.now.Sub(n.At); {
	case n.NeedsPerson && age >= lateAfter:
		return fmt.Sprintf(w.words.stillNeeded, line, text.Duration(age.Truncate(time.Minute)))
	case n.NeedsPerson:
		return fmt.Sprintf(w.words.needed, line)
	case n.settled():
		return fmt.Sprintf(w.words.settled, line, w.clock(n.At))
	case age >= lateAfter:
		return fmt.Sprintf(w.words.remark, line, w.clock(n.At))
	}
	return line
}

func (w writer) titleOf(n Notice) string {
	return cmp.Or(w.words.outcomes[n.Outcome], w.title(n.Reason, n.Step))
}

func (w writer) title(reason api.Reason, step api.Step) string {
	title := cmp.Or(w.words.title(reason), name(string(reason)))
	if (reason == api.ApprovalRequired || reason == api.RepairPlanUpdated) && step != "" {
		return fmt.Sprintf(w.words.remark, title, cmp.Or(w.words.steps[step], name(strings.ToLower(string(step)))))
	}
	return title
}

func (w writer) about(fault, pool string) string {
	var parts []string
	if fault != "" {
		parts = append(parts, fmt.Sprintf(w.words.fault, name(fault)))
	}
	if pool != "" {
		parts = append(parts, fmt.Sprintf(w.words.pool, poolName(pool)))
	}
	return strings.Join(parts, w.words.comma)
}

func (w writer) clock(at time.Time) string { return at.In(w.zone).Format("2006-01-02 15:04 MST") }

// stepTime adds the date to a step that wasn't on the day of the plan's end.
func (w writer) stepTime(at, end time.Time) string {
	if at = at.In(w.zone); at.Format(time.DateOnly) != end.In(w.zone).Format(time.DateOnly) {
		return at.Format("01-02 15:04")
	}
	return at.Format(time.TimeOnly)
}

func name(s string) string { return inert(s, maxNameBytes, s) }

func poolName(key string) string { return name(strings.TrimSuffix(key, "/")) }

// commandLine spares the names in a command, whose other words are ours or an administrator's, as is all of a pool's.
func commandLine(command advice.Command, node, fault string) string {
	if node != "" && strings.Contains(command.Line, "'") {
		return inert(command.Line, maxMessageBytes, node, fault)
	}
	return command.Line
}

// digest gathers like notices. A node that needs a person gets its command; others are only named.
func (w writer) digest(notices []Notice) string {
	type topic struct {
		title, fault, pool string
		needsPerson        bool
	}
	var order []topic
	groups := map[topic][]Notice{}
	var waiting []Notice
	for _, n := range notices {
		t := topic{w.titleOf(n), n.Fault, n.Pool, n.NeedsPerson}
		if n.settled() {
			t.title = fmt.Sprintf(w.words.settled, t.title, w.words.earlier)
		}
		if groups[t] == nil {
			order = append(order, t)
		}
		groups[t] = append(groups[t], n)
		if n.NeedsPerson {
			waiting = append(waiting, n)
		}
	}

	lines := []string{w.prefix() + fmt.Sprintf(w.words.digest, countNodes(notices), countNodes(waiting))}
	if oldest := slices.MinFunc(notices, func(a, b Notice) int { return a.At.Compare(b.At) }); w.now.Sub(oldest.At) >= lateAfter {
		lines[0] = fmt.Sprintf(w.words.remark, lines[0], fmt.Sprintf(w.words.since, w.clock(oldest.At)))
	}
	for _, t := range order {
		heading := t.title
		if about := w.about(t.fault, t.pool); about != "" {
			heading += w.words.dash + about
		}
		if t.needsPerson {
			heading = fmt.Sprintf(w.words.needed, heading)
		}
		lines = append(append(lines, "", heading), w.members(groups[t])...)
	}
	return strings.Join(append(lines, "", w.words.more), "\n")
}

func (w writer) members(group []Notice) []string {
	var lines, nodes []string
	seen := map[string]bool{}
	for _, n := range group {
		if seen[n.Node] {
			continue
		}
		seen[n.Node] = true
		if n.NeedsPerson && len(n.Commands) > 0 {
			lines = append(lines, firstCommand(n.Commands, n.Node, n.Fault))
		} else {
			nodes = append(nodes, name(n.Node))
		}
	}
	if len(nodes) > 0 {
		lines = append(lines, strings.Join(nodes, ", "))
	}
	return lines
}

// firstCommand is a line that names the node even where its command doesn't.
// With no room to say what a command does, only approve, which shows that and
// asks, is offered in place of why.
func firstCommand(commands []advice.Command, node, fault string) string {
	if commands[0].Move == advice.Approve {
		return commandLine(commands[0], node, fault)
	}
	return "nodemend why " + name(node)
}

func sample(language Language, now time.Time) Notice {
	return Notice{
		ID: fmt.Sprintf("test/%d", now.UnixMilli()), At: now.UTC(), Topic: api.TopicPlan, Severity: Info,
		Reason: TestAlert, Message: language.words().test,
	}
}
