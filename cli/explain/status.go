package explain

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/advice"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/core/parts"
	"github.com/nodemend/nodemend/shared/core/policy"
	"github.com/nodemend/nodemend/shared/core/pools"
	"github.com/nodemend/nodemend/shared/core/power"
	"github.com/nodemend/nodemend/shared/text"
)

// Overview is the whole cluster at a glance.
type Overview struct {
	At     time.Time `json:"at"`
	Healer Healer    `json:"healer,omitzero"`
	// Nodes are those with a fault or an open plan: the most urgent first, then the longest waiting.
	Nodes []Brief `json:"nodes"`
	// PoolNeeds are the pools of those nodes that wait on a person as a whole.
	PoolNeeds   []PoolNeed    `json:"poolNeeds,omitempty"`
	PlannedWork []PlannedWork `json:"plannedWork,omitempty"`
	Policies    []Policy      `json:"policies"`
	// Unmanaged counts the nodes that no policy manages.
	Unmanaged int `json:"unmanaged"`
	// Cautions are reasons to doubt the rest, such as a healer that seems absent.
	Cautions []string `json:"cautions,omitempty"`
}

// Timeless drops the time of the look, so that two looks can be compared.
func (o Overview) Timeless() Overview {
	o.At, o.Healer.Message = time.Time{}, ""
	return o
}

// Count returns how many nodes ask for that degree of attention.
func (o Overview) Count(attention Attention) int {
	count := 0
	for _, node := range o.Nodes {
		if node.Attention == attention {
			count++
		}
	}
	return count
}

// PartsWaits lists the machines that wait for parts or for someone's hands, the dearest first.
func (o Overview) PartsWaits() []parts.Wait {
	var waits []parts.Wait
	for _, node := range o.Nodes {
		if node.Parts != nil {
			waits = append(waits, *node.Parts)
		}
	}
	slices.SortFunc(waits, parts.ByCost)
	return waits
}

// NeedsPerson reports whether any node or pool does.
func (o Overview) NeedsPerson() bool { return o.Count(NeedsPerson) > 0 || len(o.PoolNeeds) > 0 }

// PoolNeed is a pool whose fuse is open, or that is at its cap.
type PoolNeed struct {
	Pool    string           `json:"pool"`
	Reason  api.Reason       `json:"reason"`
	Message string           `json:"message"`
	Since   time.Time        `json:"since"`
	Next    []advice.Command `json:"next"`
}

// Brief is one node in a line.
type Brief struct {
	Node      string     `json:"node"`
	Attention Attention  `json:"attention"`
	Pool      string     `json:"pool,omitempty"`
	Fault     string     `json:"fault,omitempty"`
	Phase     api.Phase  `json:"phase,omitempty"`
	Step      api.Step   `json:"step,omitempty"`
	Reason    api.Reason `json:"reason,omitempty"`
	Message   string     `json:"message,omitempty"`
	// LeftToPerson is true if the fault outlived its plan, and gets no other until a person retries.
	LeftToPerson bool `json:"leftToPerson,omitempty"`
	// Since is when the reason last changed.
	Since time.Time `json:"since,omitzero"`
	// Parts is set while the machine waits for parts, or for someone's hands.
	Parts *parts.Wait `json:"parts,omitempty"`
	// Next would move the node, the likeliest first.
	Next []advice.Command `json:"next,omitempty"`
}

// Policy is a policy with its pools.
type Policy struct {
	Name                string    `json:"name"`
	Mode                api.Mode  `json:"mode"`
	Pause               *Pause    `json:"pause,omitempty"`
	FuseOverriddenUntil time.Time `json:"fuseOverriddenUntil,omitzero"`
	Pools               []Pool    `json:"pools"`
	Warnings            []string  `json:"warnings,omitempty"`
}

// Pause is a pause in force.
type Pause struct {
	Reason string    `json:"reason"`
	Until  time.Time `json:"until,omitzero"`
}

// Pool is a pool as the healer last counted it.
type Pool struct {
	// Name is policy/pool, or the policy's name for its nodes without the pool label.
	Name       string `json:"name"`
	Size       int    `json:"size"`
	Faulty     int    `json:"faulty"`
	Slots      int    `json:"slots"`
	SlotsInUse int    `json:"slotsInUse"`
	// Holders are the nodes in the slots.
	Holders   []string      `json:"holders,omitempty"`
	Waiting   int           `json:"waiting"`
	Fuse      api.FuseState `json:"fuse"`
	FuseLimit int           `json:"fuseLimit,omitempty"`
	// OutOfService counts the nodes that are drained or being drained. Its limit is 0 if there is none.
	OutOfService      int `json:"outOfService"`
	OutOfServiceLimit int `json:"outOfServiceLimit,omitempty"`
	// FuseCloses is set while an open fuse cools down.
	FuseCloses time.Time `json:"fuseCloses,omitzero"`
}

// Status sums up the nodes for which chosen is true, and all policies.
func Status(f Facts, chosen func(node string) bool) Overview {
	overview := Overview{At: f.Now.UTC(), Healer: f.Healer, Nodes: []Brief{}, Policies: []Policy{}}
	for _, name := range slices.Sorted(maps.Keys(f.Records)) {
		if chosen(name) && attentionOf(&f.Records[name].Status) != Idle {
			overview.Nodes = append(overview.Nodes, f.brief(f.Records[name]))
		}
	}
	slices.SortStableFunc(overview.Nodes, func(a, b Brief) int {
		return cmp.Or(slices.Index(Attentions(), a.Attention)-slices.Index(Attentions(), b.Attention), a.Since.Compare(b.Since))
	})
	for name, node := range f.Nodes {
		if chosen(name) && policy.OwnerOf(f.Policies, node).Policy == nil {
			overview.Unmanaged++
		}
	}
	for _, p := range f.Policies {
		overview.Policies = append(overview.Policies, f.policy(p))
		overview.PoolNeeds = append(overview.PoolNeeds, f.poolNeeds(p, overview.Nodes)...)
	}
	overview.PlannedWork, overview.Cautions = f.plannedWork(chosen), f.cautions()
	for _, name := range slices.Sorted(maps.Keys(f.Records)) {
		if off := f.Records[name].Status.Power; off != nil && chosen(name) && (off.Told || f.Records[name].Status.OpenPlan() == nil) {
			overview.Cautions = append(overview.Cautions, word(name)+": "+power.Words(off)+".")
		}
	}
	if silent := slices.DeleteFunc(slices.Sorted(maps.Keys(f.Nodes)), func(name string) bool { return !chosen(name) || !faults.AgentSilent(f.Nodes[name], f.Now) }); len(silent) > 0 {
		overview.Cautions = append(overview.Cautions, silentAgents(silent...))
	}
	return overview
}

func (f Facts) poolNeeds(p *policy.Policy, shown []Brief) (needs []PoolNeed) {
	for i := range p.Status.Pools {
		pool := &p.Status.Pools[i]
		name, need := poolName(p.Name, pool.Name), pools.NeedOf(p, pool, f.Now)
		if need.Reason != "" && slices.ContainsFunc(shown, func(b Brief) bool { return b.Pool == name }) {
			next := slices.DeleteFunc(advice.ForPool(p, pool, need.Reason), func(c advice.Command) bool { return c.Move == advice.Status })
			needs = append(needs, PoolNeed{name, need.Reason, sentence(need.Message), need.Since, next})
		}
	}
	return needs
}

func (f Facts) brief(record *api.RepairPlan) Brief {
	status := &record.Status
	brief := Brief{
		Node: word(record.Name), Attention: attentionOf(status), Fault: word(status.Fault), Phase: word(status.Phase),
		Step: word(status.Step), Reason: word(status.Reason), Message: sentence(status.Message), Since: when(status.Since),
		Parts: parts.WaitOf(record, f.Now),
	}
	if owner, pool := f.placeOf(record.Name); owner != nil {
		brief.Pool = poolName(owner.Name, pool)
	}
	if left := leftToPerson(status); left != nil {
		brief.Message = sentence(faults.Called(left.Name) + " is still there, and is left to a person. " + brief.Message)
		brief.Fault, brief.LeftToPerson = word(left.Name), true
		// The advice is about the fault that the status names.
		record = record.DeepCopy()
		record.Status.Fault = left.Name
	}
	if brief.Attention != Idle {
		brief.Next = advice.Commands(record)
	}
	if plan := status.OpenPlan(); plan != nil && plan.HyperNode != nil && status.Reason == api.ApprovalRequired {
		all := advice.Command{Move: advice.Approve, Line: "nodemend approve --hypernode " + text.ShellWord(word(plan.HyperNode.ID)), Effect: "each node of the hypernode asks: answer for all"}
		brief.Next = slices.Insert(brief.Next, 1, all)
	}
	return brief
}

func (f Facts) policy(p *policy.Policy) Policy {
	told := Policy{Name: word(p.Name), Mode: word(p.Spec.Mode), Pools: []Pool{}}
	if reason, until, _ := p.Pause(); p.Paused(f.Now) {
		told.Pause = &Pause{reason, until.UTC()}
	}
	if until := p.FuseOverriddenUntil(); until.After(f.Now) {
		told.FuseOverriddenUntil = until.UTC()
	}
	for i := range p.Status.Pools {
		told.Pools = append(told.Pools, f.pool(p, &p.Status.Pools[i]))
	}
	// The healer's warnings know of other policies too.
	warnings := p.Status.Warnings
	if p.Status.ObservedGeneration != p.Generation {
		warnings = p.Warnings()
	}
	for _, warning := range warnings {
		told.Warnings = append(told.Warnings, sentence(warning))
	}
	return told
}

func (f Facts) pool(p *policy.Policy, counted *api.PoolStatus) Pool {
	pool := Pool{
		Name: poolName(p.Name, counted.Name), Size: counted.Size, Faulty: counted.Faulty, Slots: counted.Slots,
		SlotsInUse: counted.SlotsInUse, Waiting: counted.Waiting, Fuse: word(counted.Fuse), FuseLimit: counted.FuseLimit,
		OutOfService: counted.OutOfService, OutOfServiceLimit: counted.OutOfServiceLimit,
	}
	for _, record := range f.inSlots(api.PoolKey(p.Name, counted.Name)) {
		pool.Holders = append(pool.Holders, word(record.Name))
	}
	if counted.Fuse == api.FuseTripped && counted.CalmSince != nil {
		pool.FuseCloses = when(counted.CalmSince).Add(p.FuseCooldown())
	}
	return pool
}

func (f Facts) inSlots(poolKey string) []*api.RepairPlan {
	var holders []*api.RepairPlan
	for _, record := range f.Records {
		if record.Status.SlotPool == poolKey {
			holders = append(holders, record)
		}
	}
	slices.SortFunc(holders, func(a, b *api.RepairPlan) int { return cmp.Compare(a.Name, b.Name) })
	return holders
}

const noHealer = "If that lasts, no healer is running: see `nodemend doctor`."

func silentAgents(nodes ...string) string {
	return fmt.Sprintf("The agent on %s is silent, so faults there go unseen: see `nodemend doctor`.", sentence(text.List(nodes, 3)))
}

func uncountedPolicy(names ...string) string {
	return fmt.Sprintf("No healer has read the policy %s since it changed. %s", sentence(text.List(names, 3)), noHealer)
}

func (f Facts) cautions() []string {
	if len(f.Policies) == 0 {
		return []string{"There is no RepairPolicy, so nodemend repairs nothing."}
	}
	if f.Healer.State == HealerAbsent {
		return nil // The rest only guess at that.
	}
	var uncounted, behind []string
	for _, p := range f.Policies {
		if p.Status.ObservedGeneration != p.Generation {
			uncounted = append(uncounted, p.Name)
		}
	}
	if len(uncounted) > 0 {
		return []string{uncountedPolicy(uncounted...)}
	}
	for _, name := range slices.Sorted(maps.Keys(f.Nodes)) {
		if f.overlooked(name, f.review(name)) {
			behind = append(behind, word(name))
		}
	}
	if len(behind) > 0 {
		return []string{fmt.Sprintf("No healer has recorded the fault on %s, so none may be running: see `nodemend doctor`.", text.List(behind, 3))}
	}
	return nil
}
