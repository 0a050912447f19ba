package servers

import (
	"context"
	"os/exec"
	"slices"
	"strings"
)

// condaTool returns the fastest conda client on PATH, or "".
func condaTool() string {
	for _, name := range []string{"micromamba", "mamba", "conda"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}

// fromConda creates prefix. The programs survive its rename, because
// conda-forge links them to their libraries by relative path.
func (f fetcher) fromConda(ctx context.Context, tool, prefix string, programs []Program) error {
	var packages []string
	for _, p := range programs {
		if pkg := f.sources[p].conda; !slices.Contains(packages, pkg) {
			packages = append(packages, pkg)
		}
	}
	f.say("Installing %s from conda-forge (once)", strings.Join(packages, ", "))
	args := []string{"create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"}
	return run(ctx, "", tool, append(args, packages...)...)
}
