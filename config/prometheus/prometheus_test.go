package prometheus_test

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nodemend/nodemend/shared/faults"
	"github.com/nodemend/nodemend/sim/servers"
	"github.com/nodemend/nodemend/sim/testbed"
)

func TestTheRulesFireOncePerNodeAndXid(t *testing.T) {
	promtool := testbed.Require(t, servers.Promtool)[servers.Promtool]
	output, err := exec.CommandContext(t.Context(), promtool, "test", "rules", "testdata/xid-rules.test.yaml").CombinedOutput()
	require.NoError(t, err, string(output))
}

func TestTheRulesNameTheXidsOfTheCatalogue(t *testing.T) {
	rules, err := os.ReadFile("xid-rules.yaml")
	require.NoError(t, err)
	var wanted []string
	for _, name := range faults.Builtin().Names() {
		if code, isXid := strings.CutPrefix(strings.TrimSuffix(name, "Error"), "NvidiaXID"); isXid {
			wanted = append(wanted, code)
		}
	}
	require.ElementsMatch(t, wanted, strings.Split(string(regexp.MustCompile(`xid=~"(.*)"`).FindSubmatch(rules)[1]), "|"))
}
