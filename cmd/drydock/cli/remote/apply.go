package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/client"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/manifest"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/resource"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/proto/schema"
)

var manifestExtensions = []string{"yaml", "yml", "json"}

func newApplyCommand() *cobra.Command {
	var files []string
	cmd := &cobra.Command{
		Use: "apply -f FILE...", Short: "Create resources from files, or make them match",
		Long: `Create resources from YAML or JSON files, or make them match.

A resource is written as the API shows it, with a name such as policies/nights. A field that the
file leaves out goes back to its default, except for secrets, startTime, paused and disabled.
Nothing is sent unless every file can be read, and the first refusal ends the run.`,
		Example: "  drydock apply -f maintenance/ --dry-run",
		RunE: connected(func(ctx context.Context, c *call, more []string) error {
			// A shell turns -f *.yaml into one value and some arguments.
			if len(files) > 0 {
				files = append(files, more...)
			}
			documents, err := readFiles(files, c.cmd.InOrStdin())
			if err != nil {
				return client.Invalid(err)
			}
			return c.apply(ctx, documents)
		}),
	}
	addFileFlag(cmd, &files)
	addYesFlag(cmd)
	addDryRunFlag(cmd)
	addOutputFlag(cmd)
	return cmd
}

func addFileFlag(cmd *cobra.Command, files *[]string) {
	cmd.Flags().StringArrayVarP(files, "filename", "f", nil,
		"a `file`, a directory of .yaml, .yml and .json files, or - for standard input; may be repeated")
	_ = cmd.MarkFlagFilename("filename", manifestExtensions...)
}

func (c *call) apply(ctx context.Context, documents []*manifest.Document) (err error) {
	var replies []proto.Message
	if !c.format.ForPeople() && c.format != "name" {
		// Also after a refusal, since the replies so far may contain secrets that are shown once.
		defer func() { err = errors.Join(err, c.printer().List(replies)) }()
	}
	var imagined []string
	for i, document := range documents {
		reply, outcome, err := c.Apply(ctx, document.Kind, document.Item, document.Names)
		if needed := neededBy(document, err, imagined); needed != "" {
			fmt.Fprintf(c.err, "%s is not checked further, because it needs %s, which a dry run does not create\n",
				document.Name, needed)
			imagined = append(imagined, document.Name)
			continue
		}
		if err != nil {
			if left := len(documents) - i - 1; left > 0 {
				err = fmt.Errorf("%w (stopped here, with %d more to go)", err, left)
			}
			return document.At(schema.RefusedField(err), fmt.Errorf("%s: %w", document.Name, err))
		}
		if c.DryRun && outcome == resource.Created {
			imagined = append(imagined, document.Name)
		}
		if replies = append(replies, reply); !c.format.ForPeople() && c.format != "name" {
			c.warn(reply)
		} else if err := c.report(reply, string(outcome)); err != nil {
			return err
		}
	}
	return nil
}

// neededBy returns the resource, of those that a dry run only pretended to create, whose absence
// explains a refusal.
func neededBy(document *manifest.Document, err error, imagined []string) string {
	for _, name := range imagined {
		if err != nil && (document.Mentions(schema.RefusedField(err), path.Base(name)) ||
			notFound(err) && strings.HasPrefix(document.Name, name+"/")) {
			return name
		}
	}
	return ""
}

// readFiles returns the documents in the order in which to apply them.
func readFiles(paths []string, stdin io.Reader) ([]*manifest.Document, error) {
	if len(paths) == 0 {
		return nil, errors.New("name a file with -f, or standard input with -f -")
	}
	var documents []*manifest.Document
	var problems []error
	for _, file := range expandDirectories(paths) {
		found, err := readFile(file, stdin)
		documents, problems = append(documents, found...), append(problems, err)
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	if len(documents) == 0 {
		return nil, fmt.Errorf("-f %s holds no resources", strings.Join(paths, ", "))
	}
	seen := map[string]*manifest.Document{}
	for _, document := range documents {
		if first := seen[document.Name]; first != nil {
			return nil, document.At("name",
				fmt.Errorf("%s is given twice\n%w", document.Name, first.At("name", errors.New("here is the first"))))
		}
		seen[document.Name] = document
	}
	slices.SortStableFunc(documents, func(a, b *manifest.Document) int {
		return cmp.Or(resource.ApplyRank(a.Kind)-resource.ApplyRank(b.Kind),
			channelsAfter(a, seen)-channelsAfter(b, seen))
	})
	return documents, nil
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

func expandDirectories(paths []string) (files []string) {
	for _, given := range paths {
		entries, err := os.ReadDir(given)
		if err != nil {
			files = append(files, given)
		}
		for _, entry := range entries {
			extension := strings.ToLower(strings.TrimPrefix(filepath.Ext(entry.Name()), "."))
			if !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") &&
				slices.Contains(manifestExtensions, extension) {
				files = append(files, filepath.Join(given, entry.Name()))
			}
		}
	}
	return files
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
