package remote

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/client"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/manifest"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/render"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/resource"
)

const exitDiffers = 1

func newDiffCommand() *cobra.Command {
	var files fileFlags
	var set setFlags
	cmd := &cobra.Command{
		Use: "diff -f FILE...", Short: "Show what apply would change",
		Long: `Show what apply would change, as a unified diff. The service checks each change, and stores nothing.

The exit code is 0 if nothing differs, 1 if something does, and above 1 for a failure.`,
		Example: "  drydock diff -R -f maintenance/ --set prod",
		RunE: connected(func(ctx context.Context, c *call, more []string) error {
			name, err := set.name(c.cmd)
			if err != nil {
				return err
			}
			files.whole, c.DryRun = name != "", true
			documents, err := files.read(c, more)
			if err != nil {
				return client.Invalid(err)
			}
			d := &differ{call: c}
			if err = d.changes(ctx, documents); err == nil && name != "" {
				err = d.leftovers(ctx, name, namesOf(documents))
			}
			return d.verdict(err)
		}),
	}
	files.addTo(cmd)
	cmd.Flags().StringVar(&set.id, "set", "", "also show what apply --prune would delete from the set of this `name`")
	return cmd
}

// differ writes the differences, and counts them.
type differ struct {
	*call
	count int
}

func (d *differ) changes(ctx context.Context, documents []*manifest.Document) error {
	return d.applyEach(ctx, documents, func(doc *manifest.Document, after proto.Message, did resource.Outcome) error {
		if did == resource.Unchanged {
			return nil
		}
		if after == nil {
			after = doc.Item
		}
		d.warn(after)
		before, err := d.Get(ctx, doc.Kind, doc.Name)
		if notFound(err) {
			before, err = nil, nil
		}
		if err != nil {
			return err
		}
		return d.write(doc.Name, before, after)
	})
}

func (d *differ) leftovers(ctx context.Context, set string, wanted []string) error {
	left, err := d.Leftovers(ctx, set, wanted)
	for _, l := range left {
		if l.Running {
			d.sayKept(l.Name, "its work has begun")
		} else if l.Live != nil {
			err = errors.Join(err, d.write(l.Name, l.Live, nil))
		}
	}
	return err
}

// write takes nil for the side on which the resource does not exist.
func (d *differ) write(name string, before, after proto.Message) error {
	var texts [2]strings.Builder
	for i, item := range []proto.Message{before, after} {
		if item != nil {
			if err := render.Manifest(&texts[i], resource.Settings(item)); err != nil {
				return err
			}
		}
	}
	if texts[0].String() == texts[1].String() {
		texts[1].WriteString("# A secret changes. Its value is not shown.\n")
	}
	d.count++
	_, err := fmt.Fprint(d.out, udiff.Unified("live/"+name, "files/"+name, texts[0].String(), texts[1].String()))
	return err
}

// verdict keeps the exit code 1 for differences.
func (d *differ) verdict(err error) error {
	var coded interface{ ExitCode() int }
	switch {
	case err == nil && d.count == 0:
		return nil
	case err == nil:
		return client.Exit(exitDiffers, "%s would change", render.Count(d.count, "resource"))
	case errors.As(err, &coded) && coded.ExitCode() > exitDiffers:
		return err
	default:
		return client.Invalid(err)
	}
}
