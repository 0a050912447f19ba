// Package release_test tries the files of `make release` as someone would who has downloaded them
// and has no checkout. `make release-test` runs it.
package release_test

import (
	"archive/tar"
	"flag"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/stretchr/testify/require"

	"github.com/nodemend/nodemend/sim/servers"
	"github.com/nodemend/nodemend/sim/testbed"
)

var dist = flag.String("dist", "", "the `directory` that make release wrote")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// download is a copy of the release, in which this machine's archive is unpacked.
type download struct {
	dir, version, chart string
	// files are the release's own.
	files []string
	env   []string
}

func newDownload(t *testing.T) *download {
	if *dist == "" {
		t.Skip("run make release, and then make release-test")
	}
	d := &download{dir: t.TempDir()}
	require.NoError(t, os.CopyFS(d.dir, os.DirFS(*dist)))
	for _, entry := range must(os.ReadDir(d.dir)) {
		d.files = append(d.files, entry.Name())
		if number, isChart := strings.CutSuffix(strings.TrimPrefix(entry.Name(), "nodemend-"), ".tgz"); isChart {
			d.chart, d.version = entry.Name(), "v"+number
		}
	}
	require.NotEmpty(t, d.chart, "%s holds no release", *dist)

	bin := t.TempDir()
	for program, path := range testbed.Require(t, servers.Kubectl, servers.Helm) {
		require.NoError(t, os.Symlink(path, filepath.Join(bin, string(program))))
	}
	d.env = []string{"HOME=" + t.TempDir(), "PATH=" + strings.Join([]string{d.dir, bin, os.Getenv("PATH")}, string(os.PathListSeparator))}
	d.run(t, "tar", "-xzf", "nodemend_"+d.version+"_"+runtime.GOOS+"_"+runtime.GOARCH+".tar.gz")
	return d
}

func (d *download) try(t *testing.T, args ...string) (string, error) {
	cmd := exec.CommandContext(t.Context(), "env", args...)
	cmd.Dir, cmd.Env = d.dir, d.env
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func (d *download) run(t *testing.T, args ...string) string {
	t.Helper()
	output, err := d.try(t, args...)
	require.NoError(t, err, "%v: %s", args, output)
	return output
}

func (d *download) read(file string) []byte { return must(os.ReadFile(filepath.Join(d.dir, file))) }

// index finds an image by its digest, as a registry would, in the archive that gets pushed under that name.
func (d *download) index(t *testing.T, reference string) v1.ImageIndex {
	t.Helper()
	pinned, err := name.NewDigest(reference)
	require.NoError(t, err, "the image is not pinned")
	archive, dir := "nodemend-image.tar", t.TempDir()
	if strings.HasSuffix(pinned.RepositoryStr(), "-agent") {
		archive = "nodemend-agent-image.tar"
	}
	d.run(t, "tar", "-xf", archive, "-C", dir)
	packed := must(layout.ImageIndexFromPath(dir))
	entry := must(packed.IndexManifest()).Manifests[0]
	require.Equal(t, entry.Annotations["io.containerd.image.name"]+"@"+entry.Digest.String(), reference)
	return must(packed.ImageIndex(entry.Digest))
}

// entryPoints unpacks an image, and returns the path of its program for each architecture.
func (d *download) entryPoints(t *testing.T, reference string) map[string]string {
	index, programs := d.index(t, reference), map[string]string{}
	for _, entry := range must(index.IndexManifest()).Manifests {
		image := must(index.Image(entry.Digest))
		content := mutate.Extract(image)
		files := tar.NewReader(content)
		header := must(files.Next())
		require.Equal(t, []string{"/" + header.Name}, must(image.ConfigFile()).Config.Entrypoint)
		path := filepath.Join(t.TempDir(), header.Name)
		require.NoError(t, os.WriteFile(path, must(io.ReadAll(files)), header.FileInfo().Mode()))
		require.NoError(t, content.Close())
		programs[entry.Platform.Architecture] = path
	}
	return programs
}
