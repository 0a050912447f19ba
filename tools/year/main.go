// Command year plays the scenario real-year against the baseline and the recommended policy, with one thing changed
// at a time, and prints the tables of docs/year.md. Run it from the repository's root.
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"time"

	"github.com/nodemend/nodemend/cli/policyfile"
	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/text/userfile"
	"github.com/nodemend/nodemend/sim/rehearsal"
)

var (
	tracePath = flag.String("trace", "", "the InfiniteHBD trace, as its JSON or as a CSV")
	seeds     = flag.Int("seeds", 5, "how many seeds to average")
	varied    = flag.Int("varied-seeds", 2, "the same for each changed assumption")
	days      = flag.Int("days", 0, "play only this many days; 173 is the first half")
	only      = flag.String("only", "", "play only the variants whose titles match this expression")
	chart     = flag.String("chart", "", "write the chart to this SVG file")
)

func main() {
	flag.Parse()
	debug.SetGCPercent(400)
	if err := measure(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "year:", err)
		os.Exit(1)
	}
}

func measure(ctx context.Context) error {
	wanted, err := regexp.Compile(*only)
	if err != nil {
		return fmt.Errorf("-only: %w", err)
	}
	if *tracePath == "" || *varied < 1 || *seeds < *varied || *days < 0 {
		return errors.New("name the trace, as in make year TRACE=fault_trace.json, and keep 1 <= -varied-seeds <= -seeds")
	}
	trace, err := rehearsal.ReadTrace(*tracePath, os.Stdin)
	if err != nil {
		return err
	}
	s := &study{ctx: ctx, trace: trace}
	baseline, ours := s.order(variant{}, "baseline", *seeds), s.order(variant{}, "recommended", *seeds)
	s.then(func() error {
		printResult(baseline, ours)
		printHead("Recommended", baseline, ours)
		return writeChart(baseline, ours)
	})
	unwanted := func(v variant) bool { return !wanted.MatchString(v.title) }
	for _, v := range slices.DeleteFunc(parts, unwanted) {
		s.compare(v, baseline, s.order(v, "recommended", *seeds))
	}
	s.then(func() error {
		printHead("Assumption", baseline[:*varied], ours[:*varied])
		return nil
	})
	for _, v := range slices.DeleteFunc(assumptions(), unwanted) {
		first := baseline[:*varied]
		if !v.onlyProbation {
			first = s.order(v, "baseline", *varied)
		}
		s.compare(v, first, s.order(v, "recommended", *varied))
	}
	return s.work()
}

func writeChart(baseline, ours runs) error {
	if *chart == "" {
		return nil
	}
	var drawn bytes.Buffer
	if err := rehearsal.WriteChart(&drawn, []rehearsal.Outcome{baseline.mean(), ours.mean()}); err != nil {
		return err
	}
	return os.WriteFile(*chart, drawn.Bytes(), 0o644)
}

// study plays its runs on all cores, and prints in order as they end.
type study struct {
	ctx   context.Context
	trace *rehearsal.Trace
	plays []func()
	// steps wait for a run, or print.
	steps []func() error
}

func (s *study) then(step func() error) { s.steps = append(s.steps, step) }

// order has a policy of config/policies played with the seeds from 1 on. Later steps find the results there.
func (s *study) order(v variant, policy string, seeds int) runs {
	all := make(runs, seeds)
	for i := range all {
		ended := make(chan error, 1)
		s.plays = append(s.plays, func() {
			var err error
			all[i], err = s.playOnce(v, policy, uint64(i)+1)
			ended <- err
		})
		s.then(func() error { return <-ended })
	}
	return all
}

func (s *study) compare(v variant, baseline, ours runs) {
	s.then(func() error {
		printSaving(v.title, baseline, ours)
		return nil
	})
}

func (s *study) work() error {
	go func() {
		turns := make(chan struct{}, runtime.GOMAXPROCS(0))
		for _, play := range s.plays {
			turns <- struct{}{}
			go func() {
				play()
				<-turns
			}()
		}
	}()
	for _, step := range s.steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (s *study) playOnce(v variant, name string, seed uint64) (*rehearsal.Result, error) {
	documents, err := userfile.Read("config/policies/"+name+".yaml", nil)
	if err != nil {
		return nil, err
	}
	verdicts, err := policyfile.Check(documents)
	if err != nil {
		return nil, err
	}
	policy := verdicts[0].Policy
	if policy == nil {
		return nil, verdicts[0].Problems
	}
	scenario, err := rehearsal.Load("real-year", nil, s.trace)
	if err != nil {
		return nil, err
	}
	if scenario.Seed = seed; *days > 0 {
		scenario.Length = rehearsal.Span(time.Duration(*days) * 24 * time.Hour)
	}
	if v.scenario != nil {
		v.scenario(scenario)
	}
	if v.policy != nil {
		v.policy(&policy.Spec)
	}
	stage, err := scenario.MadeUp()
	if err != nil {
		return nil, err
	}
	result, err := rehearsal.Run(s.ctx, scenario, stage, rehearsal.Contender{Name: name, Policies: []*api.RepairPolicy{policy}})
	if err == nil {
		result.Outcomes[0].Steps = nil
	}
	return result, err
}
