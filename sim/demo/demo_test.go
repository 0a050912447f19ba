package demo

import (
	"context"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodemend/nodemend/cli/explain"
	"github.com/nodemend/nodemend/cli/terminal"
	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/sim/world"
)

func play(ctx context.Context, options Options) (string, error) {
	var out strings.Builder
	options.Screen = terminal.Screen{Out: &out}
	err := Run(ctx, options)
	return out.String(), err
}

func TestEachActShowsWhatItsTitleSays(t *testing.T) {
	output, err := play(t.Context(), Options{})
	require.NoError(t, err, output)
	t.Log(output)
	for _, want := range []string{
		`infer-1 +NvidiaXID48Error +reset by a Job +healed`, `metal-3 +\S+ +GracefulRestart +healed`,
		`metal-1 +Ready +ForceOff, On +healed`, `metal-1 .*Fenced the node`,
		`gpu-1 +PCIeFatalError +RebootInstance +healed`,
		`gpu-2 +! .*budget serving`,
		`gpu-5 +RuntimeOffline +RunCommand +healed`,
		`gpu-3 +> nodemend is killed`,
		`gpu-3 +SystemMaintenance.Reboot +RebootInstance +healed`,
		`gpu-6 +\? Approval is needed`,
		`gpu-6 +SystemMaintenance.Redeploy +RedeployInstance +healed`,
		`rack-1 +The hypernode hn-1 is repaired whole. Waiting .*: rack-3.\n`,
		`rack-1,2,3,4 +The plan, by rule 2`,
		`hn-1 +\S+ +ApproveOperation +healed`,
		`train-1,2 +Asked pods to save their work`, `after 1 restart\.`, `gpu-7 +RDMAPortDown +none +healed`, `15 of 15 broken nodes healed`,
	} {
		assert.True(t, regexp.MustCompile(want).MatchString(output), "no line matches %s", want)
	}
	var last explain.Overview
	seen, shown := map[api.Reason]bool{}, map[string]bool{}
	again, err := play(t.Context(), Options{Show: func(facts explain.Facts) {
		last = explain.Status(facts, func(string) bool { return true })
		for _, node := range last.Nodes {
			seen[node.Reason], shown[node.Node] = true, true
		}
	}})
	require.NoError(t, err)
	assert.Equal(t, output, again, "the demo is the same each time")
	assert.True(t, seen[api.DrainBlocked] && seen[api.ApprovalRequired] && seen[api.HyperNodeWaiting], "a page gets to show each wait: %v", seen)
	for _, act := range acts {
		assert.True(t, shown[act.nodes[0]], "the page never shows: %s", act.title)
	}
	assert.Empty(t, last.Nodes)
}

func TestAnUnhealedNodeIsAnError(t *testing.T) {
	output, err := play(t.Context(), Options{World: world.Options{NoCredentials: true, Resync: time.Hour, PollInterval: time.Hour}})
	require.ErrorContains(t, err, "the demo left gpu-5, ")
	assert.Regexp(t, `gpu-5 +RuntimeOffline +none +NOT HEALED: InstanceNotRepairable`, output)
}

func TestAnInterruptEndsThePause(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	output, err := play(ctx, Options{Beat: time.Hour})
	require.ErrorIs(t, err, context.DeadlineExceeded)
	assert.NotContains(t, output, "Summary")
}
