// Package story tells what happens to nodes, for a person who watches.
package story

import (
	"fmt"
	"strings"

	"github.com/nodemend/nodemend/shared/api"
)

// Of writes a record's timeline and where it stands, for the message of a test that fails.
func Of(status *api.RepairPlanStatus) string {
	var lines strings.Builder
	for _, entry := range status.Timeline {
		fmt.Fprintf(&lines, "%s %s: %s\n", entry.At.UTC().Format("15:04:05.000"), entry.Reason, entry.Message)
	}
	fmt.Fprintf(&lines, "now: fault=%s phase=%s step=%s reason=%s %s", status.Fault, status.Phase, status.Step, status.Reason, status.Message)
	return lines.String()
}
