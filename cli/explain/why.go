package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/advice"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/core/hypernodes"
	"github.com/nodemend/nodemend/shared/core/policy"
	"github.com/nodemend/nodemend/shared/core/review"
	"github.com/nodemend/nodemend/shared/core/view"
	"github.com/nodemend/nodemend/shared/provider/providers"
	"github.com/nodemend/nodemend/shared/text"
)

// Explanation is all that a person needs to know of one node.
type Explanation struct {
	At     time.Time `json:"at"`
	Healer Healer    `json:"healer,omitzero"`
	Brief
	// Machine is nil if the Node is gone.
	Machine *Machine `json:"machine,omitempty"`
	// Policy and Mode are empty if no policy manages the node, and Unmanaged then says why.
	Policy    string   `json:"policy,omitempty"`
	Mode      api.Mode `json:"mode,omitempty"`
	Unmanaged string   `json:"unmanaged,omitempty"`
	Faults    []Fault  `json:"faults,omitempty"`
	Plan      *Plan    `json:"plan,omitempty"`
	Wait      Wait     `json:"wait,omitzero"`
	// Memory is nil for a machine with a clean record.
	Memory *Memory `json:"memory,omitempty"`
	// Remedy is what would help, where that is no command of nodemend's.
	Remedy   string     `json:"remedy,omitempty"`
	Timeline []Entry    `json:"timeline,omitempty"`
	History  []PastPlan `json:"history,omitempty"`
	// Cautions are reasons to doubt the rest, such as a healer that seems absent.
	Cautions []string `json:"cautions,omitempty"`
}

// Entry is a line of the node's story.
type Entry struct {
	At      time.Time  `json:"at"`
	Reason  api.Reason `json:"reason"`
	Message string     `json:"message"`
}

// PastPlan is a plan that has ended.
type PastPlan struct {
	EndedAt time.Time  `json:"endedAt"`
	Fault   string     `json:"fault,omitempty"`
	Device  string     `json:"device,omitempty"`
	Action  api.Action `json:"action"`
	Outcome api.Phase  `json:"outcome"`
}

// Timeless drops the time of the look, so that two looks can be compared.
func (e Explanation) Timeless() Explanation {
	e.At, e.Healer.Message = time.Time{}, ""
	return e
}

// Why explains a node, which may lack a record or a Node.
func Why(f Facts, name string) Explanation {
	record, node := f.record(name), f.Nodes[name]
	status := &record.Status
	owner, _ := f.placeOf(name)
	v := f.review(name)
	e := Explanation{
		At: f.Now.UTC(), Healer: f.Healer, Brief: f.brief(record), Machine: machineOf(node), Faults: faultsOf(status, owner, f.Now),
		Plan: planOf(f.stored(name)), Wait: f.waitOf(record),
	}
	if owner != nil {
		e.Policy, e.Mode = word(owner.Name), word(owner.Spec.Mode)
	} else if node != nil {
		e.Unmanaged = sentence(policy.OwnerOf(f.Policies, node).Why)
	}
	// These would show the reader what is already here.
	e.Next = slices.DeleteFunc(e.Next, func(c advice.Command) bool {
		return c.Move == advice.Why || c.Move == advice.Status && len(e.Wait.Holders) > 0
	})
	for _, entry := range status.Timeline {
		e.Timeline = append(e.Timeline, Entry{entry.At.UTC(), word(entry.Reason), sentence(entry.Message)})
	}
	for _, past := range status.History {
		e.History = append(e.History, PastPlan{past.EndedAt.UTC(), word(past.Fault), word(past.Device.String()), word(past.Action), word(past.Outcome)})
	}
	if e.Attention == Idle {
		e.explainRest(status, v)
	}
	e.Memory = memoryOf(status, node, owner, f.Now)
	e.Remedy = remedyOf(e, poolSelector(owner, node), status)
	e.Cautions = f.cautionsOf(e, record, v)
	return e
}

// explainRest says why nothing is happening to a node whose record holds no fault.
func (e *Explanation) explainRest(stored *api.RepairPlanStatus, v *view.View) {
	switch unseen := unseenFaults(stored, v); {
	case len(unseen) > 0:
		e.Attention, e.Fault, e.Reason, e.Since = Noted, word(unseen[0].Name), "", time.Time{}
		e.Faults = faultsOf(v.Status(), v.Policy(), v.Now)
		e.Message = fmt.Sprintf("The Node shows %s, which no healer has recorded yet.", faults.Called(e.Fault))
	case e.Unmanaged != "":
		e.Message = "nodemend leaves this node alone: " + e.Unmanaged + "."
	case e.Machine == nil:
		e.Message = strings.TrimSpace("The Node is gone. " + e.Message)
	default:
		e.Message = strings.TrimSpace("The node has no fault that nodemend knows of. " + lastWords(e) + unknownConditions(v))
	}
}

func lastWords(e *Explanation) string {
	switch {
	case e.Message == "":
		return ""
	case e.Reason == api.RepairPlanCompleted && len(e.History) > 0 && e.History[len(e.History)-1].Device != "":
		last := e.History[len(e.History)-1]
		return "Its last plan, for " + last.Fault + " on " + last.Device + ": " + e.Message + " "
	case e.Reason == api.RepairPlanCompleted:
		return "Its last plan: " + e.Message + " "
	}
	return e.Message + " "
}

// unknownConditions answers whoever sees a Condition that looks bad, and no plan for it.
func unknownConditions(v *view.View) string {
	var names []string
	for _, condition := range v.Node.Status.Conditions {
		if name := string(condition.Type); condition.Status == corev1.ConditionTrue && v.Catalogue().Find(name) == nil {
			names = append(names, word(name))
		}
	}
	if len(names) == 0 {
		return ""
	}
	return "It passes over these Conditions, which are True: " + text.List(names, 5) + ". A policy can make one a fault, under spec.faults."
}

func (f Facts) record(name string) *api.RepairPlan {
	return cmp.Or(f.Records[name], &api.RepairPlan{ObjectMeta: metav1.ObjectMeta{Name: name}})
}

// stored is the node as its record has it, under the policies as they are now.
func (f Facts) stored(name string) *view.View {
	node := f.Nodes[name]
	v := &view.View{Name: name, Now: f.Now, Node: node, Machine: providers.Identify(node), Record: f.record(name), Policies: f.Policies}
	for _, sibling := range hypernodes.SiblingNames(v.Record) {
		if f.Records[sibling] != nil {
			v.Siblings = append(v.Siblings, f.Records[sibling])
		}
	}
	if node != nil {
		v.Owner = policy.OwnerOf(f.Policies, node)
	}
	return v
}

// review shows what a healer would make of the node now.
func (f Facts) review(name string) *view.View {
	v := f.stored(name)
	v.Record = v.Record.DeepCopy()
	review.Review(v)
	return v
}

// unseenFaults are those that the Node shows and the stored record lacks.
func unseenFaults(stored *api.RepairPlanStatus, v *view.View) []api.Fault {
	return slices.DeleteFunc(standing(v.Status()), func(f api.Fault) bool {
		known := stored.FindFault(f.Name, f.EventID())
		return f.Source != api.FromCondition && f.Source != api.FromAgent || known != nil && known.State != api.Ended
	})
}

// grace is longer than a healer takes to notice anything, also from a cold start.
const grace = time.Minute

// overlooked reports whether the node has shown a fault for a while with no healer recording it.
func (f Facts) overlooked(name string, v *view.View) bool {
	return slices.ContainsFunc(unseenFaults(&f.record(name).Status, v), func(fault api.Fault) bool { return f.Now.Sub(fault.Since.Time) > grace })
}

func (f Facts) cautionsOf(e Explanation, record *api.RepairPlan, v *view.View) []string {
	var cautions []string
	for _, request := range record.Unanswered() {
		cautions = append(cautions, fmt.Sprintf("The request %s by %s has no answer yet. %s", word(request.Verb), person(request.By), noHealer))
	}
	switch owner, _ := f.placeOf(record.Name); {
	case len(cautions) > 0, f.Healer.State == HealerAbsent:
	case f.overlooked(record.Name, v), !e.Wait.Until.IsZero() && f.Now.Sub(e.Wait.Until) > grace:
		cautions = append(cautions, "A healer should have acted on this by now, so none may be running: see `nodemend doctor`.")
	case owner != nil && owner.Status.ObservedGeneration != owner.Generation:
		cautions = append(cautions, uncountedPolicy(owner.Name))
	}
	if v.Node != nil && faults.AgentSilent(v.Node, f.Now) {
		cautions = append(cautions, silentAgents(record.Name))
	}
	if owner, _ := f.placeOf(record.Name); owner != nil && owner.Paused(f.Now) && e.Reason != api.Paused {
		reason, _, _ := owner.Pause()
		cautions = append(cautions, fmt.Sprintf("The policy %s is paused, so nothing new is cordoned, evicted or repaired: %s", word(owner.Name), reason))
	}
	return cautions
}
