// Package power follows a machine from the moment that it is switched off until it is on again, and says when it may be
// fenced. That is kept apart from the plan, so that nothing which becomes of the plan or its policy can leave it off.
package power

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/core/marks"
	"github.com/nodemend/nodemend/shared/core/plans"
	"github.com/nodemend/nodemend/shared/core/view"
	"github.com/nodemend/nodemend/shared/text"
)

const (
	// callLasts is how long after its intent a call to switch can still arrive.
	callLasts = 70 * time.Second
	// switchTime is how long a provider gets to show that it has switched.
	switchTime = 3 * time.Minute
	// watchTime is how long a provider that hasn't switched a machine off may yet do so.
	watchTime = time.Hour
	// clearTime outlasts the six minutes after which Kubernetes detaches a volume by force in any case.
	clearTime = 10 * time.Minute
	// wordLasts is how long a person's word that a machine is off is good for a fence.
	wordLasts = 10 * time.Minute
)

// Begin notes the intent to switch the open plan's machine off.
func Begin(v *view.View) {
	v.Status().Power = &api.Power{
		ID: v.Plan().ID, Stage: api.SwitchingOff, Since: *v.Stamp(), Route: v.Plan().Route.DeepCopy(),
		NodeUID: v.Node.UID, BootID: v.BootID(), QuietAt: quiet(v),
	}
}

func quiet(v *view.View) *metav1.MicroTime { return new(metav1.NewMicroTime(v.Now.Add(callLasts))) }

// Answered notes that the call to switch off is no longer on its way, and whether it was taken.
func Answered(v *view.View, planID string, taken bool) {
	switch off := v.Status().Power; {
	case off == nil || off.ID != planID:
	case taken:
		off.QuietAt = nil
	case off.Stage == api.SwitchingOff:
		v.Status().Power = nil
	}
}

func enter(v *view.View, stage api.PowerStage) {
	off := v.Status().Power
	off.Stage, off.Since, off.Told = stage, *v.Stamp(), false
}

// HoldsUp reports whether the open plan would send something to a machine that must stay as it is.
func HoldsUp(v *view.View) bool {
	return v.Status().Power != nil && !v.ByHand() && v.Plan().Recurrence == ""
}

// sameSpell reports whether the Node is the one that was switched off, and hasn't booted since.
func sameSpell(v *view.View) bool {
	off := v.Status().Power
	return v.Node != nil && v.Node.UID == off.NodeUID && !faults.NewBoot(v.Node, off.BootID)
}

// Track ends what the Node shows to be over, and takes up what only the Node remembers.
func Track(v *view.View) {
	s := v.Status()
	if s.Power == nil && v.Node != nil {
		recall(v)
	}
	switch off := s.Power; {
	case off == nil:
	case off.Route == nil && (!sameSpell(v) || !faults.Silent(v.Node) || spokeSince(v.Node, off.Since.Time) || lifted(v)):
		s.Power = nil
	case off.Route != nil && v.Node != nil && !sameSpell(v) && off.Stage != api.SwitchingOn:
		enter(v, api.SwitchingOn) // Someone has been quicker. The provider is asked all the same, once no call can be on its way.
	}
}

// lifted reports whether someone has removed the taint that was placed on a person's word. The word is then spent.
func lifted(v *view.View) bool {
	return v.Node.Annotations[marks.FencedBy] == v.Status().Power.ID && !marks.Fenced(v.Node)
}

// spokeSince sees a kubelet that came back and fell silent again between two looks. The time is the node controller's.
func spokeSince(node *corev1.Node, at time.Time) bool {
	return faults.Condition(node, faults.Ready).LastTransitionTime.After(at.Add(time.Minute))
}

// recall is for a record that was deleted. Whoever can annotate the Node can write there, so only its own machine is switched, and only on.
func recall(v *view.View) {
	mark, s := marks.Power(v.Node), v.Status()
	known := mark != nil && (s.Plan != nil && s.Plan.ID == mark.ID || slices.ContainsFunc(s.History, func(past api.Summary) bool { return past.ID == mark.ID }))
	if mark == nil || mark.Route == nil || known || s.PowerRecalled == mark.ID {
		return
	}
	s.PowerRecalled = text.Clean(mark.ID, 64)
	s.Power = &api.Power{
		ID: s.PowerRecalled, Stage: api.SwitchingOn, Since: *v.Stamp(), NodeUID: v.Node.UID, BootID: v.BootID(), QuietAt: quiet(v),
		Route: &api.Route{Provider: text.Clean(mark.Route.Provider, 64), ID: v.Name, Proof: v.Node.Status.NodeInfo.SystemUUID},
	}
}

// Words say where the machine stands, as a clause.
func Words(off *api.Power) string {
	switch {
	case off.Route == nil:
		return "the machine is off, by a person's word"
	case off.Stage == api.SwitchingOff:
		return "the machine is being switched off"
	case off.Stage == api.Off:
		return "the machine is off until its pods and volumes have left"
	}
	return "the machine is being switched on"
}

// Awaited says why the node can't have recovered yet.
func Awaited(off *api.Power) string {
	if off.Route != nil && off.Stage == api.SwitchingOff && off.Told {
		return fmt.Sprintf("%s may yet switch the machine off, so it stays out of service until %s at least", off.Route.Provider, view.Clock(off.Since.Add(watchTime)))
	}
	return Words(off)
}

// Refusal says why a person's word that the machine is off would not be taken now, or returns "".
func Refusal(v *view.View) string {
	switch plan := v.Plan(); {
	case !faults.Silent(v.Node):
		return "The node's kubelet still speaks, so the machine is on. If you have just switched it off, ask again in a minute."
	case v.Status().Power != nil && v.Status().Power.Stage == api.SwitchingOff && v.Status().Power.Told:
	case v.Status().Power != nil:
		return "There is no need: " + Words(v.Status().Power) + "."
	case plan != nil && (plan.Unsettled() || plans.Delegated(plan) || plans.Committed(plan) || plan.Sent() && plan.Reboots() && plan.Failure == "" && !faults.NewBoot(v.Node, plan.BootID)):
		return "A repair is under way, which may bring the power back. To see it: nodemend why " + v.Name
	}
	return ""
}

// TakeWord takes a person's word that the machine is off, unless that is old.
func TakeWord(v *view.View, r api.Request) (granted bool, message string) {
	if r.At == nil || v.Now.Sub(r.At.Time).Abs() > wordLasts || spokeSince(v.Node, r.At.Time) {
		return false, "That word is old, or your clock is wrong. Look at the machine, and ask again."
	}
	if off := v.Status().Power; off != nil {
		off.ByWord = true
		enter(v, api.Off)
		return true, "The node is fenced, so that its pods and volumes can move. nodemend then keeps trying to switch it on."
	}
	v.Status().Power = &api.Power{ID: v.NewID(), Stage: api.Off, Since: *v.Stamp(), NodeUID: v.Node.UID, BootID: v.BootID()}
	return true, "The node is fenced, so that its pods and volumes can move. The taint is lifted when its kubelet speaks again."
}
