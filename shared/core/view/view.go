// Package view is one node as a pass has read it. Each decision is a function of a View, and changes only the record in it.
package view

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/actions"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/core/policy"
	"github.com/nodemend/nodemend/shared/provider"
)

// View is one node as a pass has read it.
type View struct {
	Name string
	Now  time.Time
	// Node is nil if it is gone. It must be read after Record, so that it is never the older of the two.
	Node *corev1.Node
	// Machine is the Node's, by providers.Identify.
	Machine provider.Identity
	// Record is never nil. One that isn't stored yet has no resourceVersion.
	Record   *api.RepairPlan
	Policies []*policy.Policy
	// Siblings are the records that SiblingNames asks for, as far as they exist.
	Siblings []*api.RepairPlan
	DryRun   bool
	// Messenger is true for a pass that only brings news. It has no right to list
	// pods or delete a record, so it leaves questions and expiry to the next pass.
	Messenger bool
	// Pods, if set, is called when a person is about to be asked to approve.
	Pods func() ([]corev1.Pod, error)

	// Slices, if set, is called when the node's devices matter and its resources don't tell enough.
	Slices func() ([]resourcev1.ResourceSlice, error)

	Findings
}

// Status is the status of the record.
func (v *View) Status() *api.RepairPlanStatus { return &v.Record.Status }

// Plan returns the open plan, or nil.
func (v *View) Plan() *api.Plan { return v.Status().OpenPlan() }

// Policy returns the one policy that manages the node, or nil.
func (v *View) Policy() *policy.Policy { return v.Owner.Policy }

// Rivals returns the policies that all select the node, if there are several.
func (v *View) Rivals() []*policy.Policy { return v.Owner.Rivals }

// Enforcing reports whether new plans may act on the node.
func (v *View) Enforcing() bool {
	return v.Policy() != nil && v.Policy().Spec.Mode == api.Enforce && !v.DryRun && !v.Spared()
}

// Spared reports whether the node's policy leaves it out for being of the control plane.
func (v *View) Spared() bool { return v.Policy() != nil && v.Policy().Spares(v.Node) }

// Catalogue returns the faults that the node can have.
func (v *View) Catalogue() faults.Catalogue {
	if v.Policy() != nil {
		return v.Policy().Catalogue
	}
	if len(v.Owner.Rivals) > 0 {
		return v.Owner.Rivals[0].Catalogue
	}
	return faults.Builtin()
}

// Reached reports whether t has come, and if not, asks for a look then.
func (v *View) Reached(t time.Time) bool {
	if !v.Now.Before(t) {
		return true
	}
	if v.Wake.IsZero() || t.Before(v.Wake) {
		v.Wake = t
	}
	return false
}

func (v *View) Stamp() *metav1.MicroTime { return new(metav1.NewMicroTime(v.Now)) }

func (v *View) BootID() string { return v.Node.Status.NodeInfo.BootID }

// NewID is a function of the view, so that a simulated run repeats.
func (v *View) NewID() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s|%d|%d", v.Name, v.Now.UnixMicro(), v.Status().LastSeq()))
	return hex.EncodeToString(sum[:5])
}

// Handling is what the node's policy does about a fault now.
func (v *View) Handling(f *api.Fault) policy.Handling {
	if v.Policy() == nil {
		return policy.Handling{For: v.Catalogue().Of(f).For.Or(0)}
	}
	return v.Policy().Handle(f, v.Machine)
}

// Fault returns the open plan's fault, or nil if it has none or that is over.
func (v *View) Fault() *api.Fault {
	if f := v.RecordedFault(); f != nil && f.State != api.Ended && !f.Test {
		return f
	}
	return nil
}

// RecordedFault is the open plan's fault in any state, or nil.
func (v *View) RecordedFault() *api.Fault {
	return v.Status().FindFaultOn(v.Plan().Fault, v.Plan().EventID, v.Plan().Device)
}

// FirstFault returns the first fault that hasn't ended and matches, or nil.
func (v *View) FirstFault(matches func(*api.Fault) bool) *api.Fault {
	for i := range v.Status().Faults {
		if f := &v.Status().Faults[i]; f.State != api.Ended && matches(f) {
			return f
		}
	}
	return nil
}

// Procedure is the stricter of the open plan's stored rule and the live one.
func (v *View) Procedure() api.Procedure {
	p := v.Plan().Procedure
	if live, ok := v.LiveProcedure(); ok {
		p = policy.Stricter(p, live)
	}
	p.Drain.Skip = p.Drain.Skip || p.StopsNoPod && !v.Plan().Escalated && v.Plan().Recurrence == ""
	return p
}

// LiveProcedure is what the rule says now, if it still repairs the plan's fault.
func (v *View) LiveProcedure() (live api.Procedure, ok bool) {
	f := v.RecordedFault()
	if f == nil || v.Policy() == nil || v.Policy().Name != v.Plan().Policy {
		return live, false
	}
	h := v.Handling(f)
	return h.Procedure, h.Acts()
}

// ByHand reports whether the open plan leaves the repair to a person.
func (v *View) ByHand() bool { return actions.First(v.Procedure()).ByHand }

// EditableNode returns a copy of the node whose labels, annotations, spec.unschedulable, taints and Conditions may be changed.
func (v *View) EditableNode() *corev1.Node {
	node := *v.Node
	node.Labels, node.Annotations = maps.Clone(node.Labels), maps.Clone(node.Annotations)
	node.Spec.Taints, node.Status.Conditions = slices.Clone(node.Spec.Taints), slices.Clone(node.Status.Conditions)
	return &node
}

// Blank reports whether the record holds nothing worth storing.
func (v *View) Blank() bool {
	s := v.Status()
	return len(s.Faults) == 0 && s.Plan == nil && s.Power == nil && len(s.Timeline) == 0 && len(s.Answers) == 0 && len(s.History) == 0 && len(s.Incidents) == 0
}

// Differs reports whether the record's status must be saved, given the stored one.
func (v *View) Differs(stored *api.RepairPlanStatus) bool {
	if v.Record.ResourceVersion == "" {
		return !v.Blank()
	}
	was, is := *stored, *v.Status()
	// The semantic comparison is slow, and most of a record is usually the very same.
	if slices.Equal(was.Timeline, is.Timeline) {
		was.Timeline, is.Timeline = nil, nil
	}
	return !reflect.DeepEqual(&was, &is) && !equality.Semantic.DeepEqual(&was, &is)
}
