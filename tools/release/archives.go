package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// file is a member of an archive. It has no time or owner, so equal input gives equal bytes.
type file struct {
	name    string
	mode    fs.FileMode
	content []byte
}

// archives writes one archive for each platform, and their checksums.
func (r release) archives(ctx context.Context) error {
	licence, err := os.ReadFile("LICENSE")
	if err != nil {
		return err
	}
	var sums bytes.Buffer
	for _, p := range r.platforms {
		binary, err := r.compile(ctx, p)
		if err != nil {
			return err
		}
		program, extension, pack := "nodemend", "tar.gz", writeTarGz
		if p.os == "windows" {
			program, extension, pack = "nodemend.exe", "zip", writeZip
		}
		var archive bytes.Buffer
		if err := pack(&archive, file{program, 0o755, binary}, file{"LICENSE", 0o644, licence}); err != nil {
			return err
		}
		name := fmt.Sprintf("nodemend_%s_%s_%s.%s", r.version, p.os, p.arch, extension)
		if err := r.save(name, archive.Bytes()); err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(archive.Bytes()), name)
	}
	return r.save("SHA256SUMS", sums.Bytes())
}

func (r release) save(name string, content []byte) error {
	path := filepath.Join(r.out, name)
	if err := os.WriteFile(path, content, 0o644); err != nil {
		return err
	}
	fmt.Println("Wrote", path)
	return nil
}

func writeTar(w io.Writer, files ...file) error {
	archive := tar.NewWriter(w)
	for _, f := range files {
		if err := archive.WriteHeader(&tar.Header{Name: f.name, Mode: int64(f.mode), Size: int64(len(f.content))}); err != nil {
			return err
		}
		if _, err := archive.Write(f.content); err != nil {
			return err
		}
	}
	return archive.Close()
}

func writeTarGz(w io.Writer, files ...file) error {
	compressed := gzip.NewWriter(w)
	return errors.Join(writeTar(compressed, files...), compressed.Close())
}

func writeZip(w io.Writer, files ...file) error {
	archive := zip.NewWriter(w)
	for _, f := range files {
		header := &zip.FileHeader{Name: f.name, Method: zip.Deflate}
		header.SetMode(f.mode)
		member, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := member.Write(f.content); err != nil {
			return err
		}
	}
	return archive.Close()
}
