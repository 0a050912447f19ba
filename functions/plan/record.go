package plan

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/drains"
	"github.com/nodemend/nodemend/shared/core/hypernodes"
	"github.com/nodemend/nodemend/shared/core/plans"
	"github.com/nodemend/nodemend/shared/core/pods"
	"github.com/nodemend/nodemend/shared/core/view"
	"github.com/nodemend/nodemend/shared/text"
)

// Survey records what a drain would meet. A plan does so before it asks for a slot. It returns the pods that must not be disrupted.
func Survey(v *view.View, running []corev1.Pod) (protected []*corev1.Pod) {
	plan := v.Plan()
	left := pods.Sort(running, v.Node, &plan.Drain, v.Now)
	plan.Work = &api.Work{}
	if !drains.StopsPods(v) {
		return nil
	}
	plan.Work.Busy = len(left.Evict) > 0
	for _, gang := range text.First(pods.Gangs(left.Evict), drains.MaxNamed) {
		plan.Work.Gangs = append(plan.Work.Gangs, gang.Name)
	}
	if !v.Procedure().IgnoreDoNotDisrupt {
		protected = pods.Protected(left.Evict)
		plan.Work.Protected, plan.Work.Fragile = firstNames(protected), firstNames(pods.Fragile(left.Evict))
	}
	return protected
}

func firstNames(all []*corev1.Pod) (names []string) {
	for _, pod := range text.First(all, drains.MaxNamed) {
		names = append(names, pods.Name(pod))
	}
	return names
}

// protects reports whether any of a sibling's pods would put its hypernode's repair off.
func protects(v *view.View, running []corev1.Pod) bool {
	return drains.StopsPods(v) && !hypernodes.Admitted(v) && len(drains.Protected(v, pods.Sort(running, v.Node, &api.DrainProgress{}, v.Now))) > 0
}

// Confirm makes the slot final.
func Confirm(v *view.View) {
	plan := v.Plan()
	plan.Slot.Confirmed, plan.Milestones.Admitted = true, v.Stamp()
	spendRepair(v)
	v.Progress("Took a slot in the pool %s.", plan.PoolName())
}

// WaitForSlot steps back, and says that the pool is full.
func WaitForSlot(v *view.View, slots int) {
	plans.FreeSlot(v)
	plan := v.Plan()
	message := "Waiting for a slot: the pool " + plan.PoolName() + " repairs " + text.Count(slots, "node") + " at a time."
	if limit := v.Policy().Counted(plan.Pool).OutOfServiceLimit; limit > 0 && limit < slots+2 {
		message += fmt.Sprintf(" It may have %d out of service.", limit)
	}
	if plan.Work != nil && len(plan.Work.Gangs) > 0 {
		message += " The faulty nodes of the " + plan.Work.Gangs[0] + " take theirs together where they fit, so that it restarts once."
	}
	v.Say(api.ParallelLimitReached, message)
}

func spendRepair(v *view.View) {
	s := v.Status()
	s.Admissions = slices.DeleteFunc(s.Admissions, func(a api.Admission) bool { return v.Now.Sub(a.At.Time) > plans.RepairSpan })
	s.Admissions = append(s.Admissions[max(0, len(s.Admissions)+1-plans.MaxKept):], api.Admission{Pool: v.Plan().PoolKey(), Repair: plans.RepairOf(v.Record), At: *v.Stamp()})
}

// withinRepairBudget counts the last hour's repairs and those being admitted, this one among them.
func withinRepairBudget(v *view.View, records []api.RepairPlan) bool {
	pool, repairs := v.Plan().PoolKey(), map[string]bool{plans.RepairOf(v.Record): true}
	for i := range records {
		if s := &records[i].Status; s.SlotPool == pool && !s.Plan.Confirmed() {
			repairs[plans.RepairOf(&records[i])] = true
		}
		for _, admission := range records[i].Status.Admissions {
			if admission.Pool == pool && v.Now.Sub(admission.At.Time) < plans.RepairSpan {
				repairs[admission.Repair] = true
			}
		}
	}
	budget := v.Policy().Spec.Budgets.RepairsPerHour
	return budget == 0 || len(repairs) <= budget || hypernodes.Admitted(v)
}
