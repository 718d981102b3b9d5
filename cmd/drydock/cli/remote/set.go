package remote

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/client"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/render"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/resource"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/proto/schema"
)

// setFlags make a run part of a set, which remembers what it has applied.
type setFlags struct {
	id    string
	prune bool
	// only, if set, matches the members that this command could have made. It prunes no others.
	only *regexp.Regexp
}

func (s *setFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&s.id, "set", "", "remember these resources under this `name`, for --prune")
	cmd.Flags().BoolVar(&s.prune, "prune", false,
		"delete what the set has applied before and no longer has; work that has begun is left alone")
}

// name is empty if the run is part of no set.
func (s *setFlags) name(cmd *cobra.Command) (string, error) {
	switch id := maintenance.IDIn("sets", s.id); {
	case cmd.Flags().Changed("set"):
		return "sets/" + id, client.Invalid(maintenance.CheckID("--set", id))
	case s.prune:
		return "", client.Exit(client.ExitInvalid, "--prune needs --set NAME, and deletes only what that set applied")
	default:
		return "", nil
	}
}

// run notes in the set what apply has applied, and prunes only if that was all of the wanted names.
func (s *setFlags) run(ctx context.Context, c *call, wanted []string, apply func() ([]proto.Message, error)) error {
	set, err := s.name(c.cmd)
	if err == nil && set != "" {
		trial := c.API
		trial.DryRun = true
		err = trial.ChangeSet(ctx, set, func(members resource.Members) {
			for _, name := range wanted {
				members.Add(name, members[name])
			}
		})
	}
	if err != nil {
		return err
	}
	applied, err := apply()
	if set == "" {
		return err
	}
	for _, item := range applied {
		wanted = append(wanted, schema.Text(item, "name"))
	}
	var gone []string
	if err == nil && s.prune {
		gone, err = c.prune(ctx, set, wanted, s.only)
	}
	if c.DryRun {
		return err
	}
	return errors.Join(err, c.ChangeSet(context.WithoutCancel(ctx), set, func(members resource.Members) {
		for _, item := range applied {
			members.Add(schema.Text(item, "name"), resource.CreateTime(item))
		}
		for _, name := range gone {
			delete(members, name)
		}
	}))
}

// prune returns the names that the set can forget. What is still in use stays a member, for the next run.
func (c *call) prune(ctx context.Context, set string, wanted []string, only *regexp.Regexp) (gone []string, err error) {
	left, err := c.Leftovers(ctx, set, wanted)
	if err != nil {
		return nil, err
	}
	for _, l := range left {
		if only != nil && !only.MatchString(l.Name) {
			continue
		}
		if l.Running {
			c.sayKept(l.Name, "its work has begun")
			continue
		}
		if l.Live != nil {
			outcome, err := c.Prune(ctx, l, set)
			if code := status.Code(err); code == codes.FailedPrecondition || code == codes.Aborted {
				c.sayKept(l.Name, err.Error())
				continue
			} else if err != nil {
				return gone, fmt.Errorf("%s: %w", l.Name, err)
			}
			c.sayAside(l.Name, outcome)
		}
		gone = append(gone, l.Name)
	}
	return gone, nil
}

func (c *call) sayKept(name, why string) {
	fmt.Fprintf(c.err, "Warning: %s is not pruned yet: %s\n", name, render.Line(why))
}

// sayAside is say for a line that must not get into output which a program reads.
func (c *call) sayAside(name, outcome string) {
	aside := *c
	if !c.format.ForPeople() {
		aside.out = c.err
	}
	aside.say(name, outcome)
}
