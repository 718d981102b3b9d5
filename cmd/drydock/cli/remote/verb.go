package remote

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/genproto/googleapis/api/httpbody"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/render"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/resource"
	"github.com/drydock-k8s/drydock/proto/schema"
)

func newVerbCommand(kind *resource.Kind, verb resource.Verb) *cobra.Command {
	word := render.Words(verb.Name, "-")
	cmd := &cobra.Command{
		Use: usage(word, kind), Short: resource.MethodHelp(verb.Method), ValidArgsFunction: completeTarget(kind),
	}
	if verb.Method.Input().Fields().ByName("validate_only") != nil {
		addDryRunFlag(cmd)
	}
	// A document has its own --format.
	if verb.Method.Output() != (&httpbody.HttpBody{}).ProtoReflect().Descriptor() {
		addOutputFlag(cmd)
	}
	flags := addFieldFlags(cmd, verb.Method.Input(), nil)
	cmd.RunE = connected(func(ctx context.Context, c *call, args []string) error {
		t, err := parseNames(kind, args)
		if err != nil {
			return err
		}
		request := schema.New(verb.Method.Input())
		if _, err := flags.fill(request); err != nil {
			return err
		}
		for i, name := range t.names {
			schema.Set(request, "name", name)
			reply, err := c.Call(ctx, verb.Method, request)
			if err != nil {
				return err
			}
			if i > 0 && c.format == "yaml" {
				fmt.Fprintln(c.out, "---")
			}
			if err := c.reportVerb(kind, name, word, reply); err != nil {
				return err
			}
		}
		return nil
	})
	return cmd
}

func (c *call) reportVerb(kind *resource.Kind, name, word string, reply proto.Message) error {
	if _, empty := reply.(*emptypb.Empty); empty && c.format.ForPeople() {
		c.say(name, word+" accepted")
		return nil
	}
	if body, ok := reply.(*httpbody.HttpBody); ok {
		return c.writeDocument(body.GetData())
	}
	if trial, ok := reply.(interface{ GetDelivered() bool }); ok && !trial.GetDelivered() {
		if !c.format.ForPeople() {
			if err := c.printer().Print(reply); err != nil {
				return err
			}
		}
		return fmt.Errorf("%s: not delivered: %s", name, render.Line(schema.Text(reply, "result")))
	}
	if reply.ProtoReflect().Descriptor() != kind.Message && c.format.ForPeople() {
		render.Describe(c.out, reply)
		return nil
	}
	outcome := word + " accepted"
	if state := render.State(reply); state != "" {
		outcome += ", now " + state
	}
	return c.report(reply, outcome)
}

// writeDocument keeps every byte of what the service formatted, unless it goes to a terminal.
func (c *call) writeDocument(data []byte) (err error) {
	if isTerminal(c.cmd.OutOrStdout()) {
		_, err = fmt.Fprint(c.out, strings.ReplaceAll(string(data), "\r\n", "\n"))
	} else {
		_, err = c.cmd.OutOrStdout().Write(data)
	}
	return err
}
