package npd_test

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nodemend/nodemend/shared/faults"
)

type monitor struct {
	Conditions []struct{ Type string }
	Rules      []struct{ Type, Condition, Pattern string }
}

func load(t *testing.T) monitor {
	t.Helper()
	content, err := os.ReadFile("nvidia-xid-monitor.json")
	require.NoError(t, err)
	var m monitor
	require.NoError(t, json.Unmarshal(content, &m))
	return m
}

// raises matches as node-problem-detector does: against its buffer of lines, up to the end of the newest.
func (m monitor) raises(lines ...string) []string {
	var conditions []string
	for _, rule := range m.Rules {
		if rule.Type == "permanent" && regexp.MustCompile(rule.Pattern+`\z`).MatchString(strings.Join(lines, "\n")) {
			conditions = append(conditions, rule.Condition)
		}
	}
	return conditions
}

// The forms of the line in old and new drivers, with and without a process, and under MIG.
var forms = []string{
	"NVRM: Xid (0000:04:00): %s, Ch 00000008, engmask 00000101",
	"NVRM: Xid (PCI:0000:3b:00): %s, pid=2211, details",
	"NVRM: Xid (PCI:0000:3b:00): %s, pid=31, name=train(48), details: 79, more",
	"NVRM: Xid (PCI:0009:01:00): %s, pid='<unknown>', name=<unknown>, details",
	"NVRM: Xid (PCI:0000:c1:00 GPU-I:03 GPU-CI:01): %s, pid=7, details",
	"NVRM: Xid (PCI:0000:3b:00): %s",
}

func TestEachXidOfTheCatalogueRaisesItsConditionAndNoOther(t *testing.T) {
	m := load(t)
	var wanted, declared []string
	for _, name := range faults.Builtin().Names() {
		code, isXid := strings.CutPrefix(strings.TrimSuffix(name, "Error"), "NvidiaXID")
		if !isXid {
			continue
		}
		wanted = append(wanted, name)
		for _, form := range forms {
			line := fmt.Sprintf(form, code)
			require.Equal(t, []string{name}, m.raises("an earlier line", line), line)
			require.Empty(t, m.raises(line, "a later line"), line)
		}
	}
	for _, condition := range m.Conditions {
		declared = append(declared, condition.Type)
	}
	require.NotEmpty(t, wanted)
	require.ElementsMatch(t, wanted, declared)
}

func TestAGPUOffTheBusIsXid79(t *testing.T) {
	for _, line := range []string{
		"NVRM: GPU 0000:3b:00.0: GPU has fallen off the bus.",
		"NVRM: GPU at 0000:04:00.0 has fallen off the bus.",
	} {
		require.Equal(t, []string{"NvidiaXID79Error"}, load(t).raises(line), line)
	}
}

func TestOtherLinesRaiseNothing(t *testing.T) {
	lines := []string{
		"nvidia-nvswitch2: SXid (PCI:0000:c3:00.0): 48, Non-fatal",
		`audit: comm="cat" name="NVRM: Xid (PCI:0000:3b:00): 48, in a file's name"`,
	}
	for _, code := range []string{"13", "43", "45", "4", "148", "480", "1190"} {
		for _, form := range forms {
			lines = append(lines, fmt.Sprintf(form, code))
		}
	}
	m := load(t)
	for _, line := range lines {
		require.Empty(t, m.raises(line), line)
	}
}
