package restinput

import (
	"encoding/base64"
	"encoding/json"
	"math"
	"strconv"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/drydock-k8s/drydock/proto/schema"
)

// scalarText returns a string, number or boolean as it was written.
func scalarText(tree any) (string, bool) {
	switch v := tree.(type) {
	case string:
		return v, true
	case json.Number:
		return v.String(), true
	case bool:
		return strconv.FormatBool(v), true
	}
	return "", false
}

func (d decoder) scalar(tree any, field protoreflect.FieldDescriptor, at place) (protoreflect.Value, error) {
	given, ok := scalarText(tree)
	text := strings.TrimSpace(given)
	_, isBool := tree.(bool)
	var value protoreflect.Value
	var problem string
	switch field.Kind() {
	case protoreflect.StringKind:
		if isVerbatim(field) { // A map's values are fields named "value".
			text = given
		}
		ok = ok && (!isBool || field.ContainingMessage().IsMapEntry())
		value, problem = protoreflect.ValueOfString(text), "must be a string"
	case protoreflect.BoolKind:
		truth, err := strconv.ParseBool(strings.ToLower(text))
		ok = err == nil && (isBool || d.query)
		value, problem = protoreflect.ValueOfBool(truth), "must be true or false, without quotes"
	case protoreflect.EnumKind:
		if value, ok = enumValue(text, field.Enum()); !ok {
			problem = "is not one of " + strings.Join(enumNames(field.Enum()), ", ")
		}
	case protoreflect.BytesKind:
		standard := strings.NewReplacer("-", "+", "_", "/").Replace(strings.TrimRight(text, "="))
		data, err := base64.RawStdEncoding.DecodeString(standard)
		_, isString := tree.(string)
		value, problem, ok = protoreflect.ValueOfBytes(data), "must be base64", isString && err == nil
	default:
		value, problem, ok = number(text, field.Kind())
	}
	if !ok {
		return value, at.refuse(tree, problem, example(field))
	}
	return value, nil
}

func number(text string, kind protoreflect.Kind) (value protoreflect.Value, problem string, ok bool) {
	// Tools that keep every number as a float write 5 as 5.0.
	whole := strings.TrimSuffix(text, ".0")
	switch kind {
	case protoreflect.FloatKind:
		n, err := strconv.ParseFloat(text, 32)
		return protoreflect.ValueOfFloat32(float32(n)), "must be a finite number", err == nil && finite(n)
	case protoreflect.DoubleKind:
		n, err := strconv.ParseFloat(text, 64)
		return protoreflect.ValueOfFloat64(n), "must be a finite number", err == nil && finite(n)
	case protoreflect.Uint32Kind, protoreflect.Fixed32Kind:
		n, err := strconv.ParseUint(whole, 10, 32)
		return protoreflect.ValueOfUint32(uint32(n)), "must be a whole number from 0 to 4294967295", err == nil
	case protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		n, err := strconv.ParseUint(whole, 10, 64)
		return protoreflect.ValueOfUint64(n), "must be a whole number from 0 that fits 64 bits", err == nil
	case protoreflect.Int32Kind, protoreflect.Sint32Kind, protoreflect.Sfixed32Kind:
		n, err := strconv.ParseInt(whole, 10, 32)
		return protoreflect.ValueOfInt32(int32(n)), "must be a whole number that fits 32 bits", err == nil
	default:
		n, err := strconv.ParseInt(whole, 10, 64)
		return protoreflect.ValueOfInt64(n), "must be a whole number that fits 64 bits", err == nil
	}
}

func finite(n float64) bool { return !math.IsNaN(n) && !math.IsInf(n, 0) }

// enumValue takes a name in any case, or a number that the enum defines.
func enumValue(text string, enum protoreflect.EnumDescriptor) (protoreflect.Value, bool) {
	folded := fold(text)
	for n := range enum.Values().Len() {
		value := enum.Values().Get(n)
		if folded == fold(string(value.Name())) || text == strconv.Itoa(int(value.Number())) {
			return protoreflect.ValueOfEnum(value.Number()), true
		}
	}
	return protoreflect.Value{}, false
}

func enumNames(enum protoreflect.EnumDescriptor) []string {
	var names []string
	for n := range enum.Values().Len() {
		name := string(enum.Values().Get(n).Name())
		if !strings.HasSuffix(name, "UNSPECIFIED") || enum.Values().Len() == 1 {
			names = append(names, name)
		}
	}
	return names
}

// example returns one valid JSON value for a field, or for an item of it.
func example(field protoreflect.FieldDescriptor) string {
	switch field.Kind() {
	case protoreflect.StringKind:
		return `"text"`
	case protoreflect.BoolKind:
		return "true"
	case protoreflect.BytesKind:
		return `"dGV4dA=="`
	case protoreflect.EnumKind:
		return `"` + enumNames(field.Enum())[0] + `"`
	case protoreflect.MessageKind, protoreflect.GroupKind:
		return messageExample(field.Message())
	default:
		return "5"
	}
}

func messageExample(message protoreflect.MessageDescriptor) string {
	switch message.FullName() {
	case timestampName:
		return `"2027-01-09T02:00:00Z"`
	case durationName:
		return `"1h30m"`
	case fieldMaskName:
		return `"title,endTime"`
	}
	if isWellKnown(message) {
		if isWrapper(message) {
			return example(message.Fields().Get(0))
		}
		return ""
	}
	for _, f := range schema.Fields(message) {
		if f.Message() == nil && !f.IsList() {
			return `{"` + f.JSONName() + `": ` + example(f) + "}"
		}
	}
	return "{}"
}
