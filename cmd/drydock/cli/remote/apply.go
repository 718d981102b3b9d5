package remote

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/client"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/manifest"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/resource"
	"github.com/drydock-k8s/drydock/proto/schema"
)

func newApplyCommand() *cobra.Command {
	var files fileFlags
	var set setFlags
	cmd := &cobra.Command{
		Use: "apply -f FILE...", Short: "Create resources from files, or make them match",
		Long: `Create resources from YAML or JSON files, or make them match.

A resource is written as the API shows it, with a name such as policies/nights. A field that the
file leaves out goes back to its default, except for secrets, startTime, paused and disabled.
Nothing is sent unless every file can be read, and the first refusal ends the run.`,
		Example: "  drydock apply -f maintenance/ --dry-run\n  drydock apply -R -f maintenance/ --set prod --prune",
		RunE: connected(func(ctx context.Context, c *call, more []string) error {
			files.whole = set.prune
			documents, err := files.read(c, more)
			if err != nil {
				return client.Invalid(err)
			}
			return set.run(ctx, c, namesOf(documents), func() ([]proto.Message, error) {
				return c.apply(ctx, documents)
			})
		}),
	}
	files.addTo(cmd)
	set.addTo(cmd)
	addYesFlag(cmd)
	addDryRunFlag(cmd)
	addOutputFlag(cmd)
	return cmd
}

func namesOf(documents []*manifest.Document) (names []string) {
	for _, document := range documents {
		names = append(names, document.Name)
	}
	return names
}

// apply returns the resources that it has applied, also after a refusal.
func (c *call) apply(ctx context.Context, documents []*manifest.Document) (replies []proto.Message, err error) {
	err = c.applyEach(ctx, documents, func(_ *manifest.Document, reply proto.Message, outcome resource.Outcome) error {
		if reply == nil {
			return nil
		}
		replies = append(replies, reply)
		return c.reportOneOfMany(reply, string(outcome))
	})
	// Also after a refusal, since the replies so far may contain secrets that are shown once.
	return replies, errors.Join(err, c.reportMany(replies))
}

// listsReplies reports whether the answers to several changes are written together, at the end.
func (c *call) listsReplies() bool { return !c.format.ForPeople() && c.format != "name" }

func (c *call) reportOneOfMany(reply proto.Message, outcome string) error {
	if c.listsReplies() {
		c.warn(reply)
		return nil
	}
	return c.report(reply, outcome)
}

func (c *call) reportMany(replies []proto.Message) error {
	if c.listsReplies() {
		return c.printer().List(replies)
	}
	return nil
}

// applyEach tells done of each document. The reply is nil for one that a dry run cannot check.
func (c *call) applyEach(
	ctx context.Context, documents []*manifest.Document,
	done func(*manifest.Document, proto.Message, resource.Outcome) error,
) error {
	var imagined []string
	for i, document := range documents {
		reply, outcome, err := c.Apply(ctx, document.Kind, document.Item, document.Names)
		if needed := neededBy(document, err, imagined); needed != "" {
			fmt.Fprintf(c.err, "%s is not checked further, because it needs %s, which a dry run does not create\n",
				document.Name, needed)
			reply, err = nil, nil
		}
		if err != nil {
			if left := len(documents) - i - 1; left > 0 {
				err = fmt.Errorf("%w (stopped here, with %d more to go)", err, left)
			}
			return document.At(schema.RefusedField(err), fmt.Errorf("%s: %w", document.Name, err))
		}
		if reply == nil || c.DryRun && outcome == resource.Created {
			imagined = append(imagined, document.Name)
		}
		if err := done(document, reply, outcome); err != nil {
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
