package triage

import (
	"time"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/actions"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/core/marks"
	"github.com/nodemend/nodemend/shared/core/plans"
	"github.com/nodemend/nodemend/shared/core/view"
)

// Track brings the record's faults up to date with the Node.
func Track(v *view.View) {
	if v.Policy() == nil && len(v.Owner.Rivals) == 0 && v.Blank() && !marks.OurCordon(v.Node) {
		return
	}
	lower(v)
	carryAcrossOwnReboot(v)
	carryPlannedWork(v)
	for _, leftover := range v.Catalogue().Track(v.Status(), v.Node, v.Now, func(f *api.Fault) time.Duration { return v.Handling(f).For }) {
		v.Note(api.TopicPlan, api.ReadingUnclear, leftover.Name, UnclearReading(&leftover))
	}
	trackShortages(v)
	uphold(v)
	MarkDue(v)
	noteLooks(v)
}

// carryAcrossOwnReboot keeps a GPU fault that needs a person, and came too late to stop the reboot for another.
func carryAcrossOwnReboot(v *view.View) {
	plan := v.Plan()
	if plan == nil || !actions.Of(plan.Action()).OnlyBoots || !plans.RepairBegun(plan) || len(plan.Calls) == 0 || !faults.NewBoot(v.Node, plan.BootID) {
		return
	}
	for i := range v.Status().Faults {
		f := &v.Status().Faults[i]
		if h := v.Handling(f); f.Name != plan.Fault && f.Latched && f.State == api.Active && !f.Test && f.BootID == plan.BootID && h.Acts() && actions.First(h.Procedure).ByHand {
			f.BootID = v.BootID()
		}
	}
}

// carryPlannedWork keeps a request from ending with a boot that wasn't its own doing.
func carryPlannedWork(v *view.View) {
	f, plan := v.FirstFault(PlannedWork), v.Plan()
	if f != nil && faults.NewBoot(v.Node, f.BootID) && (plan == nil || plan.Fault != f.Name || len(plan.Calls) == 0) {
		f.BootID = v.BootID()
	}
}

// noteLooks keeps a record of looking at a Condition that is rewritten, until its fault has lasted its threshold.
func noteLooks(v *view.View) {
	for i := range v.Status().Faults {
		f := &v.Status().Faults[i]
		if f.State != api.Active || f.Due || f.LookedAt == nil || Explained(v, f) {
			continue
		}
		every := faults.LookEvery(v.Handling(f).For)
		if v.Reached(f.LookedAt.Add(every)) {
			f.LookedAt = v.Stamp()
			v.Reached(v.Now.Add(every))
		}
	}
}

// MarkDue notes each fault that has lasted its threshold, once.
func MarkDue(v *view.View) {
	for i := range v.Status().Faults {
		f := &v.Status().Faults[i]
		if f.State != api.Active || f.Due || Explained(v, f) || !Lasted(v, f) {
			continue
		}
		f.Due = true
		if !f.Test {
			f.Crossings = append(f.Crossings[max(0, len(f.Crossings)+1-maxCrossings):], *v.Stamp())
		}
		tell := !overshadowed(v, f)
		if tell && v.Catalogue().Of(f).Family == api.FamilyGPU && f.Source != api.FromDiagnosis {
			v.Note(api.TopicGPU, api.GPUFaultDetected, f.Name, Describe(v, f)+"."+companionWords(v, f))
		}
		if climbIfReturned(v, f); tell {
			noteInaction(v, f)
		}
	}
}

// noteInaction tells of a fault that has just become due and gets no plan.
func noteInaction(v *view.View, f *api.Fault) {
	reason, message := Inaction(v, f)
	if reason.Told() {
		v.Note(api.TopicPlan, reason, f.Name, message)
	}
	if s := v.Status(); reason == api.ObserveMode {
		s.History = append(s.History, api.Summary{
			ID: v.NewID(), Fault: f.Name, EventID: f.EventID(), Device: f.Device.DeepCopy(), Action: v.Handling(f).Procedure.Action, Pool: v.PoolKey(),
			Outcome: api.Observed, Machine: s.Machine, GPUs: plans.GPUsOf(v.Node), CreatedAt: f.Since, EndedAt: *v.Stamp(),
		})
	}
}
