package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/cli/operator"
	"github.com/nodemend/nodemend/cmd/internal/command"
	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/core/parts"
	"github.com/nodemend/nodemend/shared/text"
)

func init() {
	for _, build := range []func(*app) *cobra.Command{retryCommand, cancelCommand, holdCommand, releaseCommand, dismissCommand, repairCommand, rebaselineCommand, fenceCommand} {
		register(command.GroupOperate, build)
	}
}

func retryCommand(a *app) *cobra.Command {
	r := requester{request: api.Request{Verb: api.VerbRetry}, which: "has a failed plan or a fault left to a person"}
	return r.command(a, &cobra.Command{
		Use:   "retry NODE...",
		Short: "Make another attempt at a repair that failed",
		Long: `Start a new attempt for a plan that failed, a call that went unconfirmed, or a fault
that was left to a person. The policy's limits and approvals apply again.`,
		Example: "  nodemend retry gpu-7\n  nodemend retry -l pool=a100",
	})
}

func cancelCommand(a *app) *cobra.Command {
	r := requester{request: api.Request{Verb: api.VerbCancel}, which: "has a plan to cancel", question: "Return %s to service unverified?"}
	r.leftOut = "left out for a fault: %s; name such a node, or its fault with --fault, to cancel its plan too"
	cmd := r.command(a, &cobra.Command{
		Use:   "cancel NODE...",
		Short: "Give up a node's plan",
		Long: `Give up the plan and lift nodemend's cordon, although the fault may still be there.
That fault is then left to you. To keep the node out of service, use hold.

With -l, a node that has a fault is left out unless --fault names it, so that to call off
requested repairs returns no broken node.`,
		Example: `  nodemend cancel gpu-7 --reason "the job ends in an hour"
  nodemend cancel -l rack=r1`,
	})
	cmd.Flags().StringSliceVar(&r.despite, "fault", nil, "with -l, also choose nodes that have the fault of this `name`")
	_ = cmd.Flags().SetAnnotation("fault", command.Widens, []string{"true"})
	_ = cmd.RegisterFlagCompletionFunc("fault", cobra.FixedCompletions(faults.Builtin().Names(), cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func holdCommand(a *app) *cobra.Command {
	r := requester{request: api.Request{Verb: api.VerbHold}, which: "has a Node", question: "Cordon and hold %s?"}
	cmd := r.command(a, &cobra.Command{
		Use:   "hold NODE... [--reason TEXT] [--ticket ID]",
		Short: "Take a node from nodemend, cordoned",
		Long: `Take a node into your own hands. It stays cordoned and is not drained or repaired.
It leaves its slot and the fuse's count, so other repairs go on. End it with release.

Give a reason, a ticket or both: status and the summary show them with your name. To add
a ticket later, or to take the node over from a colleague, hold it again.`,
		Example: `  nodemend hold gpu-7 --reason "GPU 3 is being replaced" --ticket OPS-4711`,
	})
	cmd.Flags().StringVar(&r.request.Ticket, "ticket", "", fmt.Sprintf("where the repair is tracked: an `id` or a URL of up to %d bytes", parts.MaxTextBytes))
	return cmd
}

func releaseCommand(a *app) *cobra.Command {
	r := requester{request: api.Request{Verb: api.VerbRelease}, which: "is held or has a failed plan"}
	return r.command(a, &cobra.Command{
		Use:     "release NODE...",
		Short:   "Verify a held node and return it to service",
		Long:    "Hand a held node back. nodemend verifies it, and only then lifts its cordon.",
		Example: "  nodemend release gpu-7",
	})
}

func dismissCommand(a *app) *cobra.Command {
	r := requester{request: api.Request{Verb: api.VerbDismiss}, which: "has that fault"}
	r.leftOut = "left out, being held or long in wait for a repair: %s; name such a node to dismiss its fault too"
	cmd := r.command(a, &cobra.Command{
		Use:   "dismiss NODE... --fault NAME",
		Short: "Say that a fault is over",
		Long: `Give your word that a fault is over. Without it, a GPU fault ends only with a new boot.
The node is verified and returned. A detector that raises the fault anew is believed.

With -l, nodes that are held, or have waited over an hour for a person's repair, are left
out: their fault is older than a common cause, and the fuse no longer counts it.`,
		Example: `  nodemend dismiss gpu-7 --fault NvidiaXID79Error
  nodemend dismiss -l pool=a100 --fault NvidiaXID119Error --reason "driver rolled back"`,
	})
	cmd.Flags().StringVar(&r.request.Fault, "fault", "", "`name` of the fault, as status shows it")
	cmd.Flags().BoolVar(&r.choice.all, "all", false, "choose every node that has the fault")
	_ = cmd.MarkFlagRequired("fault")
	_ = cmd.RegisterFlagCompletionFunc("fault", cobra.FixedCompletions(faults.Builtin().Names(), cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func fenceCommand(a *app) *cobra.Command {
	r := requester{request: api.Request{Verb: api.VerbFence}, which: "has a Node", question: "Have you made sure that the power of %s is off?"}
	return r.command(a, &cobra.Command{
		Use:   "fence NODE...",
		Short: "Give your word that a machine is off, so that its pods and volumes move",
		Long: `Have a dead node tainted as out of service. Kubernetes then removes its pods and detaches
its volumes without waiting for its kubelet. If the machine is in fact running, two copies
of a pod may write to one volume, so make sure first. The taint is lifted when the kubelet
speaks again, and until then nodemend sends the machine nothing.`,
		Example: `  nodemend fence gpu-7 --reason "switched off at the PDU"`,
	})
}

func rebaselineCommand(a *app) *cobra.Command {
	r := requester{request: api.Request{Verb: api.VerbRebaseline}, which: "has a Node", question: "Accept the devices that %s offer now?"}
	return r.command(a, &cobra.Command{
		Use:   "rebaseline NODE...",
		Short: "Accept the devices that a node offers now",
		Long: `A node is returned only with every accelerator and RDMA device that it offered when it
was last healthy. If it has fewer on purpose, this makes what it offers now the measure.`,
		Example: `  nodemend rebaseline gpu-7 --reason "GPU 3 is removed until its replacement comes"`,
	})
}

// requester is a command that puts one request to the chosen nodes' plans.
type requester struct {
	request api.Request
	// which completes "no chosen node ...".
	which string
	// question, if any, is asked about nodes that were not given by name.
	question string
	// leftOut, if any, tells of the nodes that a selector doesn't choose, lest they be returned broken.
	leftOut string
	// despite names the faults with which a selector may choose a node to cancel.
	despite []string
	choice  choice
	asking  asking
	yes     bool
}

func (r *requester) command(a *app, cmd *cobra.Command) *cobra.Command {
	r.choice.addTo(cmd, a)
	r.asking.addTo(cmd)
	cmd.Flags().StringVar(&r.request.Reason, "reason", "", fmt.Sprintf("why, for the timeline: `text` of up to %d bytes", operator.MaxReasonBytes))
	if r.question != "" {
		cmd.Flags().BoolVarP(&r.yes, "yes", "y", false, "don't ask before acting on nodes that were not named")
	}
	cmd.RunE = func(cmd *cobra.Command, names []string) error { return r.run(cmd, a, names) }
	return cmd
}

func (r *requester) check() error {
	switch request := r.request; {
	case len(request.Reason) > operator.MaxReasonBytes:
		return fmt.Errorf("--reason has %d bytes, and may have %d", len(request.Reason), operator.MaxReasonBytes)
	case len(request.Ticket) > parts.MaxTextBytes:
		return fmt.Errorf("--ticket has %d bytes, and may have %d", len(request.Ticket), parts.MaxTextBytes)
	case request.Verb == api.VerbHold && strings.TrimSpace(request.Reason+request.Ticket) == "":
		return errors.New("--reason or --ticket must tell the next person why the node is held")
	case request.Verb == api.VerbRepair:
		return checkRepair(request)
	}
	return nil
}

func (r *requester) run(cmd *cobra.Command, a *app, names []string) error {
	if err := r.check(); err != nil {
		return command.Usagef("%w", err)
	}
	ctx := cmd.Context()
	client, err := a.connectChecked(ctx)
	if err != nil {
		return err
	}
	var standing []string
	var broken []operator.Target
	concerned := func(t operator.Target) bool {
		standing = append(standing, t.Faults()...)
		if t.Concerns(r.request) && r.spares(t) {
			broken = append(broken, t)
			return false
		}
		return t.Concerns(r.request)
	}
	targets, err := r.choice.targets(ctx, client, names, concerned, r.which)
	if len(broken) > 0 {
		leftOut := fmt.Sprintf(r.leftOut, listTargets(broken))
		if len(targets) == 0 {
			return errors.New(leftOut)
		}
		fmt.Fprintln(cmd.ErrOrStderr(), leftOut)
	}
	if near, ok := text.Nearest(r.request.Fault, standing); ok && err != nil {
		return fmt.Errorf("%w; did you mean %q?", err, near)
	} else if err != nil {
		return err
	}
	if r.asking.dryRun {
		return r.asking.report(cmd, a, dryRun(targets, "would be asked to "+cmd.Name()))
	}
	if r.question != "" && len(names) == 0 && !r.yes {
		if err := confirm(cmd, fmt.Sprintf(r.question, listTargets(targets))); err != nil {
			return err
		}
	}
	person, err := operatorFor(ctx, client, r.asking.timeout)
	if err != nil {
		return err
	}
	if r.request.Verb == api.VerbFence {
		r.request.At = new(metav1.Now())
	}
	return r.asking.report(cmd, a, person.Request(ctx, targets, r.request))
}

// spares reports whether a selector leaves the node out.
func (r *requester) spares(t operator.Target) bool {
	switch {
	case r.choice.selector == "", r.request.Fault == faults.Requested:
		return false
	case r.request.Verb == api.VerbDismiss:
		return t.SetAside(time.Now())
	}
	return r.request.Verb == api.VerbCancel && slices.ContainsFunc(t.LiveFaults(), func(fault string) bool { return !slices.Contains(r.despite, fault) })
}

func dryRun(targets []operator.Target, message string) []operator.Result {
	results := make([]operator.Result, len(targets))
	for i, target := range targets {
		results[i] = operator.Result{Node: target.Name, Outcome: operator.DryRun, Message: message + " (dry run)"}
		if live := target.LiveFaults(); len(live) > 0 {
			results[i].Message += "; it has " + text.Clean(text.List(live, 3), operator.MaxReasonBytes)
		}
	}
	return results
}

func listTargets(targets []operator.Target) string {
	names := make([]string, len(targets))
	for i, target := range targets {
		names[i] = target.String()
	}
	return text.List(names, 5)
}
