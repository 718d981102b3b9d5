package web

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

const (
	// titlesOnPage bounds the calls that one page makes for its messages. Further resources go by their IDs.
	titlesOnPage = 30
	// longestTitle is where blockers cut one.
	longestTitle = 100
)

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

// nounAndID is how blockers name a resource. It leaves alone the nouns that have an article.
var nounAndID = regexp.MustCompile(`(?:(Window|Policy|Exclusion)|(by|for|of|to|which) (window|policy)) ([a-z0-9-]+)\b`)

var collections = map[string]string{"window": "windows/", "policy": "policies/", "exclusion": "exclusions/"}

// mentionByID is mention for words such as "of policy nights". It also returns the title as a blocker would
// put it after them, which is then said already.
func (v *visit) mentionByID(words string) (mention, repeated string) {
	found := nounAndID.FindStringSubmatch(words)
	if found == nil || found[0] != words {
		return "", ""
	}
	name := collections[strings.ToLower(found[1]+found[3])] + found[4]
	if mention = v.mention(name); mention == "" {
		return "", ""
	}
	return strings.TrimSpace(found[2] + " " + mention), " (" + maintenance.Shorten(v.titleFor(name), longestTitle) + ")"
}

// mention names a resource as a person would. It is "" for any other word, such as a pod in a namespace
// called "windows", and for a resource that the viewer cannot see.
func (v *visit) mention(name string) string {
	if window, task, found := strings.Cut(name, "/tasks/"); found && strings.HasPrefix(window, "windows/") {
		if cluster, node, found := strings.Cut(task, "."); found {
			return "the task of " + node + " in " + cluster
		}
		return "the task"
	}
	if title := v.titleFor(name); title != "" {
		collection, _, _ := strings.Cut(name, "/")
		return "the " + resourceKinds[collection].noun + " " + quoted(maintenance.Shorten(title, longestTitle))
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
