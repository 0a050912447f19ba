package pools

import (
	"cmp"
	"slices"

	"github.com/nodemend/nodemend/shared/core/plans"
)

// door is what a pool has left to give.
type door struct {
	held map[string]bool
	// moving counts the slots that don't wait on a person, and room the repairs that the budget allows.
	slots, moving, room int
	mayExceed           bool
	// gangs are those of the nodes that hold slots.
	gangs map[string]bool
	out   outOfService
}

// order puts first the repairs that the cloud's date presses, then the nodes that are broken now, then work that can wait.
// Within each come the gangs that are already stopping, then the highest fault, then the oldest.
func (d *door) order(a, b *Member) int {
	class := func(m *Member) int {
		switch {
		case m.Hurried:
			return 0
		case m.BrokenNow && d.stopping(m):
			return 1
		case m.BrokenNow:
			return 2
		case d.stopping(m):
			return 3
		}
		return 4
	}
	byDate := 0
	if a.Hurried && b.Hurried {
		byDate = a.Deadline.At.Compare(b.Deadline.At)
	}
	return cmp.Or(cmp.Compare(class(a), class(b)), byDate, cmp.Compare(b.Rank, a.Rank), a.Since.Compare(b.Since), cmp.Compare(a.Name, b.Name))
}

func (d *door) stopping(m *Member) bool {
	return slices.ContainsFunc(m.Gangs, func(gang string) bool { return d.gangs[gang] })
}

// party returns the seats that m takes or waits for: its own, and those of its gang's other nodes if the pool could ever give all at once.
func (d *door) party(m *Member, queue []*Member) (seats []string, repairs int) {
	if len(m.Gangs) == 0 || len(m.Seats) > 1 || m.Hurried || d.stopping(m) {
		return m.Seats, 1
	}
	for _, other := range queue {
		if len(other.Seats) == 1 && !d.held[other.Name] && slices.ContainsFunc(other.Gangs, func(gang string) bool { return slices.Contains(m.Gangs, gang) }) {
			seats = append(seats, other.Name)
		}
	}
	if len(seats) > min(d.moving, d.room, d.out.moving) {
		return m.Seats, 1
	}
	return seats, len(seats)
}

// admit fills the front in strict order, so that single nodes can't starve a
// hypernode or a gang. It returns the first node that doesn't fit.
func (c *Count) admit(queue []*Member, d door) (first string) {
	queue = slices.DeleteFunc(queue, func(m *Member) bool { return !m.Eligible || c.Tripped })
	slices.SortFunc(queue, d.order)
	atCap := false
	for _, m := range queue {
		if d.held[m.Name] && m.NeedsRoom && !plans.Fits(d.out.names, m.Seats, d.out.limit, false) {
			continue // A hypernode's last member keeps the slots of those that are back, but no room for their next drain.
		}
		if !d.held[m.Name] && first == "" {
			seats, repairs := d.party(m, queue)
			// The cap has an order of its own, so that it holds up no plan that drains nothing.
			if atCap = atCap || m.NeedsRoom && !plans.Fits(d.out.names, seats, d.out.limit, false); atCap && m.NeedsRoom {
				continue
			}
			if repairs <= d.room && plans.Fits(d.held, seats, d.slots, d.mayExceed && len(m.Seats) > 1) {
				d.room -= repairs
				for _, seat := range seats {
					if d.held[seat] = true; m.NeedsRoom {
						d.out.names[seat] = true
					}
				}
			}
		}
		if !d.held[m.Name] {
			first = cmp.Or(first, m.Name)
			continue
		}
		for _, seat := range m.Seats {
			d.held[seat] = true
		}
		c.Front = append(c.Front, m.Seats...)
	}
	slices.Sort(c.Front)
	c.Front = slices.Compact(c.Front)
	return first
}
