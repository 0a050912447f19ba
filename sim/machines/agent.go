package machines

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/agent"
	"github.com/nodemend/nodemend/shared/core/marks"
)

const (
	lookEvery = 10 * time.Second
	// restAfter is longer than any fault takes to end. Further looks at sound hardware would change nothing, and slow a simulation down.
	restAfter = 35 * time.Minute
	keptLines = 1000
)

// guard runs the real agent on a simulated machine.
type guard struct {
	// running is nil until the agent has started, and stopped keeps it so.
	running *agent.Agent
	stopped bool
	sysfs   agent.Sysfs

	// log is the kernel's ring, written is the count of all its records in this boot, and read of those that the agent has had.
	log           []string
	written, read int

	lookedAt, unwellAt time.Time
}

// Log writes a message to a machine's kernel log.
func (f *Fleet) Log(node, message string) {
	f.change(node, func(m *machine) { m.logLine(message, f.options.Now()) })
}

// StopAgent ends a machine's agent, until StartAgent.
func (f *Fleet) StopAgent(node string) {
	f.change(node, func(m *machine) { m.guard.running, m.guard.stopped = nil, true })
}

// StartAgent starts a machine's agent afresh.
func (f *Fleet) StartAgent(node string) {
	f.change(node, func(m *machine) { m.guard.running, m.guard.stopped = nil, false })
}

func (m *machine) logLine(message string, now time.Time) {
	g := &m.guard
	g.log = append(g.log[max(0, len(g.log)+1-keptLines):], fmt.Sprintf("4,%d,%d,-;%s", g.written, now.Sub(m.upSince).Microseconds(), message))
	g.written++
}

// logAilments has the kernel tell of each fault once in a boot.
func (m *machine) logAilments(now time.Time) {
	for _, a := range m.ailments {
		if a.present(now) && !a.logged && m.agentSees(a.name) {
			for _, line := range kernelLines(a.name, a.device) {
				m.logLine(line, now)
			}
			a.logged = true
		}
	}
}

// runAgent lets the agent read what is new, and returns the Node as it would write it, or nil.
func (f *Fleet) runAgent(m *machine, node *corev1.Node, now time.Time) *corev1.Node {
	g := &m.guard
	if m.logAilments(now); !m.Agent || g.stopped {
		return nil
	}
	if g.running == nil {
		last, _ := marks.Checkup(node)
		g.running, g.sysfs, g.read, g.lookedAt = agent.New(agent.Boot{ID: m.bootID(), At: m.upSince}, last), agent.Sysfs{}, 0, time.Time{}
	}
	for _, line := range g.log[max(0, len(g.log)-(g.written-g.read)):] {
		g.running.SeeRecord(agent.ParseRecord(line, 0), now)
	}
	g.read = g.written
	if slices.ContainsFunc(m.ailments, func(a *ailment) bool { return m.agentSees(a.name) && kernelLines(a.name, 0) == nil }) {
		g.unwellAt = now
	}
	every := cmp.Or(f.options.LookEvery, lookEvery)
	if g.lookedAt.IsZero() || now.Sub(g.unwellAt) < restAfter && f.reached(m.Name, g.lookedAt.Add(every), now) {
		g.sysfs.Root, g.lookedAt = m.sysfs(now), now
		g.running.SeeHardware(g.sysfs.Read(), now)
		g.running.SeeAnswer(agent.ParseAnswer(m.nvidiaSMI(now)), now)
		f.reached(m.Name, now.Add(every), now)
	}
	if g.running.WantsHolders(node.Spec.Unschedulable) {
		g.running.SeeHolders(m.holders(f.backend.ReadPods(m.Name)), "", now)
	}
	edited := g.running.Edit(node, now)
	f.reached(m.Name, g.running.NextHeartbeat(), now)
	return edited
}
