package main

import (
	"encoding/json"
	"errors"
	"os"
	"path"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

// writeArchive writes an OCI layout as one tar file, and returns the image's digest.
func writeArchive(out, tag string, image v1.Image) (digest v1.Hash, err error) {
	reference, err := name.NewTag(tag)
	if err != nil {
		return digest, err
	}
	dir, err := os.MkdirTemp("", "drydock-image-")
	if err != nil {
		return digest, err
	}
	defer os.RemoveAll(dir)
	folder, err := layout.Write(dir, empty.Index)
	if err != nil {
		return digest, err
	}
	err = folder.AppendImage(image, layout.WithAnnotations(map[string]string{
		"io.containerd.image.name":          containerdName(reference),
		"org.opencontainers.image.ref.name": reference.TagStr(),
	}))
	if err != nil {
		return digest, err
	}
	if err := addDockerManifest(folder, tag, image); err != nil {
		return digest, err
	}
	file, err := os.Create(out)
	if err != nil {
		return digest, err
	}
	if err := errors.Join(writeTar(file, os.DirFS(dir)), file.Close()); err != nil {
		return digest, err
	}
	return image.Digest()
}

// containerdName is the name under which a kubelet looks for the image.
func containerdName(tag name.Tag) string {
	if tag.RegistryStr() == name.DefaultRegistry {
		return "docker.io/" + tag.RepositoryStr() + ":" + tag.TagStr()
	}
	return tag.Name()
}

// addDockerManifest points docker load, which may not read OCI's index, at the same blobs.
func addDockerManifest(folder layout.Path, tag string, image v1.Image) error {
	manifest, err := image.Manifest()
	if err != nil {
		return err
	}
	blob := func(d v1.Descriptor) string { return path.Join("blobs", d.Digest.Algorithm, d.Digest.Hex) }
	entry := tarball.Descriptor{Config: blob(manifest.Config), RepoTags: []string{tag}}
	for _, layer := range manifest.Layers {
		entry.Layers = append(entry.Layers, blob(layer))
	}
	text, err := json.Marshal(tarball.Manifest{entry})
	if err != nil {
		return err
	}
	return folder.WriteFile("manifest.json", text, 0o644)
}
