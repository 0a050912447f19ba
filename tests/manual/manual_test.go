package manual

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodemend/nodemend/tests/rig"
)

// desk is the rig, and a folder with the files that the manual's commands name.
type desk struct {
	*rig.Rig
	dir string
}

func TestOnARealControlPlane(t *testing.T) {
	d := desk{rig.New(t), t.TempDir()}
	config, err := filepath.Abs(filepath.Join(root, "config"))
	require.NoError(t, err)
	require.NoError(t, os.Symlink(config, filepath.Join(d.dir, "config")))
	healer := d.Run(t)

	t.Run("the month's figures", func(t *testing.T) {
		t.Parallel()
		d.monthCostsWhatTheDocsSay(t)
	})
	t.Run("the cluster", func(t *testing.T) {
		t.Parallel()
		t.Run("YAML", d.everyYAMLBlockIsAccepted)
		t.Run("the same steps", d.rehearsalTakesTheRealSteps)
		t.Run("a snapshot", d.snapshotHasRealPodsAndBudgets)
		// These pause every policy, and in the end uninstall.
		t.Run("commands", func(t *testing.T) { d.everyCommandWorks(t, healer) })
	})
}

func (d desk) write(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(d.dir, name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// nodemend runs a command that must succeed, and returns its standard output.
func (d desk) nodemend(t *testing.T, args ...string) string {
	t.Helper()
	cmd, complaints := d.Command(t, args...), new(strings.Builder)
	cmd.Dir, cmd.Stderr = d.dir, complaints
	output, err := cmd.Output()
	require.NoError(t, err, "nodemend %v: %s", args, complaints)
	return string(output)
}

func hasKey(yaml, key string) bool { return regexp.MustCompile(`(?m)^` + key + `:`).MatchString(yaml) }

// everyYAMLBlockIsAccepted gives each block to its real reader. One that is of no other kind is part of a policy's spec.
func (d desk) everyYAMLBlockIsAccepted(t *testing.T) {
	apply := []string{"apply", "--dry-run=server", "--validate=strict", "-f", filepath.Join(root, "config", "policies")}
	var policies []string
	for i, s := range snippets(t) {
		if s.language != "yaml" {
			continue
		}
		name := fmt.Sprintf("%s-%d", strings.ToLower(strings.TrimSuffix(filepath.Base(s.page), ".md")), i)
		switch path := d.write(t, name, s.text); {
		case hasKey(s.text, "receivers"):
			cmd := d.Command(t, "notify", "test", "--dry-run", "--notify-config", path)
			cmd.Env = append(cmd.Env, "ROBOT_SECRET=SECsimulated", "ROBOT_URL="+d.WebhookURL)
			output, err := cmd.CombinedOutput()
			assert.NoError(t, err, "%s: %s", s.page, output)
		case hasKey(s.text, "lingjunProduct"):
			assert.Zero(t, d.Run(t, "--cloud-assumptions", path).Interrupt(t))
		case hasKey(s.text, "length"):
			d.nodemend(t, "rehearse", "config/policies/recommended.yaml", path)
		case hasKey(s.text, "kind"):
			if apply = append(apply, "-f", path); strings.Contains(s.text, "kind: RepairPolicy") {
				policies = append(policies, path)
			}
		default:
			spec := s.text
			for key, value := range map[string]string{"mode": "Observe", "rules": "[{faults: [gpu]}]"} {
				if !hasKey(spec, key) {
					spec += key + ": " + value + "\n"
				}
			}
			d.write(t, name, "apiVersion: nodemend.io/v1\nkind: RepairPolicy\nmetadata: {name: "+name+"}\nspec:\n  "+strings.ReplaceAll(spec, "\n", "\n  "))
			apply, policies = append(apply, "-f", path), append(policies, path)
		}
	}
	require.NotEmpty(t, policies)
	accepted := strings.Count(d.Kubectl(t, apply...), "repairpolicy.nodemend.io/")
	assert.Equal(t, len(policies)+len(glob(t, "config/policies/*.yaml")), accepted)
	assert.NotContains(t, d.nodemend(t, append([]string{"validate"}, policies...)...), "unknown")
	t.Logf("the API server accepted %d policies", accepted)
}
