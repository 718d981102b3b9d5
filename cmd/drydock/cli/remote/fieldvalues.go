package remote

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/client"
	"github.com/drydock-k8s/drydock/internal/timetext"
	"github.com/drydock-k8s/drydock/server/restinput"
)

// fill replaces a message's contents with the flags that were given, and returns their field paths.
// An empty value clears its field, where the command allows that.
func (all fieldFlags) fill(into proto.Message) (paths []string, err error) {
	now := time.Now()
	body, flagOf := map[string]any{}, map[string]string{}
	for _, f := range all {
		if len(f.values) == 0 {
			continue
		}
		if f.String() == "" && !f.mayBeEmpty {
			return nil, client.Exit(client.ExitInvalid,
				"--%s is empty; give it a value, or leave it out for its default", f.name)
		}
		if !utf8.ValidString(f.String()) {
			return nil, client.Exit(client.ExitInvalid, "--%s is not UTF-8; convert its text", f.name)
		}
		zone, err := all.zoneOf(f.path[:len(f.path)-1])
		if err != nil {
			return nil, err
		}
		object, mask, path := body, "", ""
		for _, parent := range f.path[:len(f.path)-1] {
			inner, ok := object[parent.JSONName()].(map[string]any)
			if !ok {
				inner = map[string]any{}
				object[parent.JSONName()] = inner
			}
			object, mask, path = inner, mask+string(parent.Name())+".", path+parent.JSONName()+"."
		}
		paths, flagOf[path+f.field().JSONName()] = append(paths, mask+string(f.field().Name())), "--"+f.name
		if object[f.field().JSONName()], err = f.json(now, zone); err != nil {
			return nil, client.Exit(client.ExitInvalid, "--%s: %w", f.name, err)
		}
	}
	data, err := json.Marshal(body)
	if err == nil {
		err = restinput.Body(data, into)
	}
	if bad := (*restinput.Error)(nil); errors.As(err, &bad) {
		bad.Field = cmp.Or(flagOf[bad.Field], bad.Field)
	}
	return paths, client.Invalid(err)
}

// zoneOf returns the zone for the times of the message at a path: its own, that of the nearest message
// around it, or the local one.
func (all fieldFlags) zoneOf(parents []protoreflect.FieldDescriptor) (*time.Location, error) {
	for depth := len(parents); depth >= 0; depth-- {
		for _, f := range all {
			if f.field().Name() == "time_zone" && f.String() != "" &&
				slices.Equal(f.path[:len(f.path)-1], parents[:depth]) {
				zone, err := timetext.LoadZone(f.String())
				if err != nil {
					return nil, client.Exit(client.ExitInvalid, "--%s: %w", f.name, err)
				}
				return zone, nil
			}
		}
	}
	return time.Local, nil
}

// allowClearing lets an empty value clear any field but a start, which would then mean now.
func (all fieldFlags) allowClearing() fieldFlags {
	for _, f := range all {
		f.mayBeEmpty = f.field().Name() != "start_time"
	}
	return all
}

func (f *fieldFlag) json(now time.Time, zone *time.Location) (any, error) {
	if f.String() == "" {
		return nil, nil
	}
	if f.field().IsMap() {
		entries := map[string]string{}
		for _, entry := range f.values {
			key, value, ok := strings.Cut(entry, "=")
			if !ok {
				return nil, errors.New("write each entry as key=value, and repeat the flag for more")
			}
			entries[key] = value
		}
		return entries, nil
	}
	var items []any
	for _, text := range f.values {
		switch f.Type() {
		case "json":
			if !json.Valid([]byte(text)) {
				return nil, fmt.Errorf("%q is not JSON; a file for drydock apply may be easier", timetext.Shorten(text))
			}
			items = append(items, json.RawMessage(text))
		case "list":
			for item := range strings.SplitSeq(text, ",") {
				items = append(items, item)
			}
		case "bool":
			if text != "true" && text != "false" {
				return nil, fmt.Errorf("%q is not true or false", text)
			}
			items = append(items, text == "true")
		case "time":
			// The reader of bodies knows where a bare date means a whole day.
			if timetext.IsDate(text) && f.field().ContainingMessage().Name() == "Exclusion" {
				items = append(items, text)
				continue
			}
			t, err := timetext.ParseLocal(text, now, zone)
			if err != nil {
				return nil, err
			}
			items = append(items, t.Format(time.RFC3339Nano))
		default:
			items = append(items, text)
		}
	}
	if f.field().IsList() {
		return items, nil
	}
	return items[0], nil
}
