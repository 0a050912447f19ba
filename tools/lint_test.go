package tools_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestEachCheckoutHasALintCacheOfItsOwn(t *testing.T) {
	script, err := filepath.Abs("golangci-lint.sh")
	if err != nil {
		t.Fatal(err)
	}
	bin := t.TempDir()
	if err := os.WriteFile(filepath.Join(bin, "golangci-lint"), []byte("#!/bin/sh\necho \"$GOLANGCI_LINT_CACHE\"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	cacheOf := func(checkout, chosen string) string {
		cmd := exec.CommandContext(t.Context(), "bash", script, "1.0.0", filepath.Join(bin, "lint"), "run")
		cmd.Dir = checkout
		cmd.Env = []string{"PATH=" + bin + string(filepath.ListSeparator) + os.Getenv("PATH"), "GOLANGCI_LINT_CACHE=" + chosen}
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return strings.TrimSpace(string(out))
	}

	one, other := t.TempDir(), t.TempDir()
	for _, chosen := range []string{"", t.TempDir()} {
		cache := cacheOf(one, chosen)
		if !filepath.IsAbs(cache) || !strings.HasPrefix(cache, chosen) {
			t.Errorf("with GOLANGCI_LINT_CACHE=%q the cache is %q", chosen, cache)
		}
		if again := cacheOf(one, chosen); again != cache {
			t.Errorf("one checkout got %q and then %q", cache, again)
		}
		if cacheOf(other, chosen) == cache {
			t.Errorf("two checkouts share %q", cache)
		}
	}
}
