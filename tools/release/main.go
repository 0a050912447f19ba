// Command release builds nodemend's image and archives, with nothing but Go.
// Run it from the root of the repository, through make image or make dist.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
)

type platform struct{ os, arch string }

// release is one run's settings.
type release struct {
	version   string
	platforms []platform
	out       string
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	var r release
	flag.StringVar(&r.version, "version", "dev", "the version that the binary reports")
	flag.StringVar(&r.out, "out", "dist", "the directory to write to")
	platforms := flag.String("platforms", "", "os/arch pairs, apart by spaces")
	image := flag.String("image", "", "the image's name and tag")
	push := flag.Bool("push", false, "also push the image, with the login in Docker's configuration file")
	flag.Parse()
	for pair := range strings.FieldsSeq(*platforms) {
		goos, arch, ok := strings.Cut(pair, "/")
		if !ok {
			return fmt.Errorf("the platform %q is not os/arch, such as linux/amd64", pair)
		}
		r.platforms = append(r.platforms, platform{goos, arch})
	}
	if len(r.platforms) == 0 {
		return errors.New("name at least one platform, such as linux/amd64")
	}
	if err := os.MkdirAll(r.out, 0o755); err != nil {
		return err
	}
	switch flag.Arg(0) {
	case "image":
		return r.image(ctx, *image, *push)
	case "dist":
		return r.archives(ctx)
	}
	return errors.New("say what to build: image or dist")
}

// compile returns a static binary. GOFLAGS, which the Makefile sets, reaches the build.
func (r release) compile(ctx context.Context, p platform) ([]byte, error) {
	fmt.Fprintf(os.Stderr, "Building for %s/%s\n", p.os, p.arch)
	dir, err := os.MkdirTemp("", "nodemend-release-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "nodemend")
	build := exec.CommandContext(ctx, "go", "build", "-o", path,
		"-ldflags", "-s -w -X github.com/nodemend/nodemend/shared/version.release="+r.version, "./cmd/nodemend")
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+p.os, "GOARCH="+p.arch)
	build.Stderr = os.Stderr
	if err := build.Run(); err != nil {
		return nil, fmt.Errorf("go build for %s/%s: %w", p.os, p.arch, err)
	}
	return os.ReadFile(path)
}
