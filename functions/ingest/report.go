package ingest

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/actions"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/core/view"
)

// claim is what a report says of its fault.
type claim int

const (
	present claim = iota
	// dismissed is a person's word, which ends a fault from any detector.
	dismissed
	// resolved is the end of an alert, which ends only a reported fault, and no GPU fault.
	resolved
)

// report is one claim about one fault on one node.
type report struct {
	node, fault     string
	device          *api.Device
	claim           claim
	reason, message string
	test            bool
	// at is when the fault began or ended, by the sender's clock. It is zero for "now".
	at time.Time
}

// apply changes the record as the report asks, if it may, and says what it did.
func (r report) apply(v *view.View, d *faults.Definition) string {
	all := r.concerned(v.Status())
	if r.claim == present {
		return r.raise(v, d, cmp.Or(all...))
	}
	outcome := "nothing to end, as the node doesn't have this fault"
	for _, last := range all {
		if last.State != api.Ended {
			outcome = r.end(v, last)
		}
	}
	return outcome
}

func (r report) end(v *view.View, last *api.Fault) string {
	switch {
	case r.test && !last.Test:
		return "left as it is, since a test can't end a real fault"
	case r.claim == resolved && last.Source != api.FromReport:
		return "left as it is, since the node's own detector raised it"
	case r.claim == resolved && last.Latched && !last.Test:
		// An exporter that restarts, or a later Xid, resolves the alert of a GPU that is as broken as before.
		return "left as it is, since a GPU fault ends only with a repair, or with nodemend dismiss"
	case !r.at.IsZero() && r.at.Before(began(last, v.Now)):
		return "left as it is, since the fault began after this ended"
	}
	upheld, onsets := last.Upheld, last.Onsets
	if v.Catalogue().Dismiss(last, v.Node); r.claim == resolved {
		last.Upheld, last.Onsets = upheld, onsets // An alert that comes and goes is what a rule's count is for.
	}
	return "ended"
}

func (r report) raise(v *view.View, d *faults.Definition, last *api.Fault) string {
	// To a real report, a test is as if it had never been.
	if last != nil && last.Test && !r.test {
		last = nil
	}
	switch {
	case r.test && last != nil && !last.Test && stillMatters(v, last):
		return "not recorded, since a test can't take the place of the real fault on the record"
	case last != nil && last.State == api.Active && !last.InLull():
		if last.Source == api.FromReport && r.at.Truncate(time.Second).After(readingTime(last)) {
			last.Reading = r.reading()
		}
		last.Device = cmp.Or(last.Device, r.device)
		return "known already"
	case r.repeats(v, last):
		return "not raised again, since this occurrence has ended"
	case !r.at.IsZero() && r.at.Before(bootBound(v)):
		return "not raised, since it began before the node last came up or was repaired"
	}
	faults.Raise(&v.Record.Status, api.Fault{
		Name: d.Name, Source: api.FromReport, Since: metav1.NewMicroTime(v.Now), BootID: v.Node.Status.NodeInfo.BootID,
		Device: r.device, Latched: d.Family == api.FamilyGPU, Test: r.test, Reason: r.reason, Message: r.message, Reading: r.reading(),
	})
	switch {
	case r.test:
		return "recorded as a test, so nothing is repaired"
	case v.Policy() == nil:
		return "recorded, but no policy manages the node"
	}
	return "recorded; follow it with: nodemend why " + v.Name
}

// stillMatters reports whether to overwrite a real fault would lose something.
func stillMatters(v *view.View, f *api.Fault) bool {
	plan := v.Record.Status.OpenPlan()
	return f.State != api.Ended || f.Dismissed && !faults.NewBoot(v.Node, f.BootID) || plan != nil && plan.Fault == f.Name
}

// repeats reports whether a dated report speaks of an occurrence that is over.
func (r report) repeats(v *view.View, last *api.Fault) bool {
	switch {
	case r.at.IsZero() || last == nil:
		return false
	case (last.Source == api.FromCondition || last.Source == api.FromAgent) && (last.Dismissed || last.State == api.Stale) && v.Catalogue().Shown(last, v.Node):
		// The detector's old reading still stands, and the alert can't be told apart from it.
		return true
	}
	at := r.at.Truncate(time.Second)
	return at.Equal(readingTime(last)) || !at.After(began(last, v.Now))
}

// reading keeps the sender's time, by which its repeats are known.
func (r report) reading() *api.Reading {
	if r.at.IsZero() {
		return nil
	}
	return &api.Reading{Status: corev1.ConditionTrue, Changed: new(metav1.NewTime(r.at.Truncate(time.Second)))}
}

func readingTime(f *api.Fault) time.Time {
	if f.Reading == nil || f.Reading.Changed == nil {
		return time.Time{}
	}
	return f.Reading.Changed.Time
}

// began is when a fault began, by its sender's clock if it gave a time. A time that was ahead hides no later fault.
func began(f *api.Fault, now time.Time) time.Time {
	if said := readingTime(f); !said.IsZero() && !said.After(now) {
		return said
	}
	return f.Since.Truncate(time.Second)
}

// bootBound is the latest time that may lie before the current boot. A Node
// doesn't say when it booted, and a quick reboot leaves it Ready throughout, so
// past repairs count too.
func bootBound(v *view.View) time.Time {
	bound := v.Node.CreationTimestamp.Time
	include := func(t time.Time) {
		if t.After(bound) {
			bound = t
		}
	}
	include(faults.ReadySince(v.Node, v.Now))
	status := &v.Record.Status
	if plan := status.Plan; plan != nil && plan.LastCall() != nil && !actions.Of(plan.Action()).InPlace && faults.NewBoot(v.Node, plan.BootID) {
		include(plan.LastCall().At.Time)
	}
	for _, past := range status.History {
		if past.RepairSent && !actions.Of(past.Action).InPlace && past.Milestones.Repaired != nil {
			include(past.Milestones.Repaired.Time)
		}
	}
	return bound
}
