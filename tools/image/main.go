// Command image is the definition of Drydock's container image. It packs files that are already built
// into an OCI archive, with no base image, registry or container engine. The same files give the same digest.
package main

import (
	"flag"
	"fmt"
	"log"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

func main() {
	from := flag.String("from", "", "the `folder` that holds drydock, LICENSE and THIRD_PARTY_LICENSES")
	arch := flag.String("arch", "", "the `architecture` that drydock was built for")
	tag := flag.String("tag", "", "the image's `name`")
	out := flag.String("out", "", "the `archive` to write")
	flag.Parse()
	log.SetFlags(0)

	image, err := build(*from, *arch)
	if err != nil {
		log.Fatal(err)
	}
	digest, err := writeArchive(*out, *tag, image)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s@%s\n", *tag, digest)
}

func build(from, arch string) (v1.Image, error) {
	layer, err := rootLayer(from)
	if err != nil {
		return nil, err
	}
	image := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	image, err = mutate.ConfigFile(image, &v1.ConfigFile{
		OS: "linux", Architecture: arch, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{
			// A number, because a kubelet cannot tell from a name that the user is not root.
			User:         "65532:65532",
			Env:          []string{"PATH=/usr/local/bin", "DRYDOCK_LISTEN=:8080"},
			ExposedPorts: map[string]struct{}{"8080/tcp": {}},
			Entrypoint:   []string{"/usr/local/bin/drydock"},
			Cmd:          []string{"serve"},
		},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(image, layer)
}
