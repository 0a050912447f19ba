package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/nodemend/nodemend/cli/operator"
	"github.com/nodemend/nodemend/cli/report"
	"github.com/nodemend/nodemend/cli/terminal"
	"github.com/nodemend/nodemend/cmd/internal/command"
	"github.com/nodemend/nodemend/shared/api"
)

func init() { register(command.GroupOperate, reportCommand) }

func reportCommand(a *app) *cobra.Command {
	var output sheetFormat
	var since, month, selector string
	var whole bool
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Show what faults have cost: time to recover, GPU-hours, repeat offenders",
		Long: `Add up the plans of a period: faults by kind and pool, the time to recover by step and
wait, GPU-hours out of service, machines that broke more than once, the machines and
GPUs to send back, and what Enforce would have done under Observe. As CSV, it has a row for each plan.`,
		Example: "  nodemend report\n  nodemend report --since 7d -l pool=a100\n  nodemend report --month last -o csv > plans.csv",
		Args: func(cmd *cobra.Command, args []string) error {
			// The value of --month may be left out, so a word after it comes as an argument.
			if len(args) == 1 && month == thisMonth {
				month, args = args[0], nil
			}
			return cobra.NoArgs(cmd, args)
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			now := time.Now()
			period, err := periodOf(since, month, now)
			if err != nil {
				return err
			}
			if _, err := parseSelector(selector); err != nil {
				return err
			}
			client, err := a.connectChecked(cmd.Context())
			if err != nil {
				return err
			}
			targets, err := operator.Selected(cmd.Context(), client, selector)
			if err != nil {
				return err
			}
			if len(targets) == 0 && selector != "" {
				return fmt.Errorf("no node matches %q", selector)
			}
			var records []api.RepairPlan
			for _, target := range targets {
				if target.Record != nil {
					records = append(records, *target.Record)
				}
			}
			account := report.Of(records, period, now)
			return showSheet(cmd, a, output, account, account.Plans, account.Gaps, func(s terminal.Screen) { s.Report(account, whole) })
		},
	}
	output.addTo(cmd)
	cmd.Flags().StringVar(&since, "since", "30d", "the period's `start`: a length such as 7d or 12h, or a date")
	cmd.Flags().StringVar(&month, "month", "", "a calendar `month` instead: this, last, or one such as 2031-05")
	cmd.Flag("month").NoOptDefVal = thisMonth
	cmd.MarkFlagsMutuallyExclusive("since", "month")
	cmd.Flags().StringVarP(&selector, "selector", "l", "", "count only the nodes that match a label `selector` now")
	cmd.Flags().BoolVar(&whole, "all", false, "don't cut long tables")
	return cmd
}

const thisMonth = "this"

func periodOf(since, month string, now time.Time) (report.Period, error) {
	flag, value, parse := "--since", since, report.Since
	if month != "" {
		flag, value, parse = "--month", month, report.Month
	}
	period, err := parse(value, now)
	if err != nil {
		return period, command.Usagef("%s %w", flag, err)
	}
	return period, nil
}

// showSheet says on standard error what a CSV file has no place for.
func showSheet[T report.Report | report.History](cmd *cobra.Command, a *app, output sheetFormat, data T, plans []report.Plan, gaps []string, draw func(terminal.Screen)) error {
	switch screen := a.screen(cmd.OutOrStdout()); output.format {
	case "":
		draw(screen)
		return nil
	case formatJSON, formatYAML:
		return output.encode(screen, data)
	}
	for _, gap := range gaps {
		fmt.Fprintln(cmd.ErrOrStderr(), "note:", gap)
	}
	return report.WriteCSV(cmd.OutOrStdout(), plans)
}
