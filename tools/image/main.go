// Command image packs a static binary into an OCI image layout, or pushes such a layout.
//
//	image pack LAYOUT_DIR NAME:TAG OS/ARCH=BINARY...   prints the image's digest
//	image push LAYOUT_DIR
//
// ko would do the same, but only on a base image from a registry, and this image needs none.
package main

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// containerd, and so kind, names an imported image by this annotation.
const nameAnnotation = "io.containerd.image.name"

func main() {
	log.SetFlags(0)
	err := errors.New("usage: image pack LAYOUT_DIR NAME:TAG OS/ARCH=BINARY..., or image push LAYOUT_DIR")
	switch args := os.Args[1:]; {
	case len(args) > 3 && args[0] == "pack":
		err = pack(args[1], args[2], args[3:])
	case len(args) == 2 && args[0] == "push":
		err = push(args[1])
	}
	if err != nil {
		log.Fatalln("error:", err)
	}
}

func pack(dir, reference string, binaries []string) error {
	tag, err := name.NewTag(reference, name.StrictValidation)
	if err != nil {
		return fmt.Errorf("the image %q is not REGISTRY/NAME:TAG: %w", reference, err)
	}
	index := mutate.IndexMediaType(empty.Index, types.OCIImageIndex)
	for _, binary := range binaries {
		platform, path, _ := strings.Cut(binary, "=")
		system, arch, _ := strings.Cut(platform, "/")
		image, err := imageOf(path, system, arch)
		if err != nil {
			return err
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: system, Architecture: arch}}})
	}
	written, err := layout.Write(dir, empty.Index)
	if err != nil {
		return err
	}
	names := map[string]string{nameAnnotation: tag.String(), "org.opencontainers.image.ref.name": tag.TagStr()}
	if err := written.AppendIndex(index, layout.WithAnnotations(names)); err != nil {
		return err
	}
	digest, err := index.Digest()
	if err == nil {
		fmt.Println(digest)
	}
	return err
}

func imageOf(path, system, arch string) (v1.Image, error) {
	layer, err := layerOf(path)
	if err != nil {
		return nil, err
	}
	blank := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	image, err := mutate.ConfigFile(blank, &v1.ConfigFile{OS: system, Architecture: arch, RootFS: v1.RootFS{Type: "layers"}, Config: v1.Config{
		Entrypoint: []string{"/" + filepath.Base(path)}, User: "65532:65532",
		Labels: map[string]string{
			"org.opencontainers.image.version": os.Getenv("VERSION"), "org.opencontainers.image.source": os.Getenv("HOMEPAGE"),
			"org.opencontainers.image.licenses": "Apache-2.0",
		},
	}})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(image, layer)
}

// layerOf leaves out the file's time and owner, so that the same binary gives the same digest.
func layerOf(path string) (v1.Layer, error) {
	binary, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	err = w.WriteHeader(&tar.Header{Name: filepath.Base(path), Mode: 0o755, Size: int64(len(binary))})
	if err == nil {
		_, err = w.Write(binary)
	}
	if err := errors.Join(err, w.Close()); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive.Bytes())), nil }
	return tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
}

func push(dir string) error {
	packed, err := layout.ImageIndexFromPath(dir)
	if err != nil {
		return err
	}
	contents, err := packed.IndexManifest()
	if err != nil {
		return err
	}
	for _, entry := range contents.Manifests {
		tag, err := name.NewTag(entry.Annotations[nameAnnotation], name.StrictValidation)
		if err != nil {
			return err
		}
		index, err := packed.ImageIndex(entry.Digest)
		if err != nil {
			return err
		}
		if err := remote.WriteIndex(tag, index, remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
			return err
		}
		log.Printf("Pushed %s@%s", tag, entry.Digest)
	}
	return nil
}
