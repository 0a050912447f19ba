package faults

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/marks"
	"github.com/nodemend/nodemend/shared/text"
)

// Limits on the words of a detector or a reporter that a record keeps.
const (
	MaxReason  = 128
	MaxMessage = 300
)

// forsaken is how long past its last heartbeat a Condition is taken for the leftover of a detector that is gone.
const forsaken = 24 * time.Hour

// Track brings the record's faults up to date with the node, and returns those whose detector seems gone. Threshold says how long one must last.
func (c Catalogue) Track(status *api.RepairPlanStatus, node *corev1.Node, now time.Time, threshold func(*api.Fault) time.Duration) []api.Fault {
	t := tracker{status: status, node: node, now: now, threshold: threshold, raised: marks.RaisedConditions(node)}
	t.recall(c)
	for i := range status.Faults {
		f := &status.Faults[i]
		if t.expire(f); f.State != api.Ended && f.Source == api.FromCondition && c.Find(f.Name) == nil {
			t.track(orphan(f))
		}
	}
	t.trackAgent(c)
	for i := range c {
		if c[i].FromConditions() {
			t.track(&c[i])
		}
	}
	return t.leftovers
}

type tracker struct {
	status    *api.RepairPlanStatus
	node      *corev1.Node
	now       time.Time
	threshold func(*api.Fault) time.Duration
	raised    map[string]marks.Raised
	leftovers []api.Fault
}

// recall brings back the GPU faults of this boot that went with a deleted Node or a deleted record.
func (t *tracker) recall(c Catalogue) {
	boot := t.node.Status.NodeInfo.BootID
	t.status.Faults = slices.DeleteFunc(t.status.Faults, func(f api.Fault) bool { return f.NodeGone && NewBoot(t.node, f.BootID) })
	for i := range t.status.Faults {
		if f := &t.status.Faults[i]; f.NodeGone && boot != "" {
			f.State, f.NodeGone = api.Active, false
		}
	}
	latched := marks.LatchedFaults(t.node)
	for _, name := range slices.Sorted(maps.Keys(latched)) {
		fault := api.Fault{Name: name, Source: latched[name], Since: metav1.NewMicroTime(t.now), BootID: boot, Latched: true}
		// Whoever can annotate the Node can write anything there.
		if (fault.Source == api.FromCondition || fault.Source == api.FromReport) && c.Of(&fault).Owner == ByDetector &&
			len(name) <= MaxReason && text.ShellWord(name) == name && len(t.status.Faults) < len(c) && t.status.FindFault(name, "") == nil {
			Raise(t.status, fault)
		}
	}
}

// Latched returns the faults that only a repair or a person's word can end, for the Node to remember.
func Latched(status *api.RepairPlanStatus) map[string]api.Source {
	latched := map[string]api.Source{}
	for _, f := range status.Faults {
		if f.Latched && f.State == api.Active && !f.Test && f.Source != api.FromDiagnosis {
			latched[f.Name] = f.Source
		}
	}
	return latched
}

// NodeGone ends the faults of a Node that is no more. The machine's GPUs are as broken as they were.
func NodeGone(status *api.RepairPlanStatus) {
	latched := Latched(status)
	for i := range status.Faults {
		f := &status.Faults[i]
		f.NodeGone, f.State = f.NodeGone || latched[f.Name] != "" && f.BootID != "", api.Ended
		f.Upheld = nil
	}
}

// expire ends the faults that no detector's reading will end.
func (t *tracker) expire(f *api.Fault) {
	switch {
	case f.State == api.Ended, f.Source == api.FromAgent, f.Source == api.FromResources, f.Source == api.FromBMC:
	case f.Source == api.FromCloud:
		// The cloud says no more of an event that failed.
		if Phase(f.Event.Phase) == Failed && NewBoot(t.node, f.BootID) {
			f.State = api.Ended
		}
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
	if f != nil && d.disowns(f) {
		d = orphan(f)
	}
	condition := Condition(t.node, d.conditionType)
	if ours := t.raised[d.conditionType]; ours.Is(condition) {
		if f == nil && ours.Source == api.FromReport && d.Name == d.conditionType && !NewBoot(t.node, ours.BootID) {
			t.begin(d, condition).Source = api.FromReport // The record was deleted; the Node remembers.
		}
		return
	}
	if condition != nil && condition.Reason == api.AgentReason && d.Name == d.conditionType {
		condition = nil // It is for others to read. The checkup says more.
	}
	said := d.judge(condition)
	switch {
	case f != nil && f.State != api.Ended && f.Source == api.FromCondition:
		f.Signal = d.signal.DeepCopy()
		t.follow(d, f, condition, said)
	case said != bad, t.agentKnowsBetter(d.Name, condition):
	case f == nil:
		t.beginUnlessOld(d, condition)
	case f.State == api.Ended && f.Dismissed && sameSpell(f.Reading, readingOf(condition)):
	case f.State == api.Ended || f.Test || f.Source == api.FromAgent:
		t.beginUnlessOld(d, condition)
	default:
		// A detector confirms a report, and its readings count from here on.
		f.Source, f.Reading, f.Signal = api.FromCondition, readingOf(condition), d.signal.DeepCopy()
	}
}

// beginUnlessOld holds back a reading whose detector seems gone, and one that is older than
// the node's last return to Ready, which may be from an earlier boot.
func (t *tracker) beginUnlessOld(d *Definition, condition *corev1.NodeCondition) {
	f := t.begin(d, condition)
	switch beat := condition.LastHeartbeatTime; {
	case d.Owner == ByKubelet || beat.IsZero():
	case t.now.Sub(f.Reading.Taken.Time) > forsaken:
		f.State, f.Latched = api.Unclear, false
		t.leftovers = append(t.leftovers, *f)
	case !beat.Before(&t.node.CreationTimestamp) && f.Reading.Taken.Time.Before(ReadySince(t.node, t.now)):
		f.State = api.Stale
	}
}

func (t *tracker) begin(d *Definition, condition *corev1.NodeCondition) *api.Fault {
	since := condition.LastTransitionTime.Time
	if since.IsZero() || since.After(t.now) || t.knownWellAfter(d, since) {
		since = t.now
	}
	f := Raise(t.status, api.Fault{
		Name: d.Name, Source: api.FromCondition, Since: metav1.NewMicroTime(since),
		BootID: t.node.Status.NodeInfo.BootID, Latched: d.Family == api.FamilyGPU,
		Reason: condition.Reason, Message: condition.Message, Reading: readingOf(condition), Signal: d.signal.DeepCopy(),
	})
	// The node's clock may be behind, so a threshold counts only the time that its detector has seen pass.
	if beat := condition.LastHeartbeatTime.Time; since.Equal(condition.LastTransitionTime.Time) && !beat.Before(since) && beat.Before(t.now) && t.threshold(f) > 0 {
		f.Since = metav1.NewMicroTime(t.now.Add(since.Sub(beat)))
	}
	return f
}

// knownWellAfter reports whether the record shows that a fault can't have lasted since then.
func (t *tracker) knownWellAfter(d *Definition, since time.Time) bool {
	last := t.status.FindFault(d.Name, "")
	return last != nil && last.State == api.Ended && !since.After(last.Since.Time) || slices.ContainsFunc(t.status.History, func(past api.Summary) bool {
		return past.Fault == d.Name && past.Outcome == api.Succeeded && past.CreatedAt.After(since)
	})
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
	case f.State == api.Unclear && said == bad && f.Reading.Status == reading.Status:
		if !f.Reading.Taken.Equal(reading.Taken) {
			t.begin(d, condition) // Its detector is alive after all.
		}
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
		t.rewritten(d, f, condition)
	case f.Reading.Status != reading.Status:
		f.State, f.Reading = api.Active, reading
	}
}

// LookEvery is how often a fault with that threshold must be looked at, for no healthy spell that matters to pass unseen.
func LookEvery(threshold time.Duration) time.Duration { return max(threshold/4, 2*time.Second) }

// rewritten takes a new transition time of a Condition that is as bad as before. Checks that share
// a Condition write one at every turn. But if nobody was looking, it may have been healthy meanwhile.
func (t *tracker) rewritten(d *Definition, f *api.Fault, condition *corev1.NodeCondition) {
	was, is := f.Reading, readingOf(condition)
	gap := 2*LookEvery(t.threshold(f)) + time.Second
	watched := f.LookedAt != nil && t.now.Sub(f.LookedAt.Time) <= gap ||
		was.Changed != nil && is.Changed != nil && is.Changed.Sub(was.Changed.Time).Abs() <= gap
	if !watched {
		f = t.begin(d, condition)
	}
	f.Reading, f.LookedAt = is, new(metav1.NewMicroTime(t.now))
}

// crossBoot decides whether the Condition seen just after a boot was written in it.
func (t *tracker) crossBoot(d *Definition, f *api.Fault, condition *corev1.NodeCondition, said health) {
	reading := readingOf(condition)
	rewritten := !sameSpell(f.Reading, reading)
	if !rewritten && said == healthy && reading.Taken != nil && f.Reading.Taken != nil {
		// The detector had already forgotten the fault, so only a heartbeat since the node came back tells.
		back := ReadySince(t.node, t.now)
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
		// A detector that goes on with this reading remembers across boots, and can be believed when it says that the fault is gone.
		f.State, f.Reading, f.BootID, f.Latched = api.Stale, reading, t.node.Status.NodeInfo.BootID, false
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
		f.State, f.Reading = api.Active, reading
	default:
		t.begin(d, condition)
	}
}

// Raise records a new occurrence in place of the last one, of which only the counts are kept. An upheld fault goes on as it stood.
func Raise(status *api.RepairPlanStatus, fault api.Fault) *api.Fault {
	fault.State = api.Active
	fault.Reason, fault.Message = text.Clean(fault.Reason, MaxReason), text.Clean(fault.Message, MaxMessage)
	if last := status.FindFaultOn(fault.Name, fault.EventID(), fault.Device); last != nil {
		fault.Crossings, fault.Onsets = last.Crossings, last.Onsets
		fault.Counted = last.Counted && last.State != api.Ended && !last.InLull() // One that outlasts a boot has not come again.
		if last.Upheld != nil && !fault.Test {
			fault.Upheld, fault.Due, fault.LeftToPerson = last.Upheld, last.Due, last.LeftToPerson
			fault.Rung, fault.RuledOut, fault.Retried = last.Rung, last.RuledOut, last.Retried
			fault.Upheld.Lull = false
		}
		*last = fault
		return last
	}
	status.Faults = append(status.Faults, fault)
	return &status.Faults[len(status.Faults)-1]
}

// Dismiss ends a fault on a person's word. A Condition that stays True raises it again only when it next changes.
func (c Catalogue) Dismiss(f *api.Fault, node *corev1.Node) {
	f.State, f.Dismissed, f.FoundAt = api.Ended, true, c.found(f, node)
	f.Upheld, f.Onsets = nil, nil
	if f.Source == api.FromCondition || f.Source == api.FromAgent {
		f.Reading = readingOf(Condition(node, c.Of(f).conditionType))
	}
}

// Shown reports whether a detector or the cloud says right now that the fault is there.
func (c Catalogue) Shown(f *api.Fault, node *corev1.Node) bool {
	if f.Source == api.FromCloud {
		return !Phase(f.Event.Phase).Final()
	}
	d := c.Of(f)
	switch condition := Condition(node, d.conditionType); f.Source {
	case api.FromAgent:
		return c.found(f, node) != nil || d.judge(condition) == bad && sameSpell(f.Reading, readingOf(condition))
	case api.FromResources, api.FromBMC:
		return f.State != api.Ended || f.Dismissed
	default:
		return f.Source == api.FromCondition && d.judge(condition) == bad
	}
}

// Stands reports whether a fault is there by anyone's word. A report, and a GPU fault that its detector has forgotten, are not Shown.
func (c Catalogue) Stands(f *api.Fault, node *corev1.Node) bool {
	return !f.InLull() && (c.Shown(f, node) || f.State == api.Active && (f.Latched || f.Source == api.FromReport || f.Source == api.FromAgent))
}

// Dismissible reports whether a person's word can end the fault. Only the cloud ends its events, and only the kubelet says Ready.
func Dismissible(f *api.Fault) bool {
	return f != nil && f.Source != api.FromCloud && (f.Name != Ready || f.InLull())
}
