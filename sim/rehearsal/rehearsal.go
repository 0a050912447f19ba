// Package rehearsal plays a scenario of faults against policies, with the real
// functions in virtual time, and adds up what each policy would cost.
package rehearsal

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/nodemend/nodemend/cli/report"
	"github.com/nodemend/nodemend/shared/api"
)

// Contender is the policies of one file, which are applied together.
type Contender struct {
	Name     string
	Policies []*api.RepairPolicy
	// Progress, if set, is called after each hundredth of the scenario, on a goroutine of the contender's own.
	Progress func()
}

// Result is a rehearsal with all that it rests on.
type Result struct {
	About   string        `json:"about,omitempty"`
	Cluster string        `json:"cluster"`
	Size    Size          `json:"size"`
	Period  report.Period `json:"period"`
	Seed    uint64        `json:"seed"`
	Faults  []Drawn       `json:"faults"`
	Trace   *Replayed     `json:"trace,omitempty"`
	Jobs    []Jobs        `json:"jobs,omitempty"`
	Assume  Assumptions   `json:"assume"`
	// Outcomes are in the order of the contenders.
	Outcomes []Outcome `json:"outcomes"`
}

// Outcome is how one contender fared.
type Outcome struct {
	Policy string `json:"policy"`
	// Managed counts the nodes that its policies select.
	Managed int `json:"managed"`
	// SelectorIgnored is true if its nodeSelector was for labels that the made-up cluster lacks.
	SelectorIgnored bool `json:"selectorIgnored,omitempty"`
	Plans           int  `json:"plans"`
	GPUHours        Cost `json:"gpuHours"`
	// ByFault divides the avoidable GPU-hours by the last fault of the node that caused them.
	ByFault map[string]float64 `json:"byFault"`
	Counts  Counts             `json:"counts"`
	// Jobs are in the order of the scenario's.
	Jobs []Interruptions `json:"jobs,omitempty"`
	// WaitedForRoom is the GPU-hours that jobs waited. They are part of what the nodes lost, and aren't added to it.
	WaitedForRoom float64 `json:"waitedForRoom"`
	// OnProbation is the share of all node time, from 0 to 1, that nodes in service spent so.
	OnProbation float64 `json:"onProbation"`
	// Report is what `nodemend report` would say afterwards.
	Report report.Report `json:"report"`
	Steps  []Step        `json:"steps,omitempty"`
}

// Cost is in GPU-hours.
type Cost struct {
	// Outages is the time that no healer can save. All else is Avoidable.
	Outages float64 `json:"outages"`
	// OutOfService is the time in a plan, and CordonedByHand the cordons that no plan accounts for.
	OutOfService   float64 `json:"outOfService"`
	CordonedByHand float64 `json:"cordonedByHand"`
	// FaultyInService is the time of schedulable nodes that can do no work.
	FaultyInService float64 `json:"faultyInService"`
	// LostToFaults is the work of the pods that a fault stopped, and LostToRepairs that of sound ones.
	LostToFaults  float64 `json:"lostToFaults"`
	LostToRepairs float64 `json:"lostToRepairs"`
	// JobsStalled is the time that a job's other pods stand still until it is rid of a faulty node.
	JobsStalled float64 `json:"jobsStalled"`
	Avoidable   float64 `json:"avoidable"`
	Total       float64 `json:"total"`
}

// Add adds a share of another cost.
func (c *Cost) Add(other Cost, share float64) {
	for to, from := range map[*float64]float64{
		&c.Outages: other.Outages, &c.OutOfService: other.OutOfService, &c.CordonedByHand: other.CordonedByHand,
		&c.FaultyInService: other.FaultyInService, &c.LostToFaults: other.LostToFaults, &c.LostToRepairs: other.LostToRepairs,
		&c.JobsStalled: other.JobsStalled, &c.Avoidable: other.Avoidable, &c.Total: other.Total,
	} {
		*to += share * from
	}
}

// Interruptions counts the stops of one kind of job.
type Interruptions struct {
	Name     string `json:"name"`
	Pods     int    `json:"pods"`
	ByFaults int    `json:"byFaults"`
	// ByRepairs were evicted, deleted or preempted while they could still work.
	ByRepairs int `json:"byRepairs"`
}

// All is their sum.
func (i Interruptions) All() int { return i.ByFaults + i.ByRepairs }

// Counts are what happened, where no price is put on it.
type Counts struct {
	Reboots int `json:"reboots"`
	Evicted int `json:"evicted"`
	// RebootedUnder and Deleted pods were stopped with no eviction, and so whatever their budget said.
	RebootedUnder int `json:"rebootedUnder"`
	Deleted       int `json:"deleted"`
	// Pages are the times that a person was called, and Visits those that one had to act.
	Pages  int `json:"pages"`
	Visits int `json:"visits"`
	// Unfit nodes are cordoned or can do no work when the scenario ends.
	Unfit int `json:"unfit"`
}

// Step is one line of a node's story. It has no Reason if it is the scenario's or a person's doing.
type Step struct {
	At      time.Time  `json:"at"`
	Node    string     `json:"node"`
	Reason  api.Reason `json:"reason,omitempty"`
	Step    api.Step   `json:"step,omitempty"`
	Message string     `json:"message"`
}

// Run plays the same faults against each contender.
func Run(ctx context.Context, scenario *Scenario, stage *Stage, contenders ...Contender) (*Result, error) {
	d, err := scenario.draw(stage)
	if err != nil {
		return nil, err
	}
	result := &Result{
		About: scenario.About, Cluster: stage.Source, Size: stage.size(), Period: periodOf(scenario), Seed: scenario.Seed,
		Faults: d.drawn, Trace: d.replayed, Jobs: stage.jobs, Assume: scenario.Assume, Outcomes: make([]Outcome, len(contenders)),
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var playing sync.WaitGroup
	for i, contender := range contenders {
		playing.Go(func() {
			var err error
			if result.Outcomes[i], err = perform(ctx, scenario, stage, d.strikes, contender, false); err != nil {
				cancel(err)
			}
		})
	}
	if playing.Wait(); ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return result, nil
}

func inOrder(steps []Step) []Step {
	slices.SortStableFunc(steps, func(a, b Step) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.Node, b.Node)) })
	return steps
}
