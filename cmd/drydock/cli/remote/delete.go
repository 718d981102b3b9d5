package remote

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/client"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/render"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/resource"
)

func newDeleteCommand(kind *resource.Kind) *cobra.Command {
	var files fileFlags
	var ignoreNotFound bool
	cmd := &cobra.Command{
		Use: usage("delete", kind), Short: "Delete resources by name, or those in files",
		ValidArgsFunction: completeTarget(kind),
		RunE: connected(func(ctx context.Context, c *call, args []string) error {
			targets, err := c.deletionTargets(kind, args, &files)
			if err != nil {
				return err
			}
			for _, t := range targets {
				for _, name := range t.names {
					if reply, err := c.Delete(ctx, t.kind, name); err == nil {
						c.say(name, "deleted")
						render.Describe(c.out, reply)
					} else if !ignoreNotFound || !notFound(err) {
						return err
					}
				}
			}
			return nil
		}),
	}
	if kind == nil {
		files.addTo(cmd)
	} else {
		cmd.Short = resource.MethodHelp(kind.Deleter)
	}
	addDryRunFlag(cmd)
	cmd.Flags().BoolVar(&ignoreNotFound, "ignore-not-found", false, "succeed if a resource is already gone")
	return cmd
}

func (c *call) deletionTargets(kind *resource.Kind, args []string, files *fileFlags) (targets []target, err error) {
	if len(files.paths) == 0 {
		t, err := parseNames(kind, args)
		return []target{t}, err
	}
	if len(args) > 0 {
		return nil, client.Exit(client.ExitInvalid, "give either names or -f")
	}
	documents, err := files.read(c, nil)
	for _, document := range slices.Backward(documents) {
		if document.Kind.Deleter == nil {
			fmt.Fprintf(c.err, "%s is passed over, since %s are not deleted one by one\n",
				document.Name, document.Kind.Plural)
			continue
		}
		targets = append(targets, target{kind: document.Kind, names: []string{document.Name}})
	}
	return targets, client.Invalid(err)
}
