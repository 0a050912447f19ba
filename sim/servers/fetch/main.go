// Command fetch makes sure that the programs that it is given, or all that the tests need,
// are at hand, and prints their paths. Run first, it keeps downloads out of the tests' timeouts.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"

	"github.com/nodemend/nodemend/sim/servers"
)

func main() {
	programs := slices.DeleteFunc(servers.All(), func(p servers.Program) bool { return len(os.Args) > 1 && !slices.Contains(os.Args[1:], string(p)) })
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	paths, err := servers.Ensure(ctx, os.Stderr, programs...)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	for _, p := range programs {
		fmt.Printf("%-24s %s\n", p, paths[p])
	}
}
