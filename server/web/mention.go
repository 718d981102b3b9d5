package web

import (
	"cmp"
	"strings"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

// titlesOnPage bounds the calls that one page makes for its messages. Further resources go by their IDs.
const titlesOnPage = 30

type titled interface{ GetTitle() string }

// resourceKinds has, for each collection that messages refer to, what the pages call one and how to read it.
var resourceKinds = map[string]struct {
	noun string
	get  func(v *visit, name string) (titled, error)
}{
	"windows": {"window", func(v *visit, name string) (titled, error) {
		return v.api.windows.GetWindow(v.ctx, &v1.GetWindowRequest{Name: name})
	}},
	"exclusions": {"freeze", func(v *visit, name string) (titled, error) {
		return v.api.exclusions.GetExclusion(v.ctx, &v1.GetExclusionRequest{Name: name})
	}},
	"policies": {"policy", func(v *visit, name string) (titled, error) {
		return v.api.policies.GetPolicy(v.ctx, &v1.GetPolicyRequest{Name: name})
	}},
	"schedules": {"schedule", func(v *visit, name string) (titled, error) {
		return v.api.schedules.GetSchedule(v.ctx, &v1.GetScheduleRequest{Name: name})
	}},
}

var nounsAsCollections = strings.NewReplacer(
	"Exclusion ", "exclusions/", "Policy ", "policies/", "policy ", "policies/",
)

// mention names a resource as a person would. It is "" for any other word, such as a pod in a namespace
// called "windows", and for a resource that the viewer cannot see.
func (v *visit) mention(word string) string {
	name := nounsAsCollections.Replace(word)
	if window, task, found := strings.Cut(name, "/tasks/"); found && strings.HasPrefix(window, "windows/") {
		if cluster, node, found := strings.Cut(task, "."); found {
			return "the task of " + node + " in " + cluster
		}
		return "the task"
	}
	if title := v.titleFor(name); title != "" {
		collection, _, _ := strings.Cut(name, "/")
		return "the " + resourceKinds[collection].noun + " " + quoted(maintenance.Shorten(title, 120))
	}
	return ""
}

// titleFor is a resource's title, or else its ID, or "" if it was not found.
func (v *visit) titleFor(name string) string {
	collection, id, _ := strings.Cut(name, "/")
	kind, known := resourceKinds[collection]
	if !known || !maintenance.ValidID(id) {
		return ""
	}
	title, asked := v.titles[name]
	if asked || v.caller == nil || len(v.titles) >= titlesOnPage {
		return title
	}
	if resource, err := kind.get(v, name); err == nil {
		title = cmp.Or(resource.GetTitle(), id)
	}
	v.titles[name] = title
	return title
}
