package triage

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/core/plans"
	"github.com/nodemend/nodemend/shared/core/view"
	"github.com/nodemend/nodemend/shared/text"
)

// A fault that comes and goes, or that a health check has shown again, stands though its source says that it is over.
// It is tracked as its source has it, between lower and uphold.

// lower shows each upheld fault as its source last had it, and lets go of those that have had their answer.
func lower(v *view.View) {
	for i := range v.Status().Faults {
		f := &v.Status().Faults[i]
		if f.InLull() {
			f.State = api.Ended
		}
		if f.Upheld != nil && !stillUpheld(v, f) {
			f.Upheld, f.Onsets = nil, nil
		}
	}
}

func stillUpheld(v *view.View, f *api.Fault) bool {
	plan, h := v.Plan(), v.Handling(f)
	switch {
	case faults.NewBoot(v.Node, f.Upheld.BootID):
		return false
	case f.Upheld.After == "" && (h.Count == 0 || len(f.Onsets) == 0):
		return false
	case plan != nil && plan.Fault == f.Name:
		return plan.ID == f.Upheld.After || plan.Milestones.Repaired == nil
	case f.Upheld.After != "":
		return plan != nil // It waits behind another fault.
	}
	return plan != nil && !f.LeftToPerson || !v.Reached(f.Onsets[len(f.Onsets)-1].Add(h.Within))
}

// uphold counts each fault's onsets, and raises again those that must stand.
func uphold(v *view.View) {
	for i := range v.Status().Faults {
		f := &v.Status().Faults[i]
		if countOnset(v, f); f.Upheld == nil {
			continue
		}
		if f.Upheld.Lull = f.State == api.Ended; f.Upheld.Lull {
			f.State = api.Active
		}
	}
}

func countOnset(v *view.View, f *api.Fault) {
	if f.State != api.Active && len(f.Onsets) == 0 || f.Event != nil || f.Test {
		return
	}
	h := v.Handling(f)
	if h.Count == 0 {
		f.Onsets = nil
		return
	}
	if inRepair := v.Plan() != nil && plans.RepairBegun(v.Plan()); f.State == api.Active && !f.Counted {
		if f.Counted = true; !inRepair && !Explained(v, f) {
			f.Onsets = append(f.Onsets[max(0, len(f.Onsets)+1-h.Count):], f.Since)
		}
	}
	if f.Upheld != nil {
		return
	}
	f.Onsets = slices.DeleteFunc(f.Onsets, func(at metav1.MicroTime) bool { return v.Now.Sub(at.Time) > h.Within })
	if f.State == api.Active && len(f.Onsets) >= h.Count {
		f.Upheld = &api.Upheld{Because: fmt.Sprintf("it has come %d times within %s", len(f.Onsets), text.Duration(h.Within)), BootID: v.BootID()}
	}
}

// UpholdAfterCheck has the open plan's fault stand again, for a health check that the node has failed.
func UpholdAfterCheck(v *view.View, f *api.Fault) {
	f.Upheld = &api.Upheld{Because: "the node has failed its health check", BootID: v.BootID(), After: v.Plan().ID, Lull: true}
	f.State, f.Due, f.BootID, f.Latched = api.Active, true, v.BootID(), false
}
