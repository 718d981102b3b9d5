package web

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/proto/schema"
)

// fieldLabels are what the forms call the API's fields. One that is missing here is spelled out from its name.
var fieldLabels = map[string]string{
	"startTime": "Start", "endTime": "End", "clusterSelector": "Cluster labels", "changeType": "Kind of change",
	"nodeSelector": "Node labels", "nodes": "Node names", "maxUnavailable": "Nodes at once",
	"maxFailures": "Failures allowed", "ticketUrl": "Link to the ticket", "scope": "Stops",
	"deleteEmptyDirData": "Evict pods with emptyDir data", "evictUnmanaged": "Evict pods without a controller",
	"phase": "Runs", "when": "Only if", "canary": "Canary nodes", "requireApproval": "Needs approval",
	"blueGreen": "Blue-green", "provision": "Adds a node", "retire": "Removes a node", "maxSurge": "Extra nodes",
	"cron": "Rule", "rrule": "Rule", "error": "What went wrong", "node": "Name of the new node",
	"unapprovedChanges": "Changed since the last approval", "tz": "Time zone",
	"hosts": "Node names", "exceptDates": "Except on",
}

// labelOf puts a path such as "waves[0].canarySoak" into words.
func labelOf(path string) string {
	var parts []string
	for rest := strings.TrimPrefix(path, "window."); rest != ""; {
		var segment string
		segment, rest, _ = strings.Cut(rest, ".")
		name, index, _ := strings.Cut(strings.TrimSuffix(segment, "]"), "[")
		part := cmp.Or(fieldLabels[name], words(name))
		if n, err := strconv.Atoi(index); err == nil && (rest != "" || rowFields[name] != nil) {
			part = strings.TrimSuffix(part, "s") + " " + strconv.Itoa(n+1)
		}
		parts = append(parts, part)
		// The keys of a map are the user's own.
		if (name == "parameters" || name == "labels") && rest != "" {
			parts, rest = append(parts, rest), ""
		}
	}
	return strings.Join(parts, ": ")
}

var (
	indexInPath = regexp.MustCompile(`\[\d+\]`)
	// notOnForms is what the API's paths have beyond the names of the forms' fields.
	notOnForms = regexp.MustCompile(`^window\.|\.(surge|blueGreen)\b|\[\d+\]$`)
)

// formField names the field of a form in which to mend one of the API's.
func formField(path string) string {
	name := notOnForms.ReplaceAllString(path, "")
	return cmp.Or(map[string]string{"cron": "rule", "rrule": "rule"}[name], name)
}

// isFieldPath reports whether a word is the name of a field and nothing else, as "endTime" is and "title" is not.
func isFieldPath(word string) bool {
	for name := range strings.SplitSeq(indexInPath.ReplaceAllString(word, ""), ".") {
		if !fieldNames()[name] {
			return false
		}
	}
	return strings.ContainsAny(word, ".[") || camelWord.MatchString(word)
}

// fieldNames goes by the API's description, so that a field which is added later is put into words too.
var fieldNames = sync.OnceValue(func() map[string]bool {
	names, seen := map[string]bool{}, map[protoreflect.FullName]bool{}
	var add func(protoreflect.MessageDescriptor)
	add = func(message protoreflect.MessageDescriptor) {
		seen[message.FullName()] = true
		for _, field := range schema.Fields(message) {
			if names[field.JSONName()] = true; schema.Nested(field) && !seen[field.Message().FullName()] {
				add(field.Message())
			}
		}
	}
	for _, shown := range []proto.Message{&v1.Schedule{}, &v1.Exclusion{}, &v1.Action{}} {
		add(shown.ProtoReflect().Descriptor())
	}
	return names
})
