package mutants

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodemend/nodemend/tests/simulation/checker"
)

var hunt = flag.Bool("hunt", false, "build each mutant and have it caught, which takes minutes")

var quick = flag.Bool("quick", false, "hunt only the quickest")

var mostSeeds = flag.String("most-seeds", "10000", "how many seeds a mutant may survive")

var verdict = regexp.MustCompile(`(?m)^\s*seed (\d+): (.*)$`)

// mutate returns the path of the mutant's file, and its text without the guard.
func (m mutant[Witness]) mutate(t *testing.T) (path, text string) {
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
	for _, m := range bySeeds {
		t.Run(m.name, func(t *testing.T) { m.mutate(t) })
	}
	for _, m := range byScenarios {
		t.Run(m.name, func(t *testing.T) { m.mutate(t) })
	}
}

func TestTheManualCountsTheMutants(t *testing.T) {
	all := len(bySeeds) + len(byScenarios)
	for page, counts := range map[string][]string{
		"README.md":      {fmt.Sprintf("Each of %d guards", all)},
		"docs/safety.md": {fmt.Sprintf("There are %d. For %d of them", all, len(bySeeds)), fmt.Sprintf("For the other %d,", len(byScenarios))},
	} {
		text, err := os.ReadFile(filepath.Join("..", "..", page))
		require.NoError(t, err)
		for _, count := range counts {
			assert.True(t, strings.Contains(string(text), count), "%s should say %q", page, count)
		}
	}
}

// overlay writes the mutant where the compiler alone sees it.
func (m mutant[Witness]) overlay(t *testing.T) map[string]string {
	path, text := m.mutate(t)
	mutated := filepath.Join(t.TempDir(), "mutant.go")
	require.NoError(t, os.WriteFile(mutated, []byte(text), 0o600))
	return map[string]string{path: mutated}
}

// build compiles a folder's tests, with some files replaced.
func build(t *testing.T, folder string, replace map[string]string) (program string) {
	dir := t.TempDir()
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": replace})
	require.NoError(t, err)
	overlayPath, program := filepath.Join(dir, "overlay.json"), filepath.Join(dir, "mutant.test")
	require.NoError(t, os.WriteFile(overlayPath, overlay, 0o600))
	output, err := exec.CommandContext(t.Context(), "go", "test", "-c", "-vet=off", "-ldflags=-s -w", "-overlay", overlayPath, "-o", program, "../../"+folder).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return program
}

func run(t *testing.T, program, folder, test string, args ...string) (output string, err error) {
	cmd := exec.CommandContext(t.Context(), program, append([]string{"-test.run", test}, args...)...)
	cmd.Dir = filepath.Join("..", "..", folder)
	raw, err := cmd.CombinedOutput()
	return string(raw), err
}

func chosen[Witness checker.Promise | scenario](t *testing.T, all []mutant[Witness]) []mutant[Witness] {
	all = slices.DeleteFunc(slices.Clone(all), func(m mutant[Witness]) bool { return *quick && !slices.Contains(quickest, m.name) })
	require.NotEmpty(t, all)
	return all
}

func TestEveryMutantIsCaughtByASeed(t *testing.T) {
	if !*hunt {
		t.Skip("make mutants runs this")
	}
	const folder, test = "tests/simulation", "^TestSeeds$"
	intact := build(t, folder, nil)
	for _, m := range chosen(t, bySeeds) {
		t.Run(m.name, func(t *testing.T) {
			output, err := run(t, build(t, folder, m.overlay(t)), folder, test, "-seeds", *mostSeeds, "-promise", string(m.breaks))
			require.Error(t, err, "%s held for %s seeds without this guard", m.breaks, *mostSeeds)
			caught := verdict.FindStringSubmatch(output)
			require.NotNil(t, caught, "the simulation failed without a verdict:\n%s", output)

			output, err = run(t, intact, folder, test, "-seeds", "1", "-first-seed", caught[1])
			require.NoError(t, err, "the seed fails with the guard too, so it proves nothing:\n%s", output)
			t.Logf("seed %s: %s", caught[1], caught[2])
		})
	}
}

// TestEveryMutantIsCaughtByItsScenario relies on make test to show that each passes with the guard.
func TestEveryMutantIsCaughtByItsScenario(t *testing.T) {
	if !*hunt {
		t.Skip("make mutants runs this")
	}
	for _, m := range chosen(t, byScenarios) {
		t.Run(m.name, func(t *testing.T) {
			folder, test, _ := strings.Cut(string(m.breaks), ".")
			output, _ := run(t, build(t, folder, m.overlay(t)), folder, "^"+test)
			require.Contains(t, output, "--- FAIL: "+test)
		})
	}
}
