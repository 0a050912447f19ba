package deploy_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodemend/nodemend/sim/servers"
	"github.com/nodemend/nodemend/tests/knative"
)

func TestPromtoolAcceptsTheRulesAndTheyFire(t *testing.T) {
	s := newShell(t, "", servers.Promtool)
	s.run(t, "promtool", "check", "rules", "deploy/monitoring/alerts.yaml")
	s.run(t, "promtool", "test", "rules", "deploy/monitoring/alerts_test.yaml")
}

func TestPromtoolAcceptsTheDashboardsQueries(t *testing.T) {
	content, err := os.ReadFile(filepath.Join(knative.Root(), "deploy", "monitoring", "dashboard.json"))
	require.NoError(t, err)
	var dashboard struct {
		Panels []struct {
			Title   string
			Targets []struct{ Expr string }
		}
	}
	require.NoError(t, json.Unmarshal(content, &dashboard))
	require.NotEmpty(t, dashboard.Panels)
	rules, interval := "groups:\n- name: dashboard\n  rules:\n", regexp.MustCompile(`\$__\w+`)
	for i, panel := range dashboard.Panels {
		assert.NotEmpty(t, panel.Targets, panel.Title)
		for j, target := range panel.Targets {
			rules += fmt.Sprintf("  - {record: panel_%d_%d, expr: %q}\n", i, j, interval.ReplaceAllString(target.Expr, "5m"))
		}
	}
	newShell(t, "", servers.Promtool).run(t, "promtool", "check", "rules", file(t, rules))
}
