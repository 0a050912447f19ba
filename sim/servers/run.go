package servers

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"time"
)

// run runs a command in dir, and quotes the end of its output if it fails.
func run(ctx context.Context, dir, name string, args ...string) error {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir = dir
	cmd.WaitDelay = time.Second // after a cancel, its children may still hold the pipe
	out, err := cmd.CombinedOutput()
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	lines := strings.Split(strings.TrimSpace(string(out)), "\n")
	return fmt.Errorf("%s: %w\n\t%s", cmd, err, strings.Join(lines[max(0, len(lines)-15):], "\n\t"))
}
