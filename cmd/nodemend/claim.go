package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/nodemend/nodemend/cli/operator"
	"github.com/nodemend/nodemend/cli/report"
	"github.com/nodemend/nodemend/cmd/internal/command"
	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/claims"
	"github.com/nodemend/nodemend/shared/core/faults"
)

func init() { register(command.GroupOperate, claimCommand) }

func claimCommand(a *app) *cobra.Command {
	var output claimFormat
	var gpu string
	cmd := &cobra.Command{
		Use:   "claim NODE",
		Short: "Write what a vendor asks for about a broken machine",
		Long: `Write a machine's serials, its driver and firmware versions, each fault with its evidence,
and the repairs that were tried. Serials and firmware come from the node's agent.`,
		Example:           "  nodemend claim gpu-7 > claim.md\n  nodemend claim gpu-7 -o json",
		ValidArgsFunction: a.complete(nodeNames),
		Args:              oneNode,
		RunE: func(cmd *cobra.Command, names []string) error {
			client, err := a.connectChecked(cmd.Context())
			if err != nil {
				return err
			}
			targets, err := operator.Named(cmd.Context(), client, names...)
			if err != nil {
				return err
			}
			record := targets[0].Record
			if record == nil {
				record = &api.RepairPlan{}
				record.Name = targets[0].Name
			}
			claim := claims.Of(record, targets[0].Node, faults.Builtin(), time.Now())
			if gpu != "" {
				if claim = claims.OfGPU(gpu, record, targets[0].Node, faults.Builtin(), time.Now()); len(claim.Incidents) == 0 {
					return fmt.Errorf("%s has no incident of a GPU with the serial or UUID %q; nodemend report lists the GPUs to send back, each with its node", record.Name, gpu)
				}
			}
			if output.format == "" {
				return report.WriteClaim(cmd.OutOrStdout(), claim)
			}
			return output.encode(a.screen(cmd.OutOrStdout()), claim)
		},
	}
	cmd.Flags().StringVar(&gpu, "gpu", "", "only the incidents of the GPU with this `serial` or UUID, which may have been taken out")
	cmd.Flags().VarP(&output, "output", "o", "write markdown, json or yaml")
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions([]string{"markdown", string(formatJSON), string(formatYAML)}, cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

// claimFormat is the value of -o, which is empty for Markdown.
type claimFormat struct{ format }

func (f *claimFormat) Set(value string) error {
	if value == "markdown" || value == "md" {
		f.format = ""
	} else if f.format.Set(value) != nil {
		return errors.New("choose markdown, json or yaml")
	}
	return nil
}
