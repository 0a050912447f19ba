// Command fetch makes sure that the programs the tests need are at hand, and
// prints their paths. Run first, it keeps downloads out of the tests' timeouts.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"

	"github.com/nodemend/nodemend/sim/servers"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	paths, err := servers.Ensure(ctx, os.Stderr, servers.All()...)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	for _, p := range servers.All() {
		fmt.Printf("%-24s %s\n", p, paths[p])
	}
}
