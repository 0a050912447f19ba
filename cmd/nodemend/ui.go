package main

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/nodemend/nodemend/cli/explain"
	"github.com/nodemend/nodemend/cli/operator"
	"github.com/nodemend/nodemend/cli/page"
	"github.com/nodemend/nodemend/cmd/internal/command"
	"github.com/nodemend/nodemend/shared/kube"
	"github.com/nodemend/nodemend/shared/transport/endpoint"
)

func init() { register(command.GroupOperate, uiCommand) }

const anyLoopbackPort = "127.0.0.1:0"

func uiCommand(a *app) *cobra.Command {
	var address string
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Watch the fleet on a read-only page",
		Long: `Serve a page with the fleet by pool, what needs you, each plan's timeline and the cost,
and print its address. It listens only on loopback, and reads the cluster with your rights.`,
		Example: "  nodemend ui\n  nodemend ui --context prod --listen 127.0.0.1:8080",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			listener, err := page.Listen(ctx, address)
			if err != nil {
				return err
			}
			defer listener.Close()
			client, err := a.connectChecked(ctx)
			if err != nil {
				return err
			}
			a.nameForAnotherShell()
			source, err := a.livePage(ctx, client)
			if err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), pageURL(listener))
			fmt.Fprintf(cmd.ErrOrStderr(), "Open that address to watch %s. Ctrl-C stops the page.\n", source.Cluster)
			return endpoint.Serve(ctx, listener, page.Handler(source))
		},
	}
	cmd.Flags().StringVar(&address, "listen", anyLoopbackPort, "a loopback `address`; the port 0 is any free one")
	return cmd
}

// startPage serves the page beside other work, on a free port.
func startPage(ctx context.Context, source page.Source) (address string, stop func(), err error) {
	listener, err := page.Listen(ctx, anyLoopbackPort)
	if err != nil {
		return "", nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	var server sync.WaitGroup
	server.Go(func() { _ = endpoint.Serve(ctx, listener, page.Handler(source)) }) // The page itself says when it gets no answer.
	return pageURL(listener), func() {
		cancel()
		server.Wait()
	}, nil
}

func pageURL(listener net.Listener) string { return "http://" + listener.Addr().String() + "/" }

// clusterName gives the context too, since the servers of two clusters can differ in one digit.
func (a *app) clusterName(server string) string {
	name := server
	if parsed, err := url.Parse(server); err == nil && parsed.Host != "" {
		name = parsed.Host
	}
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules = a.Cluster.Kubeconfig, nil
	config, err := rules.Load()
	if err != nil {
		return name
	}
	chosen := cmp.Or(a.Cluster.Context, config.CurrentContext)
	// In a pod, the service account may have been used and not this file.
	if c := config.Contexts[chosen]; c != nil && config.Clusters[c.Cluster] != nil && strings.Contains(config.Clusters[c.Cluster].Server, name) {
		return chosen + " (" + name + ")"
	}
	return name
}

// livePage follows a real cluster until ctx ends.
func (a *app) livePage(ctx context.Context, client *kube.Client) (page.Source, error) {
	mirror, err := operator.Mirror(ctx, client)
	if err != nil {
		return page.Source{}, err
	}
	latest := followPulse(ctx, client)
	return page.Source{
		Cluster: a.clusterName(client.Host()), Caller: a.caller(),
		Facts: func() explain.Facts {
			facts := mirror.Facts(time.Now())
			facts.Healer = latest().healer
			return facts
		},
		Trouble: func() (time.Time, error) {
			pulse := latest()
			return pulse.readAt, pulse.trouble
		},
	}, nil
}
