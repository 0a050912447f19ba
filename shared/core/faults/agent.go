package faults

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/devices"
	"github.com/nodemend/nodemend/shared/core/marks"
	"github.com/nodemend/nodemend/shared/text"
)

const (
	// Heartbeat is how often an agent with no news writes, and Silence how long it takes to miss two.
	Heartbeat = 5 * time.Minute
	Silence   = 2*Heartbeat + 2*time.Minute

	// maxFindings and maxFaults bound what a node can put in its own record. Beyond the second, a fault names no device.
	maxFindings, maxFaults = 256, 100
)

var bySureness = []api.FindingState{api.Over, api.Old, api.Unconfirmed, api.Standing}

// checkup returns the findings that the catalogue knows, made clean, and whether they are of the boot that the Node shows.
func (c Catalogue) checkup(node *corev1.Node) (findings []api.Finding, exists, current bool) {
	checkup, exists := marks.Checkup(node)
	for _, f := range text.First(checkup.Findings, maxFindings) {
		if d := c.Find(f.Name); d != nil && d.Owner == ByDetector && slices.Contains(bySureness, f.State) {
			if f.Device != nil {
				f.Device, _ = devices.Read(*f.Device)
			}
			findings = append(findings, f)
		}
	}
	return findings, exists, exists && checkup.BootID == node.Status.NodeInfo.BootID
}

// surest returns the finding that says the most of a fault, the latest of its kind, or nil.
func surest(status *api.RepairPlanStatus, f *api.Fault, findings []api.Finding) (best *api.Finding) {
	for i := range findings {
		finding := &findings[i]
		if finding.Name != f.Name || status.FindFaultOn(f.Name, "", finding.Device) != f {
			continue
		}
		if best == nil || cmp.Or(slices.Index(bySureness, finding.State)-slices.Index(bySureness, best.State), finding.At.Compare(best.At.Time)) > 0 {
			best = finding
		}
	}
	return best
}

// shownBy returns the findings by which the agent says now that the node has a fault.
func (c Catalogue) shownBy(f *api.Fault, node *corev1.Node) []api.Finding {
	if !marks.MayHaveFindings(node) {
		return nil
	}
	findings, _, current := c.checkup(node)
	return slices.DeleteFunc(findings, func(finding api.Finding) bool {
		same := finding.Name == f.Name && (f.Device == nil || finding.Device == nil || f.Device.Is(finding.Device))
		return !current || !same || finding.State != api.Standing && finding.State != api.Old
	})
}

// found returns when the agent last found the fault, or nil.
func (c Catalogue) found(f *api.Fault, node *corev1.Node) (at *metav1.MicroTime) {
	for _, finding := range c.shownBy(f, node) {
		if at == nil || finding.At.After(at.Time) {
			at = &finding.At
		}
	}
	return at
}

// Mended takes a delegate's word that a repair has kept the boot and helped. Whoever can look at the fault again has the last word.
func (c Catalogue) Mended(f *api.Fault, node *corev1.Node) {
	d := c.Of(f)
	condition := Condition(node, d.conditionType)
	detected := d.judge(condition) == bad && condition.Reason != api.AgentReason && !marks.RaisedConditions(node)[d.conditionType].Is(condition)
	switch {
	case f.Source == api.FromCondition:
		f.Latched = false
	case f.Source == api.FromResources, f.Source == api.FromBMC, slices.ContainsFunc(c.shownBy(f, node), func(finding api.Finding) bool { return finding.Line == 0 }):
	case f.Source == api.FromAgent && detected:
		f.Source, f.Latched, f.Reading, f.FoundAt = api.FromCondition, false, readingOf(condition), c.found(f, node)
	default:
		c.Dismiss(f, node)
	}
}

// Dismissals lists the logged findings that the agent still has of faults that were ended without it. Their Conditions would stay for the boot.
func (c Catalogue) Dismissals(status *api.RepairPlanStatus, node *corev1.Node) (all []api.Dismissal) {
	for i := range status.Faults {
		if f := &status.Faults[i]; f.FoundAt != nil && !NewBoot(node, f.BootID) {
			for _, finding := range c.shownBy(f, node) {
				if finding.Line > 0 && !finding.At.After(f.FoundAt.Time) && len(all) < maxFaults {
					all = append(all, api.Dismissal{Name: f.Name, Part: text.Clean(finding.Part, 80), At: finding.At})
				}
			}
		}
	}
	return all
}

// AwaitedPorts names the ports that the node had, and to which its agent still gives time to come up after the boot.
func AwaitedPorts(node *corev1.Node) string {
	if checkup, _ := marks.Checkup(node); checkup.BootID == node.Status.NodeInfo.BootID {
		return text.Clean(text.List(checkup.Awaited, 3), 200)
	}
	return ""
}

func (t *tracker) trackAgent(c Catalogue) {
	open := func(f api.Fault) bool { return f.Source == api.FromAgent && f.State != api.Ended }
	if !marks.MayHaveFindings(t.node) && !slices.ContainsFunc(t.status.Faults, open) {
		return
	}
	findings, exists, current := c.checkup(t.node)
	if !current {
		findings = nil
	}
	// The agent can tell of a reboot before the kubelet does.
	agentInOtherBoot := exists && !current && t.node.Status.NodeInfo.BootID != ""
	for _, finding := range findings {
		if finding.State == api.Standing || finding.State == api.Old {
			t.hear(c.Find(finding.Name), finding)
		}
	}
	for i := range t.status.Faults {
		f := &t.status.Faults[i]
		if !open(*f) {
			continue
		}
		// Within a boot, only the agent's word ends a fault. Its silence may be a lost memory.
		switch finding, rebooted := surest(t.status, f, findings), NewBoot(t.node, f.BootID) || agentInOtherBoot; {
		case finding == nil && !rebooted, finding != nil && (finding.State == api.Standing || finding.State == api.Old):
		case finding == nil && exists && !current, finding != nil && finding.State == api.Unconfirmed:
			f.State = api.Stale
		default:
			f.State, f.Reading = api.Ended, readingOf(Condition(t.node, f.Name))
		}
	}
}

// hear raises a fault, or takes over one that another source has raised: the agent knows its device, and when it is over.
func (t *tracker) hear(d *Definition, finding api.Finding) {
	if len(t.status.Faults) >= maxFaults && t.status.FindFaultOn(d.Name, "", finding.Device) == nil {
		finding.Device = nil
	}
	message := finding.Evidence
	if len(finding.Pods) > 0 {
		message = text.Clean(message, MaxMessage-100) + " (in use by " + text.List(finding.Pods, 2) + ")"
	}
	f, old := t.status.FindFaultOn(d.Name, "", finding.Device), finding.State == api.Old
	switch {
	case f == nil || f.Test || f.State != api.Ended && NewBoot(t.node, f.BootID):
	case f.FoundAt != nil && !NewBoot(t.node, f.BootID) && !finding.At.After(f.FoundAt.Time), f.State != api.Ended && old:
		return
	case f.State == api.Active:
		if f.Source != api.FromAgent {
			f.Source, f.Reason, f.Message, f.Reading, f.Signal = api.FromAgent, "", text.Clean(message, MaxMessage), nil, nil
		}
		if finding.Device != nil && (f.Device == nil || f.Device.UUID == "" && finding.Device.UUID != "") {
			f.Device = finding.Device
		}
		return
	}
	f = Raise(t.status, api.Fault{
		Name: d.Name, Source: api.FromAgent, Device: finding.Device, Since: metav1.NewMicroTime(t.now),
		BootID: t.node.Status.NodeInfo.BootID, Latched: d.Family == api.FamilyGPU, Message: message,
	})
	if old {
		f.State, f.Latched = api.Unclear, false
		t.leftovers = append(t.leftovers, *f)
	}
}

// agentKnowsBetter reports whether a detector's Condition only repeats what the agent has, or has seen end.
func (t *tracker) agentKnowsBetter(name string, condition *corev1.NodeCondition) bool {
	return slices.ContainsFunc(t.status.Faults, func(f api.Fault) bool {
		return f.Name == name && f.Source == api.FromAgent && (f.State == api.Active || f.State == api.Stale || f.State == api.Ended && sameSpell(f.Reading, readingOf(condition)))
	})
}

// AgentSilent reports whether a Ready node has had an agent, and that has missed two heartbeats or said nothing in this boot.
// A time far ahead counts too, since it could hide any silence.
func AgentSilent(node *corev1.Node, now time.Time) bool {
	checkup, exists := marks.Checkup(node)
	unheard := now.Sub(checkup.At.Time).Abs() > Silence || NewBoot(node, checkup.BootID) && now.Sub(ReadySince(node, now)) > Heartbeat
	return exists && IsReady(node) && unheard
}
