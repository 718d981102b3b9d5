package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/client"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/recipe"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/render"
	"github.com/drydock-k8s/drydock/internal/action/ssh"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

// gathering is one run of "drydock host-keys".
type gathering struct {
	*call
	clusters     []string
	selector     string
	replace, yes bool
	// shown has the rows that have been printed, and confirmed the lines that may be stored without a question.
	shown, confirmed map[string]bool
	// left counts the hosts that an action still cannot log in to.
	left map[string]bool
}

func newHostKeysCommand() *cobra.Command {
	g := &gathering{shown: map[string]bool{}, confirmed: map[string]bool{}, left: map[string]bool{}}
	cmd := &cobra.Command{
		Use:   "host-keys ACTION... --cluster CLUSTER",
		Short: "Gather the host keys of nodes, and store those that you confirm in SSH actions",
		Long: `Have the service ask each node for its host key, and store those that you confirm in the actions'
knownHosts. Compare the fingerprints with a source that you trust, such as
ssh-keygen -lf /etc/ssh/ssh_host_ed25519_key.pub on the node's console. A recipe's name stands for all of its actions.`,
		Example: "  drydock host-keys os-patch ssh-reboot --cluster east",
		Args:    cobra.MinimumNArgs(1),
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&g.clusters, "cluster", nil, "the `cluster` whose nodes to ask; may be repeated")
	flags.StringVar(&g.selector, "node-selector", "", "a label `selector` that narrows the nodes")
	flags.BoolVar(&g.replace, "replace", false, "also take keys that differ from the known ones")
	flags.BoolVarP(&g.yes, "yes", "y", false, "store the keys without asking")
	_ = cmd.MarkFlagRequired("cluster")
	addDryRunFlag(cmd)
	cmd.RunE = connected(func(ctx context.Context, c *call, actions []string) error {
		g.call = c
		for _, name := range g.withRecipes(ctx, actions) {
			if err := g.gather(ctx, name); err != nil {
				return err
			}
		}
		if len(g.left) > 0 {
			return fmt.Errorf("no key was stored for %s; see above", render.Count(len(g.left), "host"))
		}
		return nil
	})
	return cmd
}

// withRecipes returns the names of some actions. A recipe's main action brings those of its steps that are installed.
func (g *gathering) withRecipes(ctx context.Context, ids []string) (names []string) {
	for _, id := range ids {
		id = maintenance.IDIn("actions", id)
		names = append(names, "actions/"+id)
		for _, step := range recipe.StepActions(id) {
			if _, err := g.Get(ctx, mustFind("actions"), "actions/"+step); !notFound(err) {
				names = append(names, "actions/"+step)
			}
		}
	}
	return names
}

func (g *gathering) gather(ctx context.Context, name string) error {
	service := v1.NewActionServiceClient(g.Conn)
	action, err := service.GetAction(ctx, &v1.GetActionRequest{Name: name})
	if err != nil {
		return err
	}
	keys, err := g.scan(ctx, service, name)
	if err != nil {
		return err
	}
	if len(keys) == 0 {
		return client.Exit(client.ExitInvalid, "no node matches")
	}
	knownHosts, lines, err := g.review(action.GetSsh().GetKnownHosts(), keys)
	if err != nil || len(lines) == 0 {
		g.say(name, "unchanged")
		return err
	}
	if !g.yes && !g.DryRun && slices.ContainsFunc(lines, func(line string) bool { return !g.confirmed[line] }) {
		if g.confirm(ctx, "Trust "+render.Count(len(lines), "host key")+"?") != nil {
			return cmp.Or(ctx.Err(), errors.New("no key was stored; answer y, or pass --yes"))
		}
	}
	for _, line := range lines {
		g.confirmed[line] = true
	}
	knownHosts = strings.TrimLeft(strings.TrimSpace(knownHosts)+"\n"+strings.Join(lines, "\n")+"\n", "\n")
	_, err = service.UpdateAction(ctx, &v1.UpdateActionRequest{
		Action:     &v1.Action{Name: name, Etag: action.GetEtag(), Ssh: &v1.Action_Ssh{KnownHosts: knownHosts}},
		UpdateMask: &fieldmaskpb.FieldMask{Paths: []string{"ssh.known_hosts"}}, ValidateOnly: g.DryRun,
	})
	if err != nil {
		return err
	}
	g.say(name, "now trusts "+render.Count(len(lines), "more host key"))
	if keys[0].GetNode() == "" && !g.DryRun {
		// That was the jump host, through which the nodes can now be asked.
		return g.gather(ctx, name)
	}
	return nil
}

func (g *gathering) scan(
	ctx context.Context, service v1.ActionServiceClient, name string,
) (keys []*v1.HostKey, err error) {
	for _, cluster := range g.clusters {
		request := &v1.ScanHostKeysRequest{Name: name, Cluster: cluster, NodeSelector: g.selector}
		for more := true; more; more = request.GetPageToken() != "" {
			page, err := service.ScanHostKeys(ctx, request)
			if err != nil {
				return nil, err
			}
			if found := page.GetHostKeys(); len(found) > 0 && found[0].GetNode() == "" {
				return found, nil
			}
			keys, request.PageToken = append(keys, page.GetHostKeys()...), page.GetNextPageToken()
		}
	}
	return keys, nil
}

// review prints the keys, and returns the lines to add, and knownHosts without those that they replace.
func (g *gathering) review(knownHosts string, keys []*v1.HostKey) (kept string, lines []string, err error) {
	var rows [][]string
	for _, key := range keys {
		host, note := cmp.Or(key.GetNode(), "(jump host)"), key.GetError()
		switch state := key.GetState(); {
		case state == v1.HostKey_KNOWN, slices.Contains(lines, key.GetLine()):
		case state == v1.HostKey_NEW:
			lines = append(lines, key.GetLine())
		case state == v1.HostKey_CHANGED && g.replace:
			name, _, _ := strings.Cut(key.GetLine(), " ")
			knownHosts, lines = ssh.WithoutHost(knownHosts, name), append(lines, key.GetLine())
		default:
			g.left[host], note = true, cmp.Or(note, "if you know why the key has changed, use --replace")
		}
		row := []string{host, key.GetAddress(), key.GetState().String(), key.GetFingerprint(), render.Line(note)}
		if text := strings.Join(row, " "); !g.shown[text] {
			g.shown[text], rows = true, append(rows, row)
		}
	}
	if len(rows) > 0 {
		heading := []string{"NODE", "ADDRESS", "STATE", "FINGERPRINT", "MESSAGE"}
		err = new(render.Table).Write(g.out, slices.Insert(rows, 0, heading))
	}
	return knownHosts, lines, err
}
