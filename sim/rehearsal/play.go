package rehearsal

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/cli/report"
	"github.com/nodemend/nodemend/functions/watch"
	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/policy"
	"github.com/nodemend/nodemend/shared/events"
	"github.com/nodemend/nodemend/sim/machines"
	"github.com/nodemend/nodemend/sim/simcloud"
	"github.com/nodemend/nodemend/sim/story"
	"github.com/nodemend/nodemend/sim/world"
)

// opening is when a scenario begins. The cluster settles before that.
var opening = world.Epoch.Add(time.Hour)

// warning is how long before a fault its node is watched, so that its pods and its agent are running by then.
const warning = time.Minute

func periodOf(s *Scenario) report.Period {
	return report.Period{From: opening, To: opening.Add(time.Duration(s.Length))}
}

// play is one contender's run.
type play struct {
	*world.World
	ctx    context.Context
	assume Assumptions
	// thorough leaves out none of the polls, resyncs and agents' looks that would find nothing.
	thorough bool
	policies []*policy.Policy
	nodes    map[string]*node
	// pools has each pool's nodes, and all nodes under no name.
	pools map[string][]*node
	jobs  []*job
	// reschedule is true if a job may have found room.
	reschedule bool
	podsMade   int
	// changed holds the nodes that must be looked at before time moves on.
	changed map[string]bool
	// agenda is what the scenario and people are yet to do, soonest first.
	agenda []errand
	// stopped holds when each pod or gang last lost its work.
	stopped map[string]time.Time
	// fusePaged holds when each pool's open fuse last counted as a page.
	fusePaged map[string]time.Time
	poller    *poller
	outcome   Outcome
	failure   error
}

type errand struct {
	at time.Time
	do func()
}

// node is a machine with what the scenario and people have done to it.
type node struct {
	machine
	// struck holds the latest entry of the scenario behind each of its faults.
	struck map[string]*Fault
	// last is the latest of all, which is blamed for what the node costs.
	last   *Fault
	lastAt time.Time
	// outage holds the names of the faults that last until outUntil. unexplained is true if no detector sees one of them.
	outage      map[string]bool
	outUntil    time.Time
	unexplained bool
	bootID      string
	// plan is the id of its latest, and reason its record's, when it was last looked at.
	plan   string
	reason api.Reason
	room
	tenants []*tenant
	// lot breaks a tie between nodes.
	lot uint64
	// watched is true while its jobs' pods are in the cluster, and dueFaults counts the faults that it is about to get.
	watched   bool
	dueFaults int
	// needsAgent is true from its first fault that an agent could see. agentRests is when that stops again, or zero.
	needsAgent bool
	agentRests time.Time
	// spoilt is true if it had a harmful fault when it was last looked at.
	spoilt bool
	// state has lasted from since.
	state state
	since time.Time
	// visitAt is when a person will come, and inHand is true while one repairs it.
	visitAt time.Time
	inHand  bool
	// paged is true once that call has been counted.
	paged bool
	// cordonedByHand is true if that person has cordoned it, and holding for a while after they have asked to hold it.
	cordonedByHand, holding bool
}

func perform(ctx context.Context, scenario *Scenario, stage *Stage, strikes []strike, contender Contender, thorough bool) (Outcome, error) {
	w, err := newWorld(scenario.Assume, thorough)
	if err != nil {
		return Outcome{}, err
	}
	defer w.Close()
	p := &play{
		World: w, ctx: ctx, assume: scenario.Assume, thorough: thorough, outcome: Outcome{Policy: contender.Name, ByFault: map[string]float64{}},
		nodes: map[string]*node{}, pools: map[string][]*node{}, changed: map[string]bool{}, stopped: map[string]time.Time{}, fusePaged: map[string]time.Time{},
	}
	p.poller = &poller{play: p, seen: map[*node]string{}, redis: w.Env().Redis}
	if err := p.open(stage, contender); err != nil {
		return Outcome{}, err
	}
	p.startJobs(stage.jobs, scenario.Seed)
	for _, s := range strikes {
		p.await(s)
	}
	period := periodOf(scenario)
	for percent := 1; percent <= 100; percent++ {
		if err := p.runTo(period.To.Add(-time.Duration(100-percent) * (time.Duration(scenario.Length) / 100))); err != nil {
			return Outcome{}, err
		}
		if contender.Progress != nil {
			contender.Progress()
		}
	}
	return p.close(period)
}

func newWorld(assume Assumptions, thorough bool) (*world.World, error) {
	options := world.Options{
		NoReceivers: true,
		Cloud: func(cloud *simcloud.Options) {
			cloud.RebootTime, cloud.RepairTime = time.Duration(assume.Reboot), time.Duration(assume.CloudRepair)
		},
		Machines: func(fleet *machines.Options) { fleet.LookEvery = agentLooksEvery },
	}
	if never := 2 * maxLength; !thorough {
		options.PollInterval, options.SummaryInterval, options.Resync = never, never, never
	}
	w, err := world.New(options)
	if err == nil {
		w.OnEvent = func(e event.Event) world.Fate {
			kind := events.Type(e.Type())
			idle := kind == events.TickPoll && e.Source() == watch.Source && !thorough
			return world.Fate{Drop: idle || kind == events.TickSummary || kind == events.PlanUpdated} // Nobody receives alerts.
		}
	}
	return w, err
}

func (p *play) open(stage *Stage, contender Contender) error {
	if err := stage.set(p.ctx, p.World, p.thorough); err != nil {
		return err
	}
	contender.Policies, p.outcome.SelectorIgnored = stage.fit(contender.Policies)
	for _, written := range contender.Policies {
		p.Cluster.ApplyPolicy(written)
		p.policies = append(p.policies, policy.Compile(written))
		if err := p.supplyJobs(written); err != nil {
			return err
		}
	}
	p.Run(opening.Sub(p.Now()) - warning)
	for _, written := range contender.Policies {
		p.outcome.Managed += p.Policy(written.Name).Status.Nodes
	}
	if p.outcome.Managed == 0 {
		return fmt.Errorf("%s manages no node of %s; compare its nodeSelector with the nodes' labels", contender.Name, stage.Source)
	}
	for _, m := range stage.machines {
		n := &node{machine: m, struck: map[string]*Fault{}, outage: map[string]bool{}, bootID: p.Node(m.Name).Status.NodeInfo.BootID}
		n.room, p.nodes[m.Name], p.pools[""] = p.roomOf(n), n, append(p.pools[""], n)
		if m.Pool != "" {
			p.pools[m.Pool] = append(p.pools[m.Pool], n)
		}
	}
	p.countEvictions()
	p.Cluster.WatchPods(func(name string) {
		if n := p.nodes[name]; n != nil && n.watched {
			p.changed[name] = true
		}
	})
	if err := p.Cluster.Watch(p.ctx, p); err != nil {
		return err
	}
	return p.Cluster.Watch(p.ctx, story.Follow(func(node string, entry api.Entry) {
		p.outcome.Steps = append(p.outcome.Steps, Step{entry.At.UTC(), node, entry.Reason, entry.Step, entry.Message})
	}))
}

// supplyJobs takes each Job that a rule names to do what it is meant to.
func (p *play) supplyJobs(policy *api.RepairPolicy) error {
	deeds := map[api.JobTemplate]machines.Deed{}
	for _, rule := range policy.Spec.Rules {
		deeds[rule.Repair.Job], deeds[rule.Verify.Job] = machines.Reboots, machines.Checks
		if rule.Repair.KeepsBoot {
			deeds[rule.Repair.Job] = machines.Resets
		}
	}
	delete(deeds, "")
	for _, job := range slices.Sorted(maps.Keys(deeds)) {
		namespace, name, _ := strings.Cut(string(job), "/")
		template := machines.JobTemplate(name, deeds[job], time.Duration(p.assume.Job))
		template.Namespace = namespace
		if err := p.Cluster.ApplyJobTemplate(p.ctx, template); err != nil {
			return err
		}
	}
	return nil
}

func (p *play) ObserveNode(name string, _ *corev1.Node)    { p.changed[name] = true }
func (p *play) ObservePlan(name string, _ *api.RepairPlan) { p.changed[name] = true }
func (p *play) ObservePolicy(string, *api.RepairPolicy)    {}

// at puts an errand on the agenda, behind any other of the same time.
func (p *play) at(when time.Time, do func()) {
	i := sort.Search(len(p.agenda), func(i int) bool { return p.agenda[i].at.After(when) })
	p.agenda = slices.Insert(p.agenda, i, errand{when, do})
}

func (p *play) after(wait Span, do func()) { p.at(p.Now().Add(time.Duration(wait)), do) }

func (p *play) runTo(end time.Time) error {
	for p.Now().Before(end) && p.ctx.Err() == nil && p.failure == nil {
		p.schedule()
		next := end
		if len(p.agenda) > 0 && p.agenda[0].at.Before(end) {
			next = p.agenda[0].at
		}
		if p.RunUntil(func() bool { return len(p.changed) > 0 || p.ctx.Err() != nil }, next.Sub(p.Now())) {
			names := slices.Sorted(maps.Keys(p.changed))
			clear(p.changed)
			for _, name := range names {
				p.account(p.nodes[name])
				p.summon(p.nodes[name])
			}
			continue
		}
		for len(p.agenda) > 0 && !p.agenda[0].at.After(p.Now()) {
			first := p.agenda[0]
			p.agenda = p.agenda[1:]
			first.do()
		}
	}
	return cmp.Or(p.ctx.Err(), p.failure)
}

// await puts a strike on the agenda.
func (p *play) await(s strike) {
	n := p.nodes[s.node]
	p.at(opening.Add(s.at-warning), func() {
		n.dueFaults++
		p.changed[n.Name] = true
		n.needsAgent = n.needsAgent || s.SeenBy != byPeople && s.SeenBy != byNobody
		p.rouseAgent(n)
	})
	p.at(opening.Add(s.at), func() {
		if p.changed[n.Name] = true; s.lasts > 0 {
			p.beginOutage(n, s.Fault, s.lasts)
		} else {
			p.strike(n, s.Fault)
		}
		n.dueFaults--
	})
}

// suffer books what a new fault does to the pods of workloads.
func (p *play) suffer(n *node, f *Fault) {
	if n.last, n.lastAt = f, p.Now(); !f.Harmless && !p.crippled(n) {
		p.book(n, &p.outcome.GPUHours.LostToFaults, p.stop(p.running(n)))
	}
}

func (p *play) strike(n *node, f *Fault) {
	if p.Fleet.Has(n.Name, f.name()) && (n.struck[f.name()] != nil || f.fromCloud()) {
		return
	}
	p.suffer(n, f)
	n.struck[f.name()] = f
	p.Fleet.Break(n.Name, f.name(), f.nature()...)
	p.narrate(n, "The machine gets "+f.name()+".")
	if p.poller.readBMC(n); f.fromCloud() {
		p.poller.follow(n)
	}
	if f.Until > 0 {
		p.at(opening.Add(time.Duration(f.Until)), func() {
			p.Fleet.Mend(n.Name, f.name())
			delete(n.struck, f.name())
			p.narrate(n, "The cause of "+f.name()+" ends.")
			p.after(comingUp, func() { p.dismiss(n, f.name()) })
		})
	}
}

// narrate tells of something done to a node from outside.
func (p *play) narrate(n *node, words string) {
	p.changed[n.Name] = true
	p.outcome.Steps = append(p.outcome.Steps, Step{At: p.Now(), Node: n.Name, Message: words})
}

func (p *play) close(period report.Period) (Outcome, error) {
	for _, name := range slices.Sorted(maps.Keys(p.nodes)) {
		n := p.nodes[name]
		if p.account(n); n.state != atWork {
			p.outcome.Counts.Unfit++
		}
	}
	for _, j := range p.jobs {
		if p.bookStall(j); j.waiting {
			p.outcome.WaitedForRoom += j.hours(p.Now().Sub(j.since))
		}
	}
	records, err := p.Cluster.Plans(p.ctx)
	o := p.outcome
	o.Report, o.Steps = report.Of(records, period, p.Now()), inOrder(o.Steps)
	o.Report.Plans = nil
	o.OnProbation /= float64(len(p.nodes)) * period.To.Sub(period.From).Hours()
	cost := &o.GPUHours
	for _, line := range avoidable {
		cost.Avoidable += line.of(*cost)
	}
	cost.Total = cost.Outages + cost.Avoidable
	return o, err
}
