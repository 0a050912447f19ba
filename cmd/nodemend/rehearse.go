package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nodemend/nodemend/cmd/internal/command"
	"github.com/nodemend/nodemend/shared/kube"
	"github.com/nodemend/nodemend/shared/text/userfile"
	"github.com/nodemend/nodemend/sim/rehearsal"
)

func init() { register(command.GroupTry, rehearseCommand) }

func rehearseCommand(a *app) *cobra.Command {
	var output format
	var live, steps bool
	var seed uint64
	var trace, chart string
	cmd := &cobra.Command{
		Use:   "rehearse POLICY [POLICY] SCENARIO",
		Short: "Play faults against a policy, or two, and see the cost in GPU-hours",
		Long: `Play a scenario of faults against a policy file, with nodemend's own functions in virtual time,
and show what would happen and what it would cost. Two policies get the same faults, and are compared.
It changes nothing, and reads a cluster only with --live.

SCENARIO is a YAML file, or built in: ` + strings.Join(rehearsal.Builtins(), ", ") + `.
A trace adds real outages to it: a CSV of node, start, end and fault, or that of nodemend report.`,
		Example: "  nodemend rehearse policy.yaml rack-outage --steps\n  nodemend rehearse old.yaml new.yaml month --chart hours.svg\n  nodemend rehearse policy.yaml real-year --trace plans.csv --live",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) < 2 || len(args) > 3 {
				return fmt.Errorf("name one or two policy files, and then a scenario: a file, %s", strings.Join(rehearsal.Builtins(), ", "))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			last := len(args) - 1
			scenario, err := loadScenario(args[last], trace, cmd.InOrStdin())
			if err != nil {
				return lineByLine(cmd, err)
			}
			if cmd.Flag("seed").Changed {
				scenario.Seed = seed
			}
			contenders, err := readContenders(args[:last], cmd.InOrStdin())
			if err != nil {
				return lineByLine(cmd, err)
			}
			stage, err := a.stageFor(cmd.Context(), scenario, live)
			if err != nil {
				return err
			}
			a.Cluster = kube.Options{} // The commands in the steps are for simulated nodes.
			result, err := playWithBar(cmd, scenario, stage, contenders)
			if err != nil {
				return err
			}
			for i := range result.Outcomes {
				if !steps {
					result.Outcomes[i].Steps = nil
				}
			}
			if output != "" {
				err = output.encode(a.screen(cmd.OutOrStdout()), result)
			} else {
				result.Show(a.screen(cmd.OutOrStdout()))
			}
			if err != nil || chart == "" {
				return err
			}
			return writeChart(chart, result)
		},
	}
	output.addTo(cmd)
	cmd.Flags().BoolVar(&live, "live", false, "play on a snapshot of your cluster's nodes, pods and budgets, in place of the scenario's")
	cmd.Flags().BoolVar(&steps, "steps", false, "also show each step on each node")
	cmd.Flags().Uint64Var(&seed, "seed", 0, "the `number` that chooses victims and moments, in place of the scenario's")
	cmd.Flags().StringVar(&trace, "trace", "", "also play the outages in this `file`")
	cmd.Flags().StringVar(&chart, "chart", "", "write a chart of where the hours went to this SVG `file`")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		// A slip could otherwise put the chart in a policy's place.
		if chart != "" && !strings.EqualFold(filepath.Ext(chart), ".svg") {
			return errors.New("--chart writes SVG; give it a file whose name ends in .svg")
		}
		return nil
	}
	return cmd
}

func loadScenario(name, tracePath string, stdin io.Reader) (*rehearsal.Scenario, error) {
	if tracePath == "" {
		return rehearsal.Load(name, stdin, nil)
	}
	trace, err := rehearsal.ReadTrace(tracePath, stdin)
	if err != nil {
		return nil, err
	}
	return rehearsal.Load(name, stdin, trace)
}

func playWithBar(cmd *cobra.Command, scenario *rehearsal.Scenario, stage *rehearsal.Stage, contenders []rehearsal.Contender) (*rehearsal.Result, error) {
	if terminalWidth(cmd.ErrOrStderr()) > 0 {
		bar := &rehearsal.Bar{Out: cmd.ErrOrStderr(), Runs: len(contenders)}
		defer bar.Clear()
		for i := range contenders {
			contenders[i].Progress = bar.Step
		}
	}
	return rehearsal.Run(cmd.Context(), scenario, stage, contenders...)
}

func writeChart(path string, result *rehearsal.Result) error {
	var drawn bytes.Buffer
	if err := rehearsal.WriteChart(&drawn, result.Outcomes); err != nil {
		return err
	}
	if err := os.WriteFile(path, drawn.Bytes(), 0o644); err != nil {
		return fmt.Errorf("writing the chart: %w", err)
	}
	return nil
}

func (a *app) stageFor(ctx context.Context, scenario *rehearsal.Scenario, live bool) (*rehearsal.Stage, error) {
	if !live {
		return scenario.MadeUp()
	}
	client, err := a.Connect()
	if err != nil {
		return nil, err
	}
	return rehearsal.Snapshot(ctx, client)
}

// readContenders names each after its first policy, or after its file if that would not tell them apart.
func readContenders(paths []string, stdin io.Reader) ([]rehearsal.Contender, error) {
	contenders := make([]rehearsal.Contender, len(paths))
	for i, path := range paths {
		for _, verdict := range judgeFile(path, stdin) {
			if verdict.Policy == nil {
				return nil, verdict.Problems
			}
			contenders[i].Policies = append(contenders[i].Policies, verdict.Policy)
		}
		contenders[i].Name = contenders[i].Policies[0].Name
	}
	if len(paths) == 2 && contenders[0].Name == contenders[1].Name {
		contenders[0].Name, contenders[1].Name = userfile.Name(paths[0]), userfile.Name(paths[1])
	}
	return contenders, nil
}

// lineByLine keeps a file's problems apart, where an error would be one line.
func lineByLine(cmd *cobra.Command, err error) error {
	if problems, ok := errors.AsType[userfile.Problems](err); ok {
		fmt.Fprintln(cmd.ErrOrStderr(), command.HideKeys(cmd, problems.Error()))
		return command.ExitFailure
	}
	return err
}
