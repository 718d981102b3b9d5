package remote

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/render"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/resource"
	"github.com/drydock-k8s/drydock/proto/schema"
)

// flagAliases are the shorter spellings of flags, which apply where a command lacks the short one.
var flagAliases = map[string]string{
	"cluster": "clusters", "node": "nodes", "gate": "gates", "label": "labels", "step": "steps", "wave": "waves",
	"param": "parameters", "parameter": "parameters", "start": "start-time", "end": "end-time",
}

// reservedFlags belong to the connection, or are filled in by the command.
var reservedFlags = []string{"server", "token", "context", "output", "request-id", "validate-only"}

// fieldFlag sets one field of a message. Its name is the field's path: --drain-timeout.
type fieldFlag struct {
	name   string
	path   []protoreflect.FieldDescriptor
	values []string
	// mayBeEmpty is false where an unset shell variable would widen or hasten the work.
	mayBeEmpty bool
}

// freeText are the fields whose being empty changes nothing about what is done.
var freeText = []protoreflect.Name{"title", "description", "message", "reason", "ticket", "ticket_url", "error"}

func (f *fieldFlag) field() protoreflect.FieldDescriptor { return f.path[len(f.path)-1] }
func (f *fieldFlag) String() string                      { return strings.Join(f.values, ",") }

func (f *fieldFlag) Set(value string) error {
	if len(f.values) > 0 && !f.field().IsList() && !f.field().IsMap() {
		return errors.New("it is given twice")
	}
	f.values = append(f.values, value)
	return nil
}

func (f *fieldFlag) Type() string {
	switch field := f.field(); {
	case field.IsMap():
		return "key=value"
	case field.Message() == nil && field.IsList():
		return "list"
	case field.Enum() != nil:
		return "name"
	case field.Message() == nil:
		return strings.TrimSuffix(field.Kind().String(), "32")
	default:
		names := map[protoreflect.Name]string{"Timestamp": "time", "Duration": "duration"}
		return cmp.Or(names[field.Message().Name()], "json")
	}
}

type fieldFlags []*fieldFlag

// addFieldFlags gives cmd a flag for each writable field that rename, if not nil, returns a name for.
func addFieldFlags(
	cmd *cobra.Command, message protoreflect.MessageDescriptor, rename func(string) string,
) (all fieldFlags) {
	var add func(protoreflect.MessageDescriptor, []protoreflect.FieldDescriptor, string)
	add = func(message protoreflect.MessageDescriptor, parents []protoreflect.FieldDescriptor, prefix string) {
		for _, field := range schema.Fields(message) {
			f := &fieldFlag{
				name: prefix + render.Words(field.JSONName(), "-"), path: append(slices.Clone(parents), field),
			}
			f.mayBeEmpty = slices.Contains(freeText, field.Name())
			if !schema.Writable(field) || f.name == "name" || slices.Contains(reservedFlags, f.name) {
				continue
			}
			if schema.Nested(field) && !field.IsList() {
				add(field.Message(), f.path, f.name+"-")
				continue
			}
			if rename != nil {
				f.name = rename(f.name)
			}
			if f.name != "" && cmd.Flags().Lookup(f.name) == nil {
				f.register(cmd)
				all = append(all, f)
			}
		}
	}
	add(message, nil, "")
	cmd.Flags().SortFlags = false
	cmd.Flags().SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		has := func(name string) bool {
			return slices.ContainsFunc(all, func(f *fieldFlag) bool { return f.name == name })
		}
		if long, ok := flagAliases[name]; ok && has(long) && !has(name) {
			name = long
		}
		return pflag.NormalizedName(name)
	})
	return all
}

func (f *fieldFlag) register(cmd *cobra.Command) {
	help := resource.FieldHelp(f.field())
	var choices []string
	if enum := f.field().Enum(); enum != nil {
		for i := 1; i < enum.Values().Len(); i++ {
			choices = append(choices, string(enum.Values().Get(i).Name()))
		}
		help += " One of " + strings.Join(choices, ", ") + "."
	}
	if f.field().Name() == "time_zone" {
		help += " Times in flags are read in it too, instead of in the local zone."
	}
	if flag := cmd.Flags().VarPF(f, f.name, "", help); f.Type() == "bool" {
		flag.NoOptDefVal = "true"
	}
	complete := cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
	if kind, err := resource.Find(string(f.field().Name())); err == nil && f.field().Message() == nil {
		complete = func(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
			return listIDs(cmd, target{kind: kind}), cobra.ShellCompDirectiveNoFileComp
		}
	}
	_ = cmd.RegisterFlagCompletionFunc(f.name, complete)
}
