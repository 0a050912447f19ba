package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodemend/nodemend/tests/rig"
)

// badStarts takes the rig apart, so it comes last.
func badStarts(t *testing.T, r *rig.Rig) {
	expectRefusal := func(code int, pattern string, flags ...string) {
		t.Helper()
		p := rig.Start(t, r.Command(t, append([]string{"run"}, flags...)...))
		assert.Equal(t, code, p.ExitCode(t))
		assert.Regexp(t, pattern, p.Output())
		assert.Equal(t, 1, strings.Count(p.Output(), "\n"), p.Output())
	}
	expectRefusal(2, "--dry-rum.*`nodemend run --help`", "--dry-rum")
	expectRefusal(2, "--resync.*`nodemend run --help`", "--resync=often")

	r.Kubectl(t, "delete", "crd", "repairplans.nodemend.io")
	expectRefusal(1, "lacks the CRD repairplans.nodemend.io; run `nodemend install`")
	output, err := r.Command(t, "install").CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Zero(t, r.Run(t).Interrupt(t), "the remedy works")

	r.StopCluster()
	expectRefusal(1, "cannot reach the cluster at "+r.Plane.Config.Host+".*check that it is running")
}
