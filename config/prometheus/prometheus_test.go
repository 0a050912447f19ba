package prometheus_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/sim/servers"
	"github.com/nodemend/nodemend/sim/testbed"
)

func TestTheRulesFireOncePerNodeAndFault(t *testing.T) {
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

// named returns what follows the key, wherever the rules have it.
func named(t *testing.T, key string) []string {
	rules, err := os.ReadFile("xid-rules.yaml")
	require.NoError(t, err)
	var names []string
	for _, match := range regexp.MustCompile(regexp.QuoteMeta(key)+` (\w+)`).FindAllStringSubmatch(string(rules), -1) {
		names = append(names, match[1])
	}
	require.NotEmpty(t, names)
	return names
}

func TestTheMemoryRulesNameFaultsOfTheCatalogue(t *testing.T) {
	require.Subset(t, faults.Builtin().Names(), named(t, "{fault:"))
}

func TestTheExampleRouteSendsEveryAlertOfTheRulesToNodemendAndToPeople(t *testing.T) {
	var arrived sync.Map
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var group struct {
			Receiver string
			Alerts   []struct{ Labels map[string]string }
		}
		if assert.NoError(t, json.NewDecoder(r.Body).Decode(&group)) {
			for _, alert := range group.Alerts {
				arrived.Store(group.Receiver+" "+alert.Labels["alertname"], true)
			}
		}
	}))
	t.Cleanup(receiver.Close)
	tokenFile := filepath.Join(t.TempDir(), "push-token")
	require.NoError(t, os.WriteFile(tokenFile, []byte("token"), 0o600))
	example, err := os.ReadFile("alertmanager.yaml")
	require.NoError(t, err)
	config := string(example)
	for from, to := range map[string]string{
		"http://nodemend.example:8080":                  receiver.URL,
		"/etc/alertmanager/secrets/nodemend/push-token": tokenFile,
		"route:\n":         "route:\n  group_by: [alertname]\n  group_wait: 0s\n",
		"- name: people\n": "- {name: people, webhook_configs: [{url: '" + receiver.URL + "'}]}\n",
		"group_wait: 5s":   "group_wait: 0s",
	} {
		require.Contains(t, config, from)
		config = strings.Replace(config, from, to, 1)
	}
	alertmanager := testbed.Alertmanager(t, config)

	for _, name := range named(t, "- alert:") {
		body := fmt.Sprintf(`[{"labels": {"alertname": %q, "node": "gpu-1", "fault": %[1]q}}]`, name)
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, alertmanager.URL+"/api/v2/alerts", strings.NewReader(body))
		require.NoError(t, err)
		request.Header.Set("Content-Type", "application/json")
		reply, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		reply.Body.Close()
		require.Equal(t, http.StatusOK, reply.StatusCode)
		for _, key := range []string{"nodemend " + name, "people " + name} {
			require.Eventually(t, func() bool { _, ok := arrived.Load(key); return ok }, time.Minute, 20*time.Millisecond, key)
		}
	}
}
