package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/core/marks"
	"github.com/nodemend/nodemend/shared/core/policy"
	"github.com/nodemend/nodemend/shared/provider"
	"github.com/nodemend/nodemend/shared/provider/providers"
)

// Fault is a fault with what is known of it.
type Fault struct {
	Name string `json:"name"`
	// Meaning is the catalogue's few words on it.
	Meaning string `json:"meaning,omitempty"`
	// Device is the part of the machine that has it, if its source says.
	Device *api.Device    `json:"device,omitempty"`
	State  api.FaultState `json:"state"`
	Source api.Source     `json:"source"`
	Since  time.Time      `json:"since"`
	// Evidence quotes the source, and says what would end the fault.
	Evidence []string `json:"evidence,omitempty"`
}

var sources = map[api.Source]string{
	api.FromCondition: "the Node's Condition", api.FromReport: "the report", api.FromCloud: "the cloud",
	api.FromDiagnosis: "the diagnosis", api.FromRequest: "the request", api.FromAgent: "the agent", api.FromResources: "the Node",
}

// againstThePast are the faults that are only a difference from what the machine had.
var againstThePast = []string{"NvidiaDeviceLost", "NvidiaNVSwitchLost", "NvidiaPCIeLinkNarrowed", "RDMAPortDown", "RDMAPortVanished", "RDMAPortSlowed"}

var diagnoses = map[api.Verdict]string{
	"":                  "the cloud's deep diagnosis is running",
	api.HardwareFault:   "the cloud's deep diagnosis found a hardware fault",
	api.NoHardwareFault: "the cloud's deep diagnosis found no hardware fault",
	api.NoVerdict:       "the cloud's deep diagnosis gave no verdict",
}

// faultsOf lists the faults that stand, after the one that the open plan is for.
func faultsOf(status *api.RepairPlanStatus, owner *policy.Policy, now time.Time) []Fault {
	catalogue := faults.Builtin()
	if owner != nil {
		catalogue = owner.Catalogue
	}
	var all []Fault
	for i, fault := range status.Faults {
		plan := status.OpenPlan()
		planned := plan != nil && &status.Faults[i] == status.FindFaultOn(plan.Fault, plan.EventID, plan.Device)
		if fault.State == api.Ended && !planned {
			continue
		}
		told := Fault{Name: word(fault.Name), State: word(fault.State), Source: word(fault.Source), Since: fault.Since.UTC(), Evidence: evidence(&fault, now)}
		if d := fault.Device; d != nil {
			told.Device = new(cleanDevice(*d))
		}
		if d := catalogue.Find(fault.Name); d != nil {
			told.Meaning = d.Summary
		}
		if planned || plan == nil && fault.Name == status.Fault {
			all = slices.Insert(all, 0, told)
		} else {
			all = append(all, told)
		}
	}
	return all
}

func evidence(fault *api.Fault, now time.Time) []string {
	var lines []string
	add := func(format string, args ...any) { lines = append(lines, sentence(fmt.Sprintf(format, args...))) }
	source := cmp.Or(sources[fault.Source], "its source")
	switch reason, message := word(fault.Reason), sentence(fault.Message); {
	case fault.Event != nil:
		if !strings.Contains(message, fault.Event.ID) || !strings.Contains(message, fault.Event.Phase) {
			add("the cloud's event %s is %s", word(fault.Event.ID), word(fault.Event.Phase))
		}
		if message != "" {
			add("%s", message)
		}
		if start := fault.Event.NotBefore; start != nil && faults.Phase(fault.Event.Phase).Waiting() && start.After(now) {
			add("left alone, the cloud starts at %s, drained or not", start.UTC().Format("2006-01-02 15:04 UTC"))
		}
		if fault.Event.UnclearStatus != "" {
			add("the cloud now calls it %q, which nodemend doesn't know", word(fault.Event.UnclearStatus))
		}
	case reason != "" && message != "":
		add("%s says %s: %s", source, reason, message)
	case reason != "" || message != "":
		add("%s says: %s", source, reason+message)
	default:
		add("raised by %s", source)
	}
	if fault.Diagnosis != nil {
		add("%s", cmp.Or(diagnoses[fault.Diagnosis.Verdict], diagnoses[api.NoVerdict]))
	}
	switch {
	case fault.State == api.Ended && fault.Dismissed:
		add("a person dismissed it")
	case fault.State == api.Ended:
	case fault.State == api.Stale:
		add("the reading is from before this boot, and its detector hasn't spoken since")
	case fault.Source == api.FromAgent && fault.State == api.Active && slices.Contains(againstThePast, fault.Name):
		add("it ends when the part is well again; if the machine was changed on purpose, nodemend rebaseline accepts that")
	case fault.Source == api.FromAgent && fault.State == api.Active:
		add("it ends when the agent sees it end, with a new boot, or with a dismissal")
	case fault.Latched:
		add("only a new boot or a dismissal ends it")
	}
	return lines
}

// Machine is the node as Kubernetes sees it.
type Machine struct {
	Ready bool `json:"ready"`
	// CordonedBy is empty if the node takes pods.
	CordonedBy api.Cordoner  `json:"cordonedBy,omitempty"`
	Kind       provider.Kind `json:"kind"`
	// ID is the cloud's name for the machine.
	ID string `json:"id,omitempty"`
}

func machineOf(node *corev1.Node) *Machine {
	if node == nil {
		return nil
	}
	inCloud := providers.Identify(node)
	machine := &Machine{Ready: faults.IsReady(node), Kind: inCloud.Kind, ID: inCloud.ID}
	if marks.OurCordon(node) {
		machine.CordonedBy = api.CordonOurs
	} else if node.Spec.Unschedulable {
		machine.CordonedBy = api.CordonTheirs
	}
	return machine
}
