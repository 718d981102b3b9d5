package web

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"

	"google.golang.org/protobuf/proto"

	"github.com/drydock-k8s/drydock/proto/schema"
)

// form draws fields with the values of the request, so that nothing typed is lost to a refusal.
// Fields are named as in the API, which lets its refusal point at one.
type form struct {
	*visit
	refusal error
}

type option struct{ value, label string }

func plainOptions(values []string) (options []option) {
	for _, value := range values {
		options = append(options, option{value, value})
	}
	return options
}

func optionsOf[T named](resources []T) (options []option) {
	for _, resource := range resources {
		options = append(options, option{idOf(resource.GetName()), idOf(resource.GetName())})
	}
	return options
}

func stateOptions() []option {
	options := []option{{"", "Any"}}
	for _, state := range windowStates {
		options = append(options, option{state.String(), windowLooks[state].label})
	}
	return options
}

func (f form) refuses(name string) string {
	return strconv.FormatBool(f.refusal != nil && formField(schema.RefusedField(f.refusal)) == name)
}

// digestOf stands for what a form would send, so that it can be confirmed only as it was shown.
func digestOf(messages ...proto.Message) string {
	hash := sha256.New()
	for _, message := range messages {
		data, _ := proto.MarshalOptions{Deterministic: true}.Marshal(message) // A visit has only valid text.
		hash.Write(data)
	}
	return hex.EncodeToString(hash.Sum(nil))
}
