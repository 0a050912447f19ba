package servers

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

func hasApt() bool {
	_, noApt := exec.LookPath("apt-get")
	_, noDpkg := exec.LookPath("dpkg-deb")
	return noApt == nil && noDpkg == nil
}

// fromDebian takes p out of its package. It keeps package lists of its own, so
// it needs no root and changes nothing on the machine.
func (f fetcher) fromDebian(ctx context.Context, prefix string, p Program) error {
	f.say("Taking %s from its Debian package (once)", p)
	work, bin := filepath.Join(prefix, "work"), filepath.Join(prefix, "bin")
	for _, dir := range []string{filepath.Join(work, "lists", "partial"), bin} {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
	}
	apt := func(args ...string) error {
		own := []string{"-o", "Dir::State::Lists=" + filepath.Join(work, "lists"), "-o", "Dir::Cache=" + work}
		return run(ctx, work, "apt-get", append(own, args...)...)
	}
	// One broken source fails the update, though the others may serve.
	failures := []error{apt("update")}
	for _, pkg := range f.sources[p].debian {
		if err := apt("download", pkg); err != nil {
			failures = append(failures, err)
			continue
		}
		debs, _ := filepath.Glob(filepath.Join(work, pkg+"_*.deb"))
		if len(debs) != 1 {
			return fmt.Errorf("apt-get left %d files for the package %s", len(debs), pkg)
		}
		if err := run(ctx, work, "dpkg-deb", "--extract", debs[0], "root"); err != nil {
			return err
		}
		if err := os.Rename(filepath.Join(work, "root", "usr", "bin", string(p)), filepath.Join(bin, string(p))); err != nil {
			return err
		}
		return os.RemoveAll(work)
	}
	return errors.Join(failures...)
}
