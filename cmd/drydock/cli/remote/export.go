package remote

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/client"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/render"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/resource"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

// unasked kinds are exported only by name. Applied elsewhere, a release would roll out again, and a set would
// remember resources that it never applied.
var unasked = []string{"releases", "sets"}

func newExportCommand() *cobra.Command {
	return &cobra.Command{
		Use: "export [KIND...]", Short: "Write the configuration as YAML that apply reads",
		Long: `Write the configuration as YAML that apply reads, without secrets or output fields.

Of the windows, it has those that someone has booked and whose work has not begun. Releases are left out
unless you name them.`,
		Example: "  drydock export > drydock.yaml\n  drydock export policies exclusions",
		RunE: connected(func(ctx context.Context, c *call, args []string) error {
			kinds, err := exportedKinds(strings.Fields(strings.ReplaceAll(strings.Join(args, " "), ",", " ")))
			if err != nil {
				return client.Invalid(err)
			}
			// Half an export must not pass for a whole one, so nothing is written before all is read.
			var documents []string
			for _, kind := range kinds {
				items, err := c.List(ctx, kind, exportQuery(kind))
				if len(args) == 0 && status.Code(err) == codes.PermissionDenied {
					fmt.Fprintf(c.err, "Warning: %s are left out: %v\n", kind.Plural, err)
				} else if err != nil {
					return err
				}
				for _, item := range slices.DeleteFunc(items, madeByService) {
					var text strings.Builder
					if err := render.Manifest(&text, resource.Settings(item)); err != nil {
						return err
					}
					documents = append(documents, text.String())
				}
			}
			_, err = fmt.Fprint(c.out, strings.Join(documents, "---\n"))
			return err
		}),
	}
}

func exportedKinds(words []string) (kinds []*resource.Kind, err error) {
	for _, word := range words {
		kind, err := resource.Find(word)
		if err != nil {
			return nil, err
		}
		if kind.Creator == nil {
			return nil, fmt.Errorf("%s cannot be applied, and so are not exported; use drydock get", kind.Plural)
		}
		if !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	if len(words) == 0 {
		kinds = slices.DeleteFunc(slices.Clone(resource.Kinds()), func(kind *resource.Kind) bool {
			return kind.Creator == nil || slices.Contains(unasked, kind.Plural)
		})
	}
	slices.SortStableFunc(kinds, func(a, b *resource.Kind) int { return resource.ApplyRank(a) - resource.ApplyRank(b) })
	return kinds, nil
}

func exportQuery(kind *resource.Kind) resource.Query {
	if kind.Plural == "windows" {
		return resource.Query{Filter: "NOT finishTime:*"}
	}
	return resource.Query{}
}

// madeByService also counts a window that has begun, which is a record by then.
func madeByService(item proto.Message) bool {
	window, _ := item.(*v1.Window)
	labels := window.GetLabels()
	return window.GetBeginTime() != nil || window.GetSchedule() != "" ||
		labels[maintenance.ReleaseLabel] != "" || labels["drydock.dev/notice"] != ""
}
