package main

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/nodemend/nodemend/cli/explain"
	"github.com/nodemend/nodemend/cli/operator"
	"github.com/nodemend/nodemend/cli/terminal"
	"github.com/nodemend/nodemend/cmd/internal/command"
)

func init() { register(command.GroupOperate, whyCommand) }

func whyCommand(a *app) *cobra.Command {
	var v viewing
	var whole bool
	cmd := &cobra.Command{
		Use:   "why NODE",
		Short: "Explain what is happening to a node, or why nothing is",
		Long: `Show a node's fault with its evidence, the rule that applies, what exactly the plan waits
for and until when, the commands that would move it, and the timeline.`,
		Example:           "  nodemend why gpu-7\n  nodemend why gpu-7 --watch\n  nodemend why gpu-7 -o json",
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
			view := view[explain.Explanation]{
				viewing: v,
				build:   func(facts explain.Facts) explain.Explanation { return explain.Why(facts, targets[0].Name) },
				draw:    func(s terminal.Screen, e explain.Explanation) { s.Why(e, whole) },
			}
			if v.watch {
				return view.follow(cmd, a, client)
			}
			facts, err := operator.Gather(cmd.Context(), client, targets, time.Now())
			if err != nil {
				return err
			}
			facts.Healer = takePulse(cmd.Context(), client).healer
			return view.show(a.screen(cmd.OutOrStdout()), view.build(facts))
		},
	}
	v.addTo(cmd)
	cmd.Flags().BoolVar(&whole, "all", false, "show the whole timeline, and past plans")
	return cmd
}

func oneNode(_ *cobra.Command, args []string) error {
	if len(args) != 1 {
		return errors.New("name one node")
	}
	return nil
}
