// Package explain says what nodemend is doing and why, as plain data for a
// terminal, a script or a page. It reads no cluster and no clock, and every
// string that it returns is safe to show on one line.
package explain

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/plans"
	"github.com/nodemend/nodemend/shared/core/policy"
	"github.com/nodemend/nodemend/shared/core/reasons"
	"github.com/nodemend/nodemend/shared/text"
)

// Facts are the objects to explain, which are only read.
type Facts struct {
	Now time.Time
	// Nodes and Records go by the node's name. Why needs only its own Node, and the records of its siblings and of its pool's slots.
	Nodes    map[string]*corev1.Node
	Records  map[string]*api.RepairPlan
	Policies []*policy.Policy
	Healer   Healer
}

// Attention is how much a node asks of the reader.
type Attention string

// The degrees of attention.
const (
	NeedsPerson Attention = "NeedsPerson"
	Waiting     Attention = "Waiting"
	Working     Attention = "Working"
	// Held is a node that a person has taken, or that stays cordoned with its policy gone.
	Held Attention = "Held"
	// Noted is a fault that nodemend does not act on, or not yet.
	Noted Attention = "Noted"
	Idle  Attention = "Idle"
)

// Attentions lists the degrees, the most urgent first.
func Attentions() []Attention { return []Attention{NeedsPerson, Waiting, Working, Held, Noted, Idle} }

func attentionOf(status *api.RepairPlanStatus) Attention {
	switch plan := status.OpenPlan(); {
	case plans.NeedsPerson(status):
		return NeedsPerson
	case plan == nil && len(standing(status)) == 0:
		return Idle
	case plan != nil && status.Step == api.StepHold:
		return Held
	case reasons.Of(status.Reason).Group == reasons.AtWork:
		return Working
	case plan != nil:
		return Waiting
	}
	return Noted
}

// leftToPerson returns a fault that stands with no plan because a person is to decide, or nil.
func leftToPerson(status *api.RepairPlanStatus) *api.Fault {
	i := slices.IndexFunc(status.Faults, func(f api.Fault) bool { return f.LeftToPerson && f.State != api.Ended })
	if i < 0 || status.OpenPlan() != nil {
		return nil
	}
	return &status.Faults[i]
}

func standing(status *api.RepairPlanStatus) []api.Fault {
	return slices.DeleteFunc(slices.Clone(status.Faults), func(f api.Fault) bool { return f.State == api.Ended })
}

// placeOf returns the policy, which may be nil, and the pool of a node or of its open plan.
func (f Facts) placeOf(name string) (*policy.Policy, string) {
	if record := f.Records[name]; record != nil && record.Status.OpenPlan() != nil {
		plan := record.Status.Plan
		if i := slices.IndexFunc(f.Policies, func(p *policy.Policy) bool { return p.Name == plan.Policy }); i >= 0 {
			return f.Policies[i], plan.Pool
		}
	}
	if node := f.Nodes[name]; node != nil {
		if owner := policy.OwnerOf(f.Policies, node).Policy; owner != nil {
			return owner, owner.PoolOf(node)
		}
	}
	return nil, ""
}

// poolName is policy/pool, or only the policy for its nodes without a pool label.
func poolName(policy, pool string) string {
	if pool == "" {
		return word(policy)
	}
	return word(api.PoolKey(policy, pool))
}

// Anyone who may write a record or a Node can put any text in any field, so all of it is cleaned.
const (
	maxWordBytes     = 600
	maxSentenceBytes = 2000
)

func word[S ~string](s S) S     { return S(text.Clean(string(s), maxWordBytes)) }
func sentence(s string) string  { return text.Clean(s, maxSentenceBytes) }
func person(name string) string { return cmp.Or(word(name), "someone") }

func when(t *metav1.MicroTime) time.Time {
	if t == nil {
		return time.Time{}
	}
	return t.UTC()
}
