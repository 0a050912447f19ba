package deploy_test

import (
	"archive/tar"
	"crypto/sha256"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// release runs a target for this machine alone, and without -trimpath, so that nothing is compiled a second time.
func release(t *testing.T, target string, variables ...string) (s shell, dist string) {
	if testing.Short() || runtime.GOOS != "linux" {
		t.Skip("needs Linux, and time to link")
	}
	logins := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(logins, "config.json"), []byte("{}"), 0o600))
	s, dist = shell{env: append(os.Environ(), "DOCKER_CONFIG="+logins, "MAKEFLAGS=")}, t.TempDir()
	platform := "linux/" + runtime.GOARCH
	s.run(t, append([]string{"make", target, "VERSION=v1.2.3", "DIST=" + dist, "RELEASE_GOFLAGS=", "IMAGE_PLATFORMS=" + platform, "DIST_PLATFORMS=" + platform}, variables...)...)
	return s, dist
}

func TestTheImageHoldsTheServerAlone(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	reference := strings.TrimPrefix(server.URL, "http://") + "/nodemend:v1.2.3"
	s, dist := release(t, "image", "IMAGE="+reference, "PUSH=1")

	pushed := must(remote.Index(must(name.NewTag(reference)), remote.WithContext(t.Context())))
	s.run(t, "tar", "-xf", filepath.Join(dist, "nodemend-image.tar"), "-C", dist)
	archived := must(must(layout.ImageIndexFromPath(dist)).ImageIndex(must(pushed.Digest())))
	image := must(archived.Image(must(archived.IndexManifest()).Manifests[0].Digest))

	config := must(image.ConfigFile()).Config
	assert.Equal(t, "65532:65532", config.User, "runAsNonRoot needs a number")
	content := mutate.Extract(image)
	defer content.Close()
	files := tar.NewReader(content)
	header := must(files.Next())
	require.Equal(t, []string{"/" + header.Name}, config.Entrypoint)
	binary := filepath.Join(t.TempDir(), header.Name)
	require.NoError(t, os.WriteFile(binary, must(io.ReadAll(files)), header.FileInfo().Mode()))

	bare := shell{env: []string{}}
	assert.Contains(t, bare.run(t, binary, "version"), "nodemend v1.2.3")
	assert.Contains(t, bare.run(t, binary, "run", "--help"), "--leader-elect")
	assert.Contains(t, bare.fails(t, binary, "demo"), `unknown command "demo"`)

	agent := must(remote.Index(must(name.NewTag(strings.Replace(reference, "nodemend:", "nodemend-agent:", 1))), remote.WithContext(t.Context())))
	assert.Equal(t, []string{"/nodemend-agent"}, must(must(agent.Image(must(agent.IndexManifest()).Manifests[0].Digest)).ConfigFile()).Config.Entrypoint)
}

func TestAReleaseArchiveHoldsTheBinaryAndMatchesItsSum(t *testing.T) {
	t.Parallel()
	s, dist := release(t, "dist")
	archive := "nodemend_v1.2.3_linux_" + runtime.GOARCH + ".tar.gz"
	sum := sha256.Sum256(must(os.ReadFile(filepath.Join(dist, archive))))
	assert.Equal(t, fmt.Sprintf("%x  %s\n", sum, archive), string(must(os.ReadFile(filepath.Join(dist, "SHA256SUMS")))))
	files := s.run(t, "tar", "-xvzf", filepath.Join(dist, archive), "-C", dist)
	assert.Subset(t, strings.Fields(files), []string{"nodemend", "nodemend-agent", "LICENSE", "config/policies/observe.yaml", "deploy/ram/repair.json"})
	assert.NotRegexp(t, `\.go\n|_test\.yaml|testdata`, files)
	assert.Contains(t, s.run(t, filepath.Join(dist, "nodemend"), "version"), "nodemend v1.2.3")
}

func TestAReleaseIsRefusedBeforeAnythingIsBuilt(t *testing.T) {
	s := newShell(t, "")
	for variable, want := range map[string]string{
		"VERSION=194c806":                       "not the number of a release",
		"IMAGE=nodemend":                        "is not REGISTRY/NAME:TAG",
		"AGENT_IMAGE=registry.example.com/a:v1": "leave AGENT_IMAGE out",
		"DIST=" + filepath.Dir(file(t, "")):     "is not empty",
	} {
		assert.Contains(t, s.fails(t, "make", "release", "--old-file=cyclonedx", "VERSION=v1.2.3", "DIST="+t.TempDir(), variable), want)
	}
}
