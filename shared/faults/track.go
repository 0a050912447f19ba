package faults

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/cloud"
	"github.com/nodemend/nodemend/shared/marks"
	"github.com/nodemend/nodemend/shared/text"
)

// Limits on the words of a detector or a reporter that a record keeps.
const (
	MaxReason  = 128
	MaxMessage = 300
)

// Track brings the record's faults up to date with the node, and returns those that began.
func (c Catalogue) Track(status *api.RepairPlanStatus, node *corev1.Node, now time.Time) []api.Fault {
	t := tracker{status: status, node: node, now: now, raised: marks.RaisedConditions(node)}
	for i := range status.Faults {
		t.expire(&status.Faults[i], c.Find(status.Faults[i].Name))
	}
	for i := range c {
		if c[i].FromConditions() {
			t.track(&c[i])
		}
	}
	return t.begun
}

type tracker struct {
	status *api.RepairPlanStatus
	node   *corev1.Node
	now    time.Time
	raised map[string]marks.Raised
	begun  []api.Fault
}

// expire ends the faults that no detector's reading will end.
func (t *tracker) expire(f *api.Fault, d *Definition) {
	switch {
	case f.State == api.Ended:
	case f.Source == api.FromCloud:
		// The cloud says no more of an event that failed.
		if cloud.Phase(f.Event.Phase) == cloud.Failed && NewBoot(t.node, f.BootID) {
			f.State = api.Ended
		}
	case d == nil:
		f.State = api.Ended
	case f.Source != api.FromCondition && NewBoot(t.node, f.BootID):
		f.State = api.Ended
	case f.Source == api.FromReport && !f.Latched && t.raised[f.Name].Changed == f.Since.Unix():
		if condition := Condition(t.node, f.Name); condition != nil && condition.Status == corev1.ConditionFalse {
			f.State = api.Ended
		}
	}
}

func (t *tracker) track(d *Definition) {
	f := t.status.FindFault(d.Name, "")
	condition := Condition(t.node, d.conditionType)
	if ours := t.raised[d.conditionType]; ours.Is(condition) {
		if f == nil && ours.Source == api.FromReport && d.Name == d.conditionType && !NewBoot(t.node, ours.BootID) {
			t.begin(d, condition).Source = api.FromReport // The record was deleted; the Node remembers.
		}
		return
	}
	said := d.judge(condition)
	switch {
	case f != nil && f.State != api.Ended && f.Source == api.FromCondition:
		t.follow(d, f, condition, said)
	case said != bad:
	case f == nil:
		t.beginUnlessOld(d, condition)
	case f.State == api.Ended && f.Dismissed && sameSpell(f.Reading, readingOf(condition)):
	case f.State == api.Ended || f.Test:
		t.beginUnlessOld(d, condition)
	default:
		// A detector confirms a report, and its readings count from here on.
		f.Source, f.Reading = api.FromCondition, readingOf(condition)
	}
}

// beginUnlessOld holds back a reading that is older than the node's last return to Ready: it may be from an earlier boot.
func (t *tracker) beginUnlessOld(d *Definition, condition *corev1.NodeCondition) {
	f := t.begin(d, condition)
	taken := condition.LastHeartbeatTime
	if d.Owner != ByKubelet && !taken.IsZero() && !taken.Before(&t.node.CreationTimestamp) && f.Reading.Taken.Time.Before(ReadySince(t.node)) {
		f.State = api.Stale
	}
}

func (t *tracker) begin(d *Definition, condition *corev1.NodeCondition) *api.Fault {
	since := condition.LastTransitionTime.Time
	if since.IsZero() || since.After(t.now) {
		since = t.now
	}
	f := Raise(t.status, api.Fault{
		Name: d.Name, Source: api.FromCondition, Since: metav1.NewMicroTime(since),
		BootID: t.node.Status.NodeInfo.BootID, Latched: d.Family == api.FamilyGPU,
		Reason: condition.Reason, Message: condition.Message, Reading: readingOf(condition),
	})
	t.begun = append(t.begun, *f)
	return f
}

// follow applies a reading to a fault that hasn't ended.
func (t *tracker) follow(d *Definition, f *api.Fault, condition *corev1.NodeCondition, said health) {
	reading := readingOf(condition)
	if f.Reading == nil {
		f.Reading = &api.Reading{}
	}
	switch {
	case NewBoot(t.node, f.BootID):
		t.crossBoot(d, f, condition, said)
	case f.State == api.Stale:
		t.refresh(d, f, condition, said)
	case f.Latched:
		// A detector that restarts forgets the fault, so its word can't end it.
		if f.Reading.Status != reading.Status {
			f.Reading = reading
		}
	case said == healthy:
		f.State = api.Ended
	case said == unknown:
		f.State, f.Reading = api.Unclear, reading
	case f.Reading.Status == reading.Status && !sameSpell(f.Reading, reading):
		t.begin(d, condition) // It was healthy for a while between two looks.
	case f.Reading.Status != reading.Status:
		f.State, f.Reading = api.Active, reading
	}
}

// crossBoot decides whether the Condition seen just after a boot was written in it.
func (t *tracker) crossBoot(d *Definition, f *api.Fault, condition *corev1.NodeCondition, said health) {
	reading := readingOf(condition)
	rewritten := !sameSpell(f.Reading, reading)
	if !rewritten && said == healthy && reading.Taken != nil && f.Reading.Taken != nil {
		// The detector had already forgotten the fault, so only a heartbeat since the node came back tells.
		back := ReadySince(t.node)
		rewritten = back.After(f.Reading.Taken.Time) && !reading.Taken.Time.Before(back)
	}
	switch {
	case said == healthy && (rewritten || condition == nil):
		f.State = api.Ended
	case said == bad && d.Owner == ByKubelet:
		t.begin(d, condition).Since = metav1.NewMicroTime(t.now)
	case said == bad && rewritten:
		t.begin(d, condition)
	default:
		f.State, f.Reading, f.BootID = api.Stale, reading, t.node.Status.NodeInfo.BootID
	}
}

// refresh ends or revives a stale fault once its detector speaks in this boot.
func (t *tracker) refresh(d *Definition, f *api.Fault, condition *corev1.NodeCondition, said health) {
	reading := readingOf(condition)
	carried := sameSpell(f.Reading, reading)
	switch {
	case said == unknown || carried && f.Reading.Taken.Equal(reading.Taken):
	case said == healthy:
		f.State = api.Ended
	case carried:
		// This detector remembers across boots, so it can be believed when it says that the fault is gone.
		f.State, f.Reading, f.Latched = api.Active, reading, false
	default:
		t.begin(d, condition)
	}
}

// Raise records a new occurrence in place of the last one, of which only the count of crossings is kept.
func Raise(status *api.RepairPlanStatus, fault api.Fault) *api.Fault {
	fault.State = api.Active
	fault.Reason, fault.Message = text.Clean(fault.Reason, MaxReason), text.Clean(fault.Message, MaxMessage)
	if last := status.FindFault(fault.Name, fault.EventID()); last != nil {
		fault.Crossings = last.Crossings
		*last = fault
		return last
	}
	status.Faults = append(status.Faults, fault)
	return &status.Faults[len(status.Faults)-1]
}

// Dismiss ends a fault on a person's word. A Condition that stays True raises it again only when it next changes.
func (c Catalogue) Dismiss(f *api.Fault, node *corev1.Node) {
	f.State, f.Dismissed = api.Ended, true
	if f.Source == api.FromCondition {
		f.Reading = readingOf(Condition(node, c.Of(f).conditionType))
	}
}

// Shown reports whether a detector or the cloud says right now that the fault is there.
func (c Catalogue) Shown(f *api.Fault, node *corev1.Node) bool {
	if f.Source == api.FromCloud {
		return !cloud.Phase(f.Event.Phase).Final()
	}
	d := c.Of(f)
	return f.Source == api.FromCondition && d.judge(Condition(node, d.conditionType)) == bad
}
