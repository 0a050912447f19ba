package mutants

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var hunt = flag.Bool("hunt", false, "build each mutant and have the simulation catch it, which takes minutes")

// mostSeeds is how many seeds a mutant may survive.
const mostSeeds = "10000"

var verdict = regexp.MustCompile(`(?m)^\s*seed (\d+): (.*)$`)

// mutate returns the path of the mutant's file, and its text without the guard.
func (m mutant) mutate(t *testing.T) (path, text string) {
	path, err := filepath.Abs(filepath.Join("..", "..", m.file))
	require.NoError(t, err)
	source, err := os.ReadFile(path)
	require.NoError(t, err)
	if found := strings.Count(string(source), m.was); found != 1 || m.was == m.becomes {
		t.Fatalf("%s has this text %d times, and the mutant must change it in one place. Find where the guard is now, and update guards_test.go:\n%s", m.file, found, m.was)
	}
	return path, strings.Replace(string(source), m.was, m.becomes, 1)
}

func TestEveryMutantStillFitsTheSource(t *testing.T) {
	for _, m := range mutants {
		t.Run(m.name, func(t *testing.T) { m.mutate(t) })
	}
}

// build compiles the simulation, with some files replaced.
func build(t *testing.T, replace map[string]string) (program string) {
	dir := t.TempDir()
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": replace})
	require.NoError(t, err)
	overlayPath, program := filepath.Join(dir, "overlay.json"), filepath.Join(dir, "simulation.test")
	require.NoError(t, os.WriteFile(overlayPath, overlay, 0o600))
	output, err := exec.CommandContext(t.Context(), "go", "test", "-c", "-vet=off", "-ldflags=-s -w", "-overlay", overlayPath, "-o", program, "../simulation").CombinedOutput()
	require.NoError(t, err, "%s", output)
	return program
}

func simulate(t *testing.T, program string, args ...string) (output string, err error) {
	simulation := exec.CommandContext(t.Context(), program, append([]string{"-test.run", "^TestSeeds$"}, args...)...)
	simulation.Dir = filepath.Join("..", "simulation")
	raw, err := simulation.CombinedOutput()
	return string(raw), err
}

func TestEveryMutantIsCaught(t *testing.T) {
	if !*hunt {
		t.Skip("make mutants runs this")
	}
	intact := build(t, nil)
	for _, m := range mutants {
		t.Run(m.name, func(t *testing.T) {
			path, text := m.mutate(t)
			mutated := filepath.Join(t.TempDir(), "mutant.go")
			require.NoError(t, os.WriteFile(mutated, []byte(text), 0o600))

			output, err := simulate(t, build(t, map[string]string{path: mutated}), "-seeds", mostSeeds, "-promise", string(m.breaks))
			require.Error(t, err, "%s held for %s seeds without this guard", m.breaks, mostSeeds)
			caught := verdict.FindStringSubmatch(output)
			require.NotNil(t, caught, "the simulation failed without a verdict:\n%s", output)

			output, err = simulate(t, intact, "-seeds", "1", "-first-seed", caught[1])
			require.NoError(t, err, "the seed fails with the guard too, so it proves nothing:\n%s", output)
			t.Logf("seed %s: %s", caught[1], caught[2])
		})
	}
}
