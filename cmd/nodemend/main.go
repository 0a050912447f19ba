// Command nodemend finds broken Kubernetes nodes, has them repaired and puts
// them back. Linked or copied as kubectl-nodemend, it is a kubectl plugin.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	_ "time/tzdata" // The image holds nothing but this binary.

	_ "golang.org/x/crypto/x509roots/fallback" // Used only where the system has no roots.
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal lets the work in hand finish; a second ends the process.
	context.AfterFunc(ctx, stop)
	os.Exit(execute(ctx, invocation{
		program: os.Args[0], args: os.Args[1:], getenv: os.Getenv,
		stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr,
	}))
}
