package remote

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/manifest"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/render"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/resource"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

var manifestExtensions = []string{"yaml", "yml", "json"}

// fileFlags say which files have the resources.
type fileFlags struct {
	paths     []string
	recursive bool
	// whole refuses to pass over a subdirectory, whose resources would then seem to have been removed.
	whole bool
}

func (f *fileFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP(&f.paths, "filename", "f", nil,
		"a `file`, a directory of .yaml, .yml and .json files, or - for standard input; may be repeated")
	_ = cmd.MarkFlagFilename("filename", manifestExtensions...)
	cmd.Flags().BoolVarP(&f.recursive, "recursive", "R", false, "read subdirectories too")
}

// read returns the documents in the order in which to apply them. A shell turns -f *.yaml into one value and more.
func (f *fileFlags) read(c *call, more []string) ([]*manifest.Document, error) {
	if len(f.paths) == 0 {
		return nil, errors.New("name a file with -f, or standard input with -f -")
	}
	files, err := f.expand(slices.Concat(f.paths, more), c.err)
	var documents []*manifest.Document
	problems := []error{err}
	for _, file := range files {
		found, err := readFile(file, c.cmd.InOrStdin())
		documents, problems = append(documents, found...), append(problems, err)
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	if len(documents) == 0 {
		return nil, fmt.Errorf("-f %s holds no resources", strings.Join(f.paths, ", "))
	}
	return documents, putInOrder(documents)
}

func (f *fileFlags) expand(paths []string, notes io.Writer) (files []string, err error) {
	for _, given := range paths {
		if info, err := os.Stat(given); err != nil || !info.IsDir() {
			files = append(files, given)
			continue
		}
		before := len(files)
		own, below, err := manifestsIn(given)
		if files = append(files, own...); err != nil {
			return nil, err
		}
		for _, directory := range below {
			deeper, err := manifestsBelow(directory, 0)
			switch {
			case f.recursive && err != nil:
				return nil, err
			case f.recursive:
				files = append(files, deeper...)
			case len(deeper) == 0 && err == nil:
			case f.whole:
				return nil, fmt.Errorf("%s would not be read, so what it holds would be pruned; add -R", directory)
			default:
				fmt.Fprintf(notes, "Warning: %s is not read; add -R for subdirectories\n", render.Line(directory))
			}
		}
		if f.whole && len(files) == before {
			return nil, fmt.Errorf("%s holds no manifests, so all that it held would be pruned; "+
				"if that is meant, leave it out", given)
		}
	}
	return files, nil
}

// manifestsIn follows links, and leaves out what is hidden, such as .git.
func manifestsIn(directory string) (files, directories []string, err error) {
	entries, err := os.ReadDir(directory)
	for _, entry := range entries {
		name := filepath.Join(directory, entry.Name())
		switch info, _ := os.Stat(name); {
		case strings.HasPrefix(entry.Name(), "."):
		case info != nil && info.IsDir():
			directories = append(directories, name)
		case slices.Contains(manifestExtensions, strings.ToLower(strings.TrimPrefix(filepath.Ext(name), "."))):
			files = append(files, name)
		}
	}
	return files, directories, err
}

func manifestsBelow(directory string, depth int) ([]string, error) {
	const deepest = 20
	if depth > deepest {
		return nil, &fs.PathError{Op: "read", Path: directory, Err: errors.New("is nested too deeply; do links loop?")}
	}
	files, directories, err := manifestsIn(directory)
	for i := 0; err == nil && i < len(directories); i++ {
		var deeper []string
		deeper, err = manifestsBelow(directories[i], depth+1)
		files = append(files, deeper...)
	}
	return files, err
}

func readFile(file string, stdin io.Reader) ([]*manifest.Document, error) {
	if file == "-" {
		return manifest.Read("stdin", stdin)
	}
	in, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	return manifest.Read(file, in)
}

func putInOrder(documents []*manifest.Document) error {
	seen := map[string]*manifest.Document{}
	for _, document := range documents {
		if first := seen[document.Name]; first != nil {
			return document.At("name",
				fmt.Errorf("%s is given twice\n%w", document.Name, first.At("name", errors.New("here is the first"))))
		}
		seen[document.Name] = document
	}
	slices.SortStableFunc(documents, func(a, b *manifest.Document) int {
		return cmp.Or(resource.ApplyRank(a.Kind)-resource.ApplyRank(b.Kind),
			channelsAfter(a, seen)-channelsAfter(b, seen))
	})
	return nil
}

// channelsAfter counts the channels in the files that follow a document's, and have to exist before it.
func channelsAfter(document *manifest.Document, all map[string]*manifest.Document) (count int) {
	for ; count <= len(all); count++ {
		channel, _ := document.Item.(*v1.Channel)
		if document = all["channels/"+path.Base(channel.GetNext())]; document == nil {
			break
		}
	}
	return count
}
