package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/client"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/render"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/resource"
	"github.com/drydock-k8s/drydock/internal/kubeconfig"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/proto/schema"
)

func clusterCommands(kind *resource.Kind) []*cobra.Command {
	add := newClusterCommand(kind, "add [CLUSTER] --kubeconfig FILE", "Upload one context of a kubeconfig as a cluster")
	add.Aliases, add.Args, add.ValidArgsFunction = []string{"create"}, cobra.MaximumNArgs(1), cobra.NoFileCompletions
	add.Example = "  drydock cluster add east --kubeconfig ~/.kube/config --kube-context drydock@east --label env=prod"
	_ = add.MarkFlagRequired("kubeconfig")
	return []*cobra.Command{
		add, newClusterCommand(kind, "update CLUSTER", "Change the fields that flags name, or upload new credentials"),
	}
}

func newClusterCommand(kind *resource.Kind, use, short string) *cobra.Command {
	var file, kubeContext string
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(1), ValidArgsFunction: completeTarget(kind)}
	cmd.Flags().StringVar(&file, "kubeconfig", "",
		"the `file` with the credentials; certificates that it names are read and sent too")
	cmd.Flags().StringVar(&kubeContext, "kube-context", "", "the `name` of the context in that file, if it has several")
	addDryRunFlag(cmd)
	addOutputFlag(cmd)
	flags := addFieldFlags(cmd, kind.Message, nil)
	if cmd.Name() != "add" {
		flags.allowClearing()
	}
	cmd.RunE = connected(func(ctx context.Context, c *call, args []string) error {
		cluster := &v1.Cluster{}
		paths, err := flags.fillNamed(cluster, kind, args)
		if err != nil {
			return err
		}
		if file != "" || kubeContext != "" || cmd.Name() == "add" {
			chosen, err := chooseContext(file, kubeContext, resource.Short(cluster.GetName()))
			if err != nil {
				return client.Invalid(err)
			}
			cluster.Kubeconfig, paths = chosen.Kubeconfig, append(paths, "kubeconfig")
			cluster.Name = cmp.Or(cluster.GetName(), "clusters/"+kubeconfig.ID(chosen.Name, func(string) bool {
				return false
			}))
			if cmd.Name() == "add" {
				cluster.DisplayName = cmp.Or(cluster.GetDisplayName(), chosen.Name)
			}
		}
		return c.saveCluster(ctx, kind, cluster, paths)
	})
	return cmd
}

func (c *call) saveCluster(ctx context.Context, kind *resource.Kind, cluster *v1.Cluster, paths []string) (err error) {
	reply, outcome := schema.New(kind.Message), "updated"
	switch {
	case c.cmd.Name() == "add":
		reply, err = c.Create(ctx, kind, cluster)
		outcome = "created"
	case len(paths) == 0:
		err = client.Exit(client.ExitInvalid, "no flag says what to change; see %s --help", c.cmd.CommandPath())
	default:
		reply, err = c.Update(ctx, kind, cluster, paths)
	}
	if err != nil {
		return err
	}
	if saved, ok := reply.(*v1.Cluster); ok && (!saved.GetReachable() || len(saved.GetMissingPermissions()) > 0) {
		fmt.Fprintln(c.err, "Warning:", render.Line(saved.GetStatusMessage()))
	}
	return c.report(reply, outcome)
}

// chooseContext never falls back on the file's current context, which may be any cluster at all.
func chooseContext(file, name, id string) (kubeconfig.Context, error) {
	if file == "" {
		return kubeconfig.Context{}, errors.New("--kubeconfig must name a file")
	}
	contexts, err := kubeconfig.ReadFile(file, nil)
	if err != nil {
		return kubeconfig.Context{}, err
	}
	var names []string
	for _, candidate := range contexts {
		if candidate.Name == cmp.Or(name, id) || name == "" && len(contexts) == 1 {
			if candidate.Problem != "" {
				return candidate, errors.New(candidate.Problem)
			}
			return candidate, nil
		}
		names = append(names, candidate.Name)
	}
	return kubeconfig.Context{},
		fmt.Errorf("choose one of the contexts in %s with --kube-context: %s", file, strings.Join(names, ", "))
}
