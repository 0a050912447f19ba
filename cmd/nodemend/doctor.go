package main

import (
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/nodemend/nodemend/cli/doctor"
	"github.com/nodemend/nodemend/cmd/internal/command"
	"github.com/nodemend/nodemend/cmd/internal/server"
	"github.com/nodemend/nodemend/shared/redis/redisconn"
)

func init() { register(command.GroupSetUp, doctorCommand) }

func doctorCommand(a *app) *cobra.Command {
	var (
		redisURL command.Secret
		cloud    server.CloudFlags
		output   format
	)
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the installation, and say how to mend what is wrong",
		Long: `Check the CRDs, the healer and its rights, Knative's Triggers, Redis, the cloud, the
policies and whether their repairs can be made, disruption budgets that would block a drain,
the detector, and whether another healer runs. It changes nothing.

Redis and the cloud are checked with the URL and credentials given here.
The exit code is 1 if a check fails, and 0 if there are only warnings.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var patient doctor.Patient
			url, err := redisURL.Read()
			if err != nil {
				return err
			}
			if url != "" {
				if patient.Redis, err = redisconn.Open(url); err != nil {
					return err
				}
				defer patient.Redis.Close()
			}
			if patient.Providers, _, err = cloud.Open(cmd, a.App, nil); err != nil {
				return err
			}
			if patient.Cluster, err = a.Connect(); err != nil {
				return err
			}
			findings := doctor.Examine(cmd.Context(), patient)
			if err := cmd.Context().Err(); err != nil {
				return err
			}
			if output == "" {
				a.printFindings(cmd.OutOrStdout(), findings)
			} else if err := output.encode(a.screen(cmd.OutOrStdout()), findings); err != nil {
				return err
			}
			if slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Verdict == doctor.Failed }) {
				return command.ExitFailure
			}
			return nil
		},
	}
	redisURL.AddTo(cmd.Flags(), "redis", server.RedisUsage)
	cloud.AddTo(cmd.Flags())
	output.addTo(cmd)
	return cmd
}

func (a *app) printFindings(out io.Writer, findings []doctor.Finding) {
	for _, f := range findings {
		a.say(out, "%-8s %-9s %s", f.Verdict, f.Check, f.Message)
		if f.Remedy != "" {
			a.say(out, "%-18s -> %s", "", f.Remedy)
		}
	}
}
