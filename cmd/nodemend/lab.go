package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/nodemend/nodemend/cli/terminal"
	"github.com/nodemend/nodemend/cmd/internal/command"
	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/pools"
	"github.com/nodemend/nodemend/shared/kube"
	"github.com/nodemend/nodemend/shared/text"
	"github.com/nodemend/nodemend/sim/controlplane"
	"github.com/nodemend/nodemend/sim/lab"
	"github.com/nodemend/nodemend/sim/servers"
	"github.com/nodemend/nodemend/sim/story"
)

func init() { register(command.GroupTry, labCommand) }

func labCommand(a *app) *cobra.Command {
	var noHealer bool
	cmd := &cobra.Command{
		Use:   "lab",
		Short: "Break simulated nodes on a real local control plane",
		Long: `Start a real etcd, kube-apiserver, controller manager and scheduler on loopback, with
simulated GPU machines and a simulated cloud, and heal the nodes that you break.
The servers are fetched the first time. No other cluster is touched, and Ctrl-C removes it all.`,
		Args: command.RefuseUnknown,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.runLab(cmd, !noHealer) },
	}
	cmd.Flags().BoolVar(&noHealer, "no-healer", false, "leave the healing to a nodemend that you run yourself")
	cmd.AddCommand(labFaultCommand(a), labMendCommand(a), labOffCommand(a))
	return cmd
}

func (a *app) runLab(cmd *cobra.Command, heal bool) error {
	ctx := cmd.Context()
	cache, err := servers.CacheDir()
	if err != nil {
		return err
	}
	plane, err := controlplane.Start(ctx, controlplane.Options{Progress: cmd.ErrOrStderr()})
	if err != nil {
		return err
	}
	defer plane.Stop()
	// The commands on offer are for the lab, whatever the flags and the reader's other shell say.
	a.Cluster = kube.Options{Kubeconfig: plane.Kubeconfig}
	a.nameForAnotherShell()
	screen := a.screen(cmd.OutOrStdout())

	var speaking sync.Mutex
	say := func(subject string, tone terminal.Tone, words string) {
		speaking.Lock()
		defer speaking.Unlock()
		screen.Feed(time.Now(), subject, tone, words)
	}
	options := lab.Brisk()
	options.Trouble = func(err error) { say("lab", terminal.Trouble, text.Clean(err.Error(), command.MaxErrorBytes)) }
	l, err := lab.Start(ctx, plane, options)
	if err != nil {
		return err
	}
	defer l.Stop()
	fmt.Fprintln(cmd.ErrOrStderr(), "Adding nodes, workloads and a policy")
	if err := l.Furnish(ctx); err != nil {
		return err
	}
	if err := l.TakeOrders(cache, func(done string) { say("lab", terminal.Outside, done) }); err != nil {
		return err
	}
	timelines := story.Follow(func(node string, entry api.Entry) { say(node, terminal.ToneOf(entry.Reason), entry.Message) })
	pages := story.FollowPools(func(pool string, need pools.Need) { say(pool, terminal.ToneOf(api.PoolBlocked), need.Message) })
	if err := errors.Join(l.Client.Watch(ctx, timelines), l.Client.Watch(ctx, pages)); err != nil {
		return err
	}

	source, err := a.livePage(ctx, l.Client)
	if err != nil {
		return err
	}
	source.Cluster = "lab (simulated machines)"
	address, stopPage, err := startPage(ctx, source)
	if err != nil {
		return err
	}
	defer stopPage()

	welcome(screen, l, address, heal)
	if heal {
		err = healLab(ctx, l)
	} else {
		<-ctx.Done()
	}
	fmt.Fprintln(cmd.ErrOrStderr(), "\nStopping the lab and removing its files")
	return err
}

const healerLog = "nodemend.log"

// healLab is `nodemend run` in this process. It sees nothing of the user's environment, which may name a real cloud.
func healLab(ctx context.Context, l *lab.Lab) error {
	log, err := os.Create(filepath.Join(l.Dir(), healerLog))
	if err != nil {
		return err
	}
	defer log.Close()
	environment := l.Environment()
	program().Execute(ctx, command.Invocation{Args: []string{"run"}, Getenv: func(name string) string { return environment[name] }, Stdout: log, Stderr: log})
	if ctx.Err() != nil {
		return nil
	}
	written, _ := os.ReadFile(log.Name())
	return fmt.Errorf("the lab's healer has stopped: %s", text.Tail(string(written), command.MaxErrorBytes/2))
}

func welcome(screen terminal.Screen, l *lab.Lab, pageAddress string, heal bool) {
	program := screen.Program
	screen.Heading("The lab is ready. The control plane is real; the machines and the cloud are simulated.")
	screen.Table(lab.Scene...)

	screen.Heading("Watch it at " + pageAddress)
	screen.Heading("In another terminal:")
	fmt.Fprintf(screen.Out, "  export KUBECONFIG=%s\n", text.ShellWord(l.Plane.Kubeconfig))
	if !leadsTo("kubectl", l.Plane.Kubectl) {
		fmt.Fprintf(screen.Out, "  export PATH=\"$PATH\":%s\n", text.ShellWord(filepath.Dir(l.Plane.Kubectl)))
	}
	for _, command := range []string{
		"kubectl get nodes,pods,poddisruptionbudgets",
		program + " lab fault gpu-1 NvidiaXID48Error",
		program + " lab fault infer-1 NvidiaXID48Error --device 5    # one pod of eight is evicted",
		program + " lab fault metal-2 Ready                         # switched off, fenced and switched on",
		"echo 'NVRM: Xid (PCI:0000:1b:00): 119, GSP timeout' > " + text.ShellWord(l.KernelLog("gpu-2")),
		"kubectl get repairplans --watch",
		"kubectl describe node gpu-1",
		program + " lab fault gpu-4 SystemMaintenance.Redeploy    # will wait for approval",
		program + " status",
	} {
		fmt.Fprintf(screen.Out, "  %s\n", command)
	}

	if heal {
		screen.Heading("nodemend runs here, and logs to " + filepath.Join(l.Dir(), healerLog))
	} else {
		screen.Heading("Nothing heals these nodes until you run:")
		environment := l.Environment()
		for _, name := range slices.Sorted(maps.Keys(environment)) {
			fmt.Fprintf(screen.Out, "  %s=%s \\\n", name, text.ShellWord(environment[name]))
		}
		fmt.Fprintf(screen.Out, "  %s run\n", program)
	}
	screen.Heading("What happens is shown below. Ctrl-C stops the lab and removes it.")
}
