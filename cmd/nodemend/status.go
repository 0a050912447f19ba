package main

import (
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodemend/nodemend/cli/explain"
	"github.com/nodemend/nodemend/cli/operator"
	"github.com/nodemend/nodemend/cli/terminal"
	"github.com/nodemend/nodemend/cmd/internal/command"
)

func init() { register(command.GroupOperate, statusCommand) }

func statusCommand(a *app) *cobra.Command {
	var v viewing
	var selector string
	var whole, failIfNeeded bool
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show what needs a person, what is being repaired, and the pools",
		Long: `Show the pools and nodes that need a person, each with the command that would move it.
Then come the other nodes with a fault or a plan, and each pool's slots and fuse.`,
		Example: "  nodemend status\n  nodemend status -l pool=a100 --watch\n  nodemend status -o json | jq '.nodes[] | select(.attention == \"NeedsPerson\")'",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			parsed, err := parseSelector(selector)
			if err != nil {
				return err
			}
			client, err := a.connectChecked(cmd.Context())
			if err != nil {
				return err
			}
			overview := func(facts explain.Facts) explain.Overview {
				return explain.Status(facts, func(name string) bool {
					node := facts.Nodes[name]
					return parsed.Empty() || node != nil && parsed.Matches(labels.Set(node.Labels))
				})
			}
			view := view[explain.Overview]{viewing: v, build: overview, draw: func(s terminal.Screen, o explain.Overview) { s.Status(o, whole) }}
			if v.watch {
				return view.follow(cmd, a, client)
			}
			targets, err := operator.Selected(cmd.Context(), client, "")
			if err != nil {
				return err
			}
			facts, err := operator.Gather(cmd.Context(), client, targets, time.Now())
			if err != nil {
				return err
			}
			facts.Healer = takePulse(cmd.Context(), client).healer
			shown := overview(facts)
			if err := view.show(a.screen(cmd.OutOrStdout()), shown); err != nil {
				return err
			}
			if failIfNeeded {
				return verdict(shown)
			}
			return nil
		},
	}
	v.addTo(cmd)
	cmd.Flags().StringVarP(&selector, "selector", "l", "", "list only the nodes that match a label `selector`")
	cmd.Flags().BoolVar(&whole, "all", false, "don't cut long lists")
	cmd.Flags().BoolVar(&failIfNeeded, "exit-code", false, "exit with 3 if no healer is running, 4 if a node or a pool needs a person, and 1 if it can't tell")
	return cmd
}

// verdict is nil only if all is known to be well. Without a healer, no node's state is current.
func verdict(o explain.Overview) error {
	switch {
	case o.Healer.State == explain.HealerAbsent:
		return exitUnanswered
	case o.NeedsPerson():
		return exitNeedsPerson
	case o.Healer.State == explain.HealerUnknown:
		return command.ExitFailure
	}
	return nil
}
