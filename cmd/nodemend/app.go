package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/nodemend/nodemend/cli/terminal"
	"github.com/nodemend/nodemend/cmd/internal/command"
	"github.com/nodemend/nodemend/cmd/internal/server"
	"github.com/nodemend/nodemend/shared/kube"
	"github.com/nodemend/nodemend/shared/text"
)

// app adds what the commands for people share.
type app struct{ *command.App }

var registry = server.Commands()

// register adds a command, and is called from the init of the command's file.
func register(group command.Group, build func(*app) *cobra.Command) {
	registry = append(registry, command.Entry{Group: group, Build: func(a *command.App) *cobra.Command { return build(&app{a}) }})
}

func program() command.Program {
	return command.Program{Commands: registry, Offer: func(a *command.App, words string) string { return (&app{a}).caller().Offer(words) }}
}

// caller fits the commands that we offer to this invocation. Messages name them plainly: "nodemend why gpu-1".
func (a *app) caller() terminal.Caller {
	caller := terminal.Caller{Program: a.Name, Verbs: a.Verbs, Kubeconfig: a.Cluster.Kubeconfig, Context: a.Cluster.Context}
	caller.Inherited = a.Getenv(command.VariableOf("kubeconfig")) == caller.Kubeconfig && a.Getenv(command.VariableOf("context")) == caller.Context
	// The command may be pasted in another directory.
	if path, err := filepath.Abs(caller.Kubeconfig); err == nil && caller.Kubeconfig != "" {
		caller.Kubeconfig = path
	}
	return caller
}

// say writes a line that may offer commands.
func (a *app) say(out io.Writer, format string, args ...any) {
	fmt.Fprintln(out, a.caller().Offer(fmt.Sprintf(format, args...)))
}

// connectChecked is Connect for a command that needs the CRDs and the right to read.
func (a *app) connectChecked(ctx context.Context) (*kube.Client, error) {
	client, err := a.Connect()
	if err != nil {
		return nil, err
	}
	return client, client.Check(ctx)
}

// nameForAnotherShell has the commands on offer name this very program, where its bare name would find none or another.
func (a *app) nameForAnotherShell() {
	if path, err := os.Executable(); err == nil && a.Name == "nodemend" && !leadsTo(a.Name, path) {
		a.Name = text.ShellWord(path)
	}
}

// leadsTo reports whether a bare name is that very file on the PATH.
func leadsTo(name, path string) bool {
	found, _ := exec.LookPath(name)
	a, errA := os.Stat(found)
	b, errB := os.Stat(path)
	return errA == nil && errB == nil && os.SameFile(a, b)
}
