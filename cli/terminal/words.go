package terminal

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/nodemend/nodemend/cli/explain"
	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/actions"
	"github.com/nodemend/nodemend/shared/provider"
	"github.com/nodemend/nodemend/shared/text"
)

// Words are the phrases of why, without their layout, so that the page can say the same. One that doesn't apply is empty.
type Words struct {
	Fuse     string `json:"fuse,omitempty"`
	Slots    string `json:"slots,omitempty"`
	Siblings string `json:"siblings,omitempty"`
	Until    string `json:"until,omitempty"`
	// Keeping and Cost are for a machine that waits for parts.
	Keeping string `json:"keeping,omitempty"`
	Cost    string `json:"cost,omitempty"`
	// Faults holds a few lines for each.
	Faults  [][]string `json:"faults,omitempty"`
	Policy  string     `json:"policy"`
	Cloud   string     `json:"cloud,omitempty"`
	Machine string     `json:"machine"`
	// Memory tells of probation and past incidents.
	Memory []string `json:"memory,omitempty"`
}

// Words puts an explanation into words.
func (s Screen) Words(e explain.Explanation) Words {
	words, wait := Words{Policy: policyWords(e), Machine: machine(e.Machine), Memory: memoryWords(e)}, e.Wait
	if pool := wait.Pool; pool != nil && e.Reason == api.FuseOpen {
		words.Fuse = fmt.Sprintf("%d of %s faulty; it allows %d", pool.Faulty, text.Count(pool.Size, "node"), pool.FuseLimit)
	} else if pool != nil {
		words.Slots = fmt.Sprintf("%d of %d in use, %s in the queue", pool.SlotsInUse, pool.Slots, text.Count(pool.Waiting, "node"))
	}
	if wait.HyperNode != "" {
		words.Siblings = "the hypernode " + wait.HyperNode + " is repaired whole"
	}
	if !wait.Until.IsZero() {
		words.Until = s.Deadline(wait.Until, e.At) + ", when " + wait.Then
	}
	if e.Parts != nil {
		words.Keeping, words.Cost = e.Parts.Keeping(), e.Parts.Cost(e.At)
	}
	for _, fault := range e.Faults {
		words.Faults = append(words.Faults, append([]string{faultWords(fault, e.At)}, fault.Evidence...))
	}
	if e.Plan != nil && e.Plan.LastCall != nil && e.Attention != explain.Held {
		words.Cloud = s.callWords(e.Plan.LastCall, e.At)
	}
	return words
}

func faultWords(fault explain.Fault, now time.Time) string {
	line := fault.Name
	if fault.Meaning != "" {
		line += " (" + fault.Meaning + ")"
	}
	if fault.Device != nil {
		line += " on " + fault.Device.String()
	}
	if fault.State == api.Active {
		return line + ", for " + age(now.Sub(fault.Since))
	}
	return line + ", now " + lower(fault.State)
}

func policyWords(e explain.Explanation) string {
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
		return policy
	}
	rule := "the defaults"
	if e.Plan.Rule > 0 {
		rule = fmt.Sprintf("rule %d", e.Plan.Rule)
	}
	repair := cmp.Or(e.Plan.Command, actions.Of(e.Plan.Action).Noun, string(e.Plan.Action))
	if e.Plan.ErasesDisks {
		repair += ", which can erase local disks"
	}
	return policy + ", " + rule + ": " + repair
}

var callOutcomes = map[api.CallOutcome]string{
	api.CallIntended: "no answer", api.CallAccepted: "accepted", api.CallRefused: "refused",
	api.CallLost: "never arrived", api.CallAbandoned: "given up, with its effect unknown",
}

func (s Screen) callWords(call *explain.Call, now time.Time) string {
	line := fmt.Sprintf("%s at %s: %s", call.Action, s.clock(call.At, now), cmp.Or(callOutcomes[call.Outcome], string(call.Outcome)))
	if call.Ref != "" {
		line += " as " + call.Ref
	}
	if call.Said != "" {
		line += ": " + call.Said
	}
	return line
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
	if m.Kind == provider.Other {
		parts[2] = "outside Alibaba Cloud"
	}
	return strings.Join(parts, ", ")
}
