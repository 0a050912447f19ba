package release_test

import (
	"archive/zip"
	"crypto/sha256"
	"debug/buildinfo"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

func TestTheFiles(t *testing.T) {
	d := newDownload(t)
	t.Run("each has its checksum", d.checksums)
	t.Run("krew finds the right program in each archive", d.krew)
	t.Run("each image is pinned, and holds its program for each platform", d.images)
	t.Run("the SBOMs name every module", d.sboms)
	t.Run("the chart can be had from a registry, and pointed at a mirror", d.chartElsewhere)
}

func (d *download) sum(file string) string { return fmt.Sprintf("%x", sha256.Sum256(d.read(file))) }

func (d *download) checksums(t *testing.T) {
	var want []string
	for _, file := range d.files {
		if file != "SHA256SUMS" {
			want = append(want, d.sum(file)+"  "+file+"\n")
		}
	}
	assert.ElementsMatch(t, want, slices.Collect(strings.Lines(string(d.read("SHA256SUMS")))))
}

func assertBuiltFor(t *testing.T, program, system, arch string) {
	t.Helper()
	assert.Subset(t, must(buildinfo.ReadFile(program)).Settings, []debug.BuildSetting{{Key: "GOOS", Value: system}, {Key: "GOARCH", Value: arch}, {Key: "CGO_ENABLED", Value: "0"}})
}

func (d *download) krew(t *testing.T) {
	var plugin struct {
		Spec struct {
			Version   string
			Platforms []struct {
				Selector         struct{ MatchLabels struct{ OS, Arch string } }
				URI, SHA256, Bin string
			}
		}
	}
	require.NoError(t, yaml.Unmarshal(d.read("krew.yaml"), &plugin))
	assert.Equal(t, d.version, plugin.Spec.Version)
	assert.Len(t, plugin.Spec.Platforms, len(slices.DeleteFunc(slices.Clone(d.files), func(file string) bool { return !strings.HasPrefix(file, "nodemend_") })))
	for _, platform := range plugin.Spec.Platforms {
		archive, dir := path.Base(platform.URI), t.TempDir()
		assert.True(t, strings.HasSuffix(platform.URI, "/releases/download/"+d.version+"/"+archive), platform.URI)
		assert.Equal(t, d.sum(archive), platform.SHA256)
		if strings.HasSuffix(archive, ".zip") {
			files := must(zip.OpenReader(filepath.Join(d.dir, archive)))
			require.NoError(t, os.CopyFS(dir, files))
			require.NoError(t, files.Close())
		} else {
			d.run(t, "tar", "-xzf", archive, "-C", dir)
		}
		assertBuiltFor(t, filepath.Join(dir, platform.Bin), platform.Selector.MatchLabels.OS, platform.Selector.MatchLabels.Arch)
		assert.FileExists(t, filepath.Join(dir, "LICENSE"))
	}
	assert.Contains(t, d.run(t, "nodemend", "version"), "nodemend "+d.version)
}

var imageLine = regexp.MustCompile(`(?m)^[ -]+image: "?([^"\s]+)`)

// imagesIn leaves out Redis, which is not the release's own.
func imagesIn(manifests string) (images []string) {
	for _, line := range imageLine.FindAllStringSubmatch(manifests, -1) {
		if !strings.HasPrefix(line[1], "redis:") {
			images = append(images, line[1])
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(images)))
}

func (d *download) render(t *testing.T, args ...string) string {
	return d.run(t, append([]string{"helm", "template", "nodemend", "--kube-version=1.31.0", "--set=agent.enabled=true,repairs.resetJob=true,repairs.rebootJob=true"}, args...)...)
}

func (d *download) images(t *testing.T) {
	images := imagesIn(string(slices.Concat(d.read("install.yaml"), d.read("install-knative.yaml"), d.read("install-agent.yaml"))))
	require.Len(t, images, 2)
	assert.Equal(t, images, imagesIn(d.render(t, d.chart)))
	for _, image := range images {
		programs := d.entryPoints(t, image)
		for arch, program := range programs {
			assertBuiltFor(t, program, "linux", arch)
		}
		assert.Contains(t, d.run(t, programs[runtime.GOARCH], "version"), d.version)
	}
}

func (d *download) sboms(t *testing.T) {
	server := d.entryPoints(t, imagesIn(string(d.read("install.yaml")))[0])[runtime.GOARCH]
	for _, program := range []string{filepath.Join(d.dir, "nodemend"), filepath.Join(d.dir, "nodemend-agent"), server} {
		type component struct{ Name, Version string }
		var sbom struct {
			Metadata   struct{ Component component }
			Components []component
		}
		require.NoError(t, json.Unmarshal(d.read(filepath.Base(program)+".cdx.json"), &sbom))
		assert.Equal(t, d.version, sbom.Metadata.Component.Version)
		built := must(buildinfo.ReadFile(program))
		linked := []component{{"std", built.GoVersion}}
		for _, module := range built.Deps {
			linked = append(linked, component{module.Path, module.Version})
		}
		assert.ElementsMatch(t, linked, sbom.Components, program)
	}
}

func (d *download) chartElsewhere(t *testing.T) {
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	charts := "oci://" + strings.TrimPrefix(server.URL, "http://") + "/charts"
	d.run(t, "helm", "push", d.chart, charts, "--plain-http")
	from := []string{charts + "/nodemend", "--plain-http", "--version=" + d.version[1:]}
	assert.Equal(t, imagesIn(d.render(t, d.chart)), imagesIn(d.render(t, from...)))

	for _, image := range imagesIn(d.render(t, d.chart, "--set=image.registry=mirror.example.com")) {
		assert.Regexp(t, `^mirror\.example\.com/.*@sha256:`, image)
	}
	assert.Equal(t, []string{"mirror.example.com/a-agent:ours", "mirror.example.com/a:ours"},
		imagesIn(d.render(t, d.chart, "--set=image.registry=mirror.example.com,image.repository=a,image.tag=ours")), "a digest would override the tag")
}
