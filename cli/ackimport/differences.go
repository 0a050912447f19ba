package ackimport

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/core/policy"
	"github.com/nodemend/nodemend/shared/text"
)

// noteDifferences says what will not be as under ACK, as far as it concerns this policy.
func (im *importer) noteDifferences(p *api.RepairPolicy) {
	im.note("The mode is Observe, so nothing is repaired yet. Turn off ACK's auto repair for these pools before you set Enforce.")
	im.note("A node is returned only after it has stayed healthy for 1m; it also needs all the devices that it had, and after a reboot a new boot ID.")
	im.note("A fault that returns within 1h of its repair is left to a person, and another fault waits 10m after a repair.")
	if p.Spec.MaxParallel != nil {
		im.note("In ACK one failed repair stops the pool. In nodemend it keeps its own slot, and the other slots go on.")
	}
	hasFuse := *p.Spec.Fuse != policy.NoLimit
	if isPercentage(p.Spec.MaxParallel) || hasFuse && isPercentage(p.Spec.Fuse) {
		im.note("Percentages round down, to at least 1. How ACK rounds them is not documented.")
	}
	if hasFuse {
		im.note("The fuse counts a node from the first sight of its fault, doesn't count ECS's announced maintenance, and closes after 5m within the limit.")
	}
	im.note("ACK's own choices are written out, where nodemend's defaults are more careful: drain.onTimeout, drain.evictFragile, drain.always, fuse, maxOutOfService, probation and repeats. Remove a line to get the default.")
	for i, rule := range p.Spec.Rules {
		if rule.Repair.AllowDataLoss {
			im.note("%s: rule %d can erase local disks without asking, as it does in ACK (%s). Remove repair.allowDataLoss to be asked first.",
				p.Name, i+1, text.List(rule.Faults, 2))
		}
		if slices.Contains(rule.Faults, "NvidiaXID31Error") {
			im.note("%s: rule %d reboots on Xid 31, as it does in ACK, though that is mostly an application's bug.", p.Name, i+1)
		}
		if rule.Cordon.Approval || rule.Drain.Approval || rule.Repair.Approval || rule.Uncordon.Approval {
			im.note("An approval label counts only if it is set after nodemend has asked.")
		}
		if names(rule, func(d *faults.Definition) bool { return d.Action == api.ActionCommand }) {
			im.note("System faults run nodemend's own commands, since ACK's are not published. For Ready that restarts the kubelet only. Set repair.command to change one.")
		}
		if names(rule, func(d *faults.Definition) bool { return d.Family == api.FamilySystem }) {
			im.note("A system fault on a node that someone else has cordoned waits for approval.")
		}
		if names(rule, func(d *faults.Definition) bool { return d.Family == api.FamilyGPU }) {
			im.note("A GPU fault ends only with a new boot or a person's word, even if its Condition clears.")
		}
		if names(rule, func(d *faults.Definition) bool { return d.Name == faults.GPUUnavailable }) {
			im.note("The family gpu also has faults that ACK doesn't repair, such as GPUUnavailable and those of nodemend's agent.")
		}
		if names(rule, ofHyperNode) {
			im.note("A hypernode takes a slot for each member, so maxParallel must be at least its size, as in ACK; hyperNodeMayExceed lifts that.")
		}
	}
}

func isPercentage(limit *intstr.IntOrString) bool { return limit != nil && limit.Type == intstr.String }
