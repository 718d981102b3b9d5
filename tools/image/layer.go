package main

import (
	"archive/tar"
	"bytes"
	"encoding/pem"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing/fstest"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// rootLayer is the image's whole file system.
func rootLayer(from string) (v1.Layer, error) {
	binary, binaryErr := os.ReadFile(filepath.Join(from, "drydock"))
	licence, licenceErr := os.ReadFile(filepath.Join(from, "LICENSE"))
	others, othersErr := os.ReadFile(filepath.Join(from, "THIRD_PARTY_LICENSES"))
	if err := errors.Join(binaryErr, licenceErr, othersErr); err != nil {
		return nil, err
	}
	const passwd = "drydock:x:65532:65532::/home/drydock:/sbin/nologin\n"
	files := fstest.MapFS{
		"usr/local/bin/drydock":                      {Mode: 0o755, Data: binary},
		"usr/share/doc/drydock/LICENSE":              {Mode: 0o644, Data: licence},
		"usr/share/doc/drydock/THIRD_PARTY_LICENSES": {Mode: 0o644, Data: others},
		"etc/ssl/certs/ca-certificates.crt":          {Mode: 0o644, Data: roots()},
		"etc/passwd":                                 {Mode: 0o644, Data: []byte(passwd)},
		"etc/group":                                  {Mode: 0o644, Data: []byte("drydock:x:65532:\n")},
		"home/drydock":                               {Mode: fs.ModeDir | 0o755},
		"tmp":                                        {Mode: fs.ModeDir | fs.ModeSticky | 0o777},
	}
	var layer bytes.Buffer
	if err := writeTar(&layer, files); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(layer.Bytes())), nil }
	return tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
}

// roots are Mozilla's, as pinned in go.mod. The building machine's own may include private authorities.
func roots() (text []byte) {
	for root := range bundle.Roots() {
		// A PEM file cannot say that an authority is trusted only in part.
		if root.Constraint == nil {
			text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return text
}

func writeTar(to io.Writer, files fs.FS) error {
	archive := tar.NewWriter(to)
	return errors.Join(archive.AddFS(files), archive.Close())
}
