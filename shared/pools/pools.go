// Package pools counts a pool: its size, its faulty nodes, its fuse, and whose turn it is.
package pools

import (
	"cmp"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/decide"
	"github.com/nodemend/nodemend/shared/policy"
)

// namedFaulty is how many faulty nodes a pool's status names.
const namedFaulty = 10

// Member is what one node adds to a pool's count.
type Member struct {
	Name string
	// Faulty is the name under which the fuse counts it, or empty.
	Faulty string
	// Seats are the slots that it holds or asks for.
	Seats []string
	Holds bool
	// WaitsOnPerson is true for a holder that won't move by itself.
	WaitsOnPerson bool
	// Queues is true while it waits for a slot, and Eligible if nothing else holds it back.
	Queues, Eligible bool
	Rank             int
	Since            time.Time
}

// Equal reports whether the two count alike.
func (m Member) Equal(o Member) bool {
	return m.Name == o.Name && m.Faulty == o.Faulty && slices.Equal(m.Seats, o.Seats) && m.Holds == o.Holds &&
		m.WaitsOnPerson == o.WaitsOnPerson && m.Queues == o.Queues && m.Eligible == o.Eligible && m.Rank == o.Rank && m.Since.Equal(o.Since)
}

// MembershipsOf returns a reviewed node's part in each pool, by the pool's key. A
// node that has changed pools in mid-repair still fills its slot in the old one.
// stored is the record before the review: a slot is free only once that is written.
func MembershipsOf(v *decide.View, stored *api.RepairPlan) map[string]Member {
	memberships := map[string]Member{}
	if v.Policy() != nil {
		member := Member{Name: v.Name, Faulty: v.Faulty()}
		if plan := v.Plan(); plan != nil && v.Status().Step == api.StepQueue && plan.Slot == nil {
			member.Queues, member.Eligible = true, v.Cleared(api.StepQueue)
			member.Seats, member.Rank, member.Since = decide.Seats(v.Record), plan.Procedure.Rank, v.QueuedSince()
		}
		memberships[v.PoolKey()] = member
	}
	if key := stored.Status.SlotPool; key != "" {
		memberships[key] = Member{
			Name: v.Name, Faulty: memberships[key].Faulty,
			Seats: decide.Seats(stored), Holds: true, WaitsOnPerson: stored.Status.Reason.NeedsPerson(),
		}
	}
	return memberships
}

// Count is a pool at one moment.
type Count struct {
	Status api.PoolStatus
	// Held names the nodes that fill slots, and Front those for which there is room now. Both are sorted.
	Held, Front []string
	// Tripped is true if the fuse is open and no person has overridden it.
	Tripped bool
	// Wake is when the count changes by itself, or zero.
	Wake time.Time
}

// Tally counts a pool. last is its status before, which remembers an open fuse, or nil.
func Tally(p *policy.Policy, name string, members map[string]Member, last *api.PoolStatus, now time.Time) Count {
	faulty, held, stuck := map[string]bool{}, map[string]bool{}, map[string]bool{}
	var faultyNodes []string
	var queue []Member
	for _, m := range members {
		if m.Faulty != "" {
			faulty[m.Faulty], faultyNodes = true, append(faultyNodes, m.Name)
		}
		if m.Queues {
			queue = append(queue, m)
		}
		for _, seat := range m.Seats {
			if m.Holds {
				held[seat] = true
			}
			if m.WaitsOnPerson {
				stuck[seat] = true
			}
		}
	}
	slices.Sort(faultyNodes)
	size := len(members)
	c := Count{Held: slices.Sorted(maps.Keys(held)), Status: api.PoolStatus{
		Name: name, Size: size, Faulty: len(faulty), FaultyNodes: faultyNodes[:min(len(faultyNodes), namedFaulty)],
		Slots: p.Slots(size), SlotsInUse: len(held), Waiting: len(queue), FuseLimit: p.FuseLimit(size),
	}}
	c.setFuse(p, last, now)
	first := c.admit(queue, held, p.Spec.HyperNodeMayExceed)
	if len(c.Front) == 0 && len(stuck) == len(c.Held) && len(stuck) > 0 {
		c.Status.BlockedNode = first
	}
	return c
}

func (c *Count) setFuse(p *policy.Policy, last *api.PoolStatus, now time.Time) {
	s := &c.Status
	switch {
	case s.FuseLimit == 0:
		s.Fuse = api.FuseNone
	case s.Faulty > s.FuseLimit:
		s.Fuse = api.FuseTripped
	case last != nil && last.Fuse == api.FuseTripped:
		calm := cmp.Or(last.CalmSince, new(metav1.NewMicroTime(now)))
		if closes := calm.Add(p.FuseCooldown()); now.Before(closes) {
			s.Fuse, s.CalmSince, c.Wake = api.FuseTripped, calm, closes
			break
		}
		fallthrough
	default:
		s.Fuse = api.FuseClosed
	}
	override := p.FuseOverriddenUntil()
	c.Tripped = s.Fuse == api.FuseTripped && !now.Before(override)
	if override.After(now) && (c.Wake.IsZero() || override.Before(c.Wake)) {
		c.Wake = override
	}
}

// admit fills the front in strict order, so that single nodes can't starve a
// hypernode. It returns the first node that doesn't fit.
func (c *Count) admit(queue []Member, held map[string]bool, mayExceed bool) (first string) {
	queue = slices.DeleteFunc(queue, func(m Member) bool { return !m.Eligible || c.Tripped })
	slices.SortFunc(queue, func(a, b Member) int {
		return cmp.Or(cmp.Compare(b.Rank, a.Rank), a.Since.Compare(b.Since), cmp.Compare(a.Name, b.Name))
	})
	for _, m := range queue {
		switch {
		case held[m.Name]:
		case first == "" && decide.Fits(held, m.Seats, c.Status.Slots, mayExceed):
		default:
			first = cmp.Or(first, m.Name)
			continue
		}
		for _, seat := range m.Seats {
			held[seat] = true
		}
		c.Front = append(c.Front, m.Seats...)
	}
	slices.Sort(c.Front)
	c.Front = slices.Compact(c.Front)
	return first
}
