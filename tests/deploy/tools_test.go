// Package deploy_test runs what an installer runs: make, helm, kubectl, doctor and uninstall.
package deploy_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nodemend/nodemend/sim/servers"
	"github.com/nodemend/nodemend/sim/testbed"
	"github.com/nodemend/nodemend/tests/knative"
)

const (
	image        = "registry.example.com/nodemend:v1"
	rrsaSettings = "RRSA_ACCOUNT_ID=123\nRRSA_CLUSTER_ID=c456\n"
)

// shell runs programs in the root of the repository. It knows no cluster but the one that it is given.
type shell struct {
	// bin is first on its PATH.
	bin string
	env []string
}

func newShell(t *testing.T, kubeconfig string, programs ...servers.Program) shell {
	s := shell{bin: t.TempDir()}
	for program, path := range testbed.Require(t, programs...) {
		require.NoError(t, os.Symlink(path, filepath.Join(s.bin, string(program))))
	}
	s.env = []string{"PATH=" + s.bin + string(os.PathListSeparator) + os.Getenv("PATH"), "HOME=" + t.TempDir(), "KUBECONFIG=" + kubeconfig}
	return s
}

// try returns the standard output of a program that succeeds, and the errors of one that fails.
func (s shell) try(t *testing.T, stdin string, args ...string) (output string, ok bool) {
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "env", args...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = knative.Root(), s.env, strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return stdout.String() + stderr.String(), false
	}
	return stdout.String(), true
}

func (s shell) feed(t *testing.T, stdin string, args ...string) string {
	t.Helper()
	output, ok := s.try(t, stdin, args...)
	require.True(t, ok, "%v: %s", args, output)
	return output
}

func (s shell) run(t *testing.T, args ...string) string {
	t.Helper()
	return s.feed(t, "", args...)
}

func (s shell) fails(t *testing.T, args ...string) string {
	t.Helper()
	output, ok := s.try(t, "", args...)
	require.False(t, ok, "%v: %s", args, output)
	return output
}

// manifests renders the base with these overlays.
func (s shell) manifests(t *testing.T, overlays ...string) []byte {
	t.Helper()
	return []byte(s.run(t, "make", "manifests", "IMAGE="+image, "OVERLAYS="+strings.Join(overlays, ","), "SETTINGS="+file(t, rrsaSettings)))
}

func overlays(t *testing.T) (names []string) {
	entries, err := os.ReadDir(filepath.Join(knative.Root(), "deploy", "overlays"))
	require.NoError(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func file(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}
