package demo

import (
	"context"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodemend/nodemend/shared/terminal"
	"github.com/nodemend/nodemend/sim/world"
)

func play(ctx context.Context, options Options) (string, error) {
	var out strings.Builder
	options.Screen = terminal.Screen{Out: &out, Program: "nodemend"}
	err := Run(ctx, options)
	return out.String(), err
}

func TestEachActShowsWhatItsTitleSays(t *testing.T) {
	output, err := play(t.Context(), Options{})
	require.NoError(t, err, output)
	t.Log(output)
	for _, want := range []string{
		`gpu-1 +NvidiaXID48Error +RebootInstance +healed`,
		`gpu-2 +! .*budget serving`,
		`gpu-5 +RuntimeOffline +RunCommand +healed`,
		`gpu-3 +> nodemend is killed`,
		`gpu-3 +SystemMaintenance.Reboot +RebootInstance +healed`,
		`gpu-6 +\? Approval is needed`,
		`gpu-6 +SystemMaintenance.Redeploy +RedeployInstance +healed`,
		`rack-1 +The hypernode hn-1 is repaired whole. Waiting .*: rack-3.\n`,
		`rack-1,2,3,4 +The plan, by rule 2`,
		`hn-1 +\S+ +ApproveOperation +healed`,
		`9 of 9 broken nodes healed`,
	} {
		assert.True(t, regexp.MustCompile(want).MatchString(output), "no line matches %s", want)
	}
	again, err := play(t.Context(), Options{})
	require.NoError(t, err)
	assert.Equal(t, output, again, "the demo is the same each time")
}

func TestAnUnhealedNodeIsAnError(t *testing.T) {
	output, err := play(t.Context(), Options{World: world.Options{NoCredentials: true, Resync: time.Hour, PollInterval: time.Hour}})
	require.ErrorContains(t, err, "the demo left gpu-1, ")
	assert.Regexp(t, `gpu-1 +NvidiaXID48Error +none +NOT HEALED: InstanceNotRepairable`, output)
}

func TestAnInterruptEndsThePause(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	output, err := play(ctx, Options{Beat: time.Hour})
	require.ErrorIs(t, err, context.DeadlineExceeded)
	assert.NotContains(t, output, "Summary")
}
