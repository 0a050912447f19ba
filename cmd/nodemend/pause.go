package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/xhit/go-str2duration/v2"

	"github.com/nodemend/nodemend/cli/operator"
	"github.com/nodemend/nodemend/cmd/internal/command"
	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/policy"
	"github.com/nodemend/nodemend/shared/text"
)

func init() {
	register(command.GroupOperate, pauseCommand)
	register(command.GroupOperate, resumeCommand)
}

// maxPauseReasonBytes leaves room for the person's name in what plans quote.
const maxPauseReasonBytes = 140

// durationFlag takes days too, as a policy does.
type durationFlag struct{ *time.Duration }

func (f durationFlag) Type() string { return "duration" }

func (f durationFlag) String() string {
	if *f.Duration == 0 {
		return "" // The help then names no default.
	}
	return f.Duration.String()
}

func (f durationFlag) Set(written string) (err error) {
	*f.Duration, err = str2duration.ParseDuration(written)
	return err
}

func pauseCommand(a *app) *cobra.Command {
	var reason string
	var length time.Duration
	cmd := &cobra.Command{
		Use:   "pause [POLICY...]",
		Short: "Stop new cordons, evictions and repairs",
		Long: `Stop new disruption under the named policies, or under all of them. A repair that was
already sent goes on, and nodes are still verified and returned. The pause is an
annotation, so it needs no healer and a GitOps sync leaves it alone.`,
		Example:           "  nodemend pause --reason \"network incident\"\n  nodemend pause training --reason \"launch week\" --for 3d",
		ValidArgsFunction: a.complete(policyNames),
		RunE: func(cmd *cobra.Command, names []string) error {
			switch {
			case cmd.Flags().Changed("for") && length < time.Second:
				return command.Usagef("--for must be at least 1s; leave it out to pause until someone resumes")
			case len(reason) > maxPauseReasonBytes:
				return command.Usagef("--reason has %d bytes, and may have %d", len(reason), maxPauseReasonBytes)
			}
			person, policies, err := openPolicies(cmd, a, names)
			if err != nil {
				return err
			}
			return a.eachPolicy(cmd, policies, func(p *policy.Policy) (string, error) {
				now := person.Now()
				until, end := time.Time{}, fmt.Sprintf("someone runs `nodemend resume %s`", p.Name)
				if length > 0 {
					until = now.Add(length)
					end = a.screen(cmd.OutOrStdout()).Deadline(until, now)
				}
				// A short pause of everything must not cut a colleague's longer one.
				if was, wasUntil, paused := p.Pause(); len(names) == 0 && paused && length > 0 && (wasUntil.IsZero() || wasUntil.After(until)) {
					return "already paused for longer: " + was, nil
				}
				return "paused until " + end, person.Pause(cmd.Context(), p.Name, reason, until)
			})
		},
	}
	cmd.Flags().StringVar(&reason, "reason", "", fmt.Sprintf("why, for whoever finds the pause: `text` of up to %d bytes", maxPauseReasonBytes))
	cmd.Flags().Var(durationFlag{&length}, "for", "end the pause after this long, such as 2h or 3d")
	return cmd
}

func resumeCommand(a *app) *cobra.Command {
	var overrideFuse, all bool
	var length time.Duration
	cmd := &cobra.Command{
		Use:   "resume [POLICY...]",
		Short: "End a pause, or override an open fuse",
		Long: `End a pause. With --override-fuse, instead let repairs start although the fuse is open,
still no more than maxParallel at a time. The name can be left out if only one policy has an
open fuse, or if all that are paused were paused by one person for one reason.`,
		Example: `  nodemend resume training
  nodemend resume --override-fuse --for 1h
  nodemend resume training --override-fuse --for 0   # end the override`,
		ValidArgsFunction: a.complete(policyNames),
		RunE: func(cmd *cobra.Command, names []string) error {
			if overrideFuse != cmd.Flags().Changed("for") || length < 0 {
				return command.Usagef("--override-fuse and --for go together, as in --override-fuse --for 1h")
			}
			person, policies, err := openPolicies(cmd, a, names)
			if err != nil {
				return err
			}
			now := person.Now()
			if len(names) == 0 && !all && len(policies) > 1 {
				if policies, err = theStopped(policies, overrideFuse, now); err != nil {
					return err
				}
			}
			return a.eachPolicy(cmd, policies, func(p *policy.Policy) (string, error) {
				switch {
				case !overrideFuse && !p.Paused(now):
					return "was not paused" + stillStopped(p, false, now), nil
				case !overrideFuse:
					return "resumed" + stillStopped(p, false, now), person.Resume(cmd.Context(), p.Name)
				case length == 0:
					return "its fuse applies again", person.OverrideFuse(cmd.Context(), p.Name, time.Time{})
				}
				said := "its fuse is overridden until " + a.screen(cmd.OutOrStdout()).Deadline(now.Add(length), now)
				return said + stillStopped(p, true, now), person.OverrideFuse(cmd.Context(), p.Name, now.Add(length))
			})
		},
	}
	cmd.Flags().BoolVar(&overrideFuse, "override-fuse", false, "let repairs start although the fuse is open")
	cmd.Flags().Var(durationFlag{&length}, "for", "how long the override lasts, such as 1h")
	cmd.Flags().BoolVar(&all, "all", false, "choose every policy")
	return cmd
}

func openPolicies(cmd *cobra.Command, a *app, names []string) (*operator.Operator, []*policy.Policy, error) {
	client, err := a.connectChecked(cmd.Context())
	if err != nil {
		return nil, nil, err
	}
	policies, err := operator.Policies(cmd.Context(), client, names...)
	if err != nil {
		return nil, nil, err
	}
	person, err := operatorFor(cmd.Context(), client, 0)
	return person, policies, err
}

// eachPolicy goes on after a failure, so that a pause stops all that it can.
func (a *app) eachPolicy(cmd *cobra.Command, policies []*policy.Policy, act func(*policy.Policy) (string, error)) error {
	var failures []error
	for _, p := range policies {
		if said, err := act(p); err != nil {
			failures = append(failures, fmt.Errorf("%s is unchanged: %w", p.Name, err))
		} else {
			a.say(cmd.OutOrStdout(), "%s: %s", p.Name, said)
		}
	}
	return errors.Join(failures...)
}

// theStopped finds what an unnamed resume can mean: one policy, or those of one pause.
func theStopped(policies []*policy.Policy, byFuse bool, now time.Time) ([]*policy.Policy, error) {
	state, stopped := "a pause", func(p *policy.Policy) bool { return p.Paused(now) }
	if byFuse {
		state, stopped = "an open or overridden fuse", func(p *policy.Policy) bool {
			return p.Status.Fuse == api.FuseTripped || p.FuseOverriddenUntil().After(now)
		}
	}
	policies = slices.DeleteFunc(policies, func(p *policy.Policy) bool { return !stopped(p) })
	if len(policies) == 0 {
		return nil, fmt.Errorf("no policy has %s", state)
	}
	// The reason ends with the person's name.
	anothersPause := func(p *policy.Policy) bool {
		return p.Annotations[api.PausedAnnotation] != policies[0].Annotations[api.PausedAnnotation]
	}
	if len(policies) == 1 || !byFuse && !slices.ContainsFunc(policies, anothersPause) {
		return policies, nil
	}
	return nil, command.Usagef("%s each have %s; name one, or pass --all", text.List(operator.PolicyNames(policies), 10), state)
}

// stillStopped names the other brake, which this command leaves on.
func stillStopped(p *policy.Policy, byFuse bool, now time.Time) string {
	switch {
	case byFuse && p.Paused(now):
		return fmt.Sprintf(", but it is paused: `nodemend resume %s` ends that", p.Name)
	case !byFuse && p.Status.Fuse == api.FuseTripped && !p.FuseOverriddenUntil().After(now):
		return ", but its fuse is open: see `nodemend status`"
	}
	return ""
}
