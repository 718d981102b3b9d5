package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/client"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/resource"
	"github.com/drydock-k8s/drydock/proto/schema"
)

// target is what arguments name: some resources of one kind, or else all of them, below one parent if
// that is set.
type target struct {
	kind   *resource.Kind
	parent string
	names  []string
}

// parseTarget reads "KIND [PARENT] [ID...]" or whole names. With a kind given, the arguments lack it.
func parseTarget(kind *resource.Kind, args []string) (t target, err error) {
	defer func() { err = client.Invalid(err) }()
	switch {
	case kind != nil:
	case len(args) == 0:
		_, err = resource.Find("")
		return t, errors.New("say which resources" + strings.TrimPrefix(err.Error(), `"" is not a kind of resource`))
	case strings.Contains(args[0], "/"):
		kind, err = resource.OfName(args[0])
	default:
		kind, err = resource.Find(args[0])
		args = args[1:]
	}
	if t.kind = kind; err != nil {
		return t, err
	}
	prefix := ""
	if kind.Parent != nil && len(args) > 0 {
		if parent, err := kind.Parent.Name(args[0]); err == nil {
			t.parent, prefix, args = parent, resource.Short(parent)+"/", args[1:]
		}
	}
	for _, arg := range args {
		name, err := kind.Name(prefix + arg)
		if err != nil {
			return t, err
		}
		t.names = append(t.names, name)
	}
	return t, nil
}

// parseNames is parseTarget for commands that must never fall back to everything.
func parseNames(kind *resource.Kind, args []string) (target, error) {
	t, err := parseTarget(kind, args)
	if err == nil && len(t.names) == 0 {
		err = client.Exit(client.ExitInvalid, "say which %s, as %s; drydock get %s lists them",
			t.kind.Singular, t.kind.Placeholder(), t.kind.Plural)
	}
	return t, err
}

func parseName(kind *resource.Kind, args []string) (string, error) {
	t, err := parseNames(kind, args)
	if err != nil {
		return "", err
	}
	if len(t.names) > 1 {
		return "", client.Exit(client.ExitInvalid, "name one %s, not %d", kind.Singular, len(t.names))
	}
	return t.names[0], nil
}

func mustFind(plural string) *resource.Kind {
	kind, err := resource.Find(plural)
	if err != nil {
		panic(err)
	}
	return kind
}

// usage gives a command's arguments, for any kind or for one.
func usage(verb string, kind *resource.Kind) string {
	if kind == nil {
		return verb + " KIND [NAME...]"
	}
	return fmt.Sprintf("%s %s...", verb, kind.Placeholder())
}

// completeTarget offers kinds, then parents, then IDs.
func completeTarget(kind *resource.Kind) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) (offers []string, _ cobra.ShellCompDirective) {
		// What stands before the last slash of a name reads like arguments of its own.
		if before := typed[:strings.LastIndexByte(typed, '/')+1]; before != "" {
			t, err := parseTarget(kind, slices.Concat(args, []string{strings.TrimSuffix(before, "/")}))
			if err == nil && len(t.names) == 0 && (t.kind.Parent == nil || t.parent != "") {
				for _, id := range listIDs(cmd, t) {
					offers = append(offers, before+id)
				}
			}
		} else if kind == nil && len(args) == 0 {
			for _, kind := range resource.Kinds() {
				offers = append(offers, kind.Plural)
			}
		} else if t, err := parseTarget(kind, args); err == nil {
			if t.kind.Parent != nil && t.parent == "" {
				t.kind = t.kind.Parent
			}
			offers = slices.DeleteFunc(listIDs(cmd, t), func(id string) bool { return slices.Contains(args, id) })
		}
		return offers, cobra.ShellCompDirectiveNoFileComp
	}
}

// listIDs gives up quickly and in silence, since a shell is waiting.
func listIDs(cmd *cobra.Command, t target) (ids []string) {
	c, err := connect(cmd)
	if err != nil {
		return nil
	}
	defer c.Conn.Close()
	ctx, cancel := context.WithTimeout(cmd.Context(), 10*time.Second)
	defer cancel()
	items, _ := c.List(ctx, t.kind, resource.Query{Parent: t.parent, Limit: 1000})
	for _, item := range items {
		name := schema.Text(item, "name")
		ids = append(ids, name[strings.LastIndexByte(name, '/')+1:])
	}
	return ids
}
