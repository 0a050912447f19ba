package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRehearseReplaysATraceAndDrawsIt(t *testing.T) {
	const policy = "../../config/policies/approval.yaml" // It selects a label that no built-in scenario has.
	chart := filepath.Join(t.TempDir(), "hours.svg")
	traced := cli{stdin: "node,start,end,fault\nn1,2026-05-05 09:00,2026-05-05 11:00,NvidiaXID79Error\nn2,2026-05-05 09:00,,Gremlins\n"}

	got := traced.run(t.Context(), "rehearse", policy, "rack-outage", "--trace", "-", "--chart", chart)
	require.Equal(t, 0, got.code, got.stderr)
	assert.Empty(t, got.stderr, "only a terminal gets the bar")
	assert.Contains(t, got.stdout, "Played 1 of the 2 faults in stdin.")
	assert.Contains(t, got.stdout, "The nodeSelector of approval was set aside")
	drawn, err := os.ReadFile(chart)
	require.NoError(t, err)
	assert.Contains(t, string(drawn), "Not drawn: 16 GPU-hours of outages")

	assert.Contains(t, nodemend(t, "rehearse", policy, "month", "--chart", policy).stderr, "ends in .svg")
	assert.Contains(t, nodemend(t, "rehearse", policy, "real-year", "--trace", "absent.csv").stderr, "absent.csv: cannot be read")
}
