package manual_test

import (
	"fmt"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/drydock-k8s/drydock/integration/harness"
)

var (
	linkPattern    = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	headingPattern = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchors   = regexp.MustCompile(`[^\pL\pN _-]`)
)

// anchors follows GitHub, which numbers the repeats of a heading.
func anchors(p page) map[string]bool {
	found := map[string]bool{"": true}
	for _, heading := range headingPattern.FindAllStringSubmatch(p.prose, -1) {
		base := strings.ReplaceAll(notInAnchors.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-")
		anchor := base
		for n := 1; found[anchor]; n++ {
			anchor = fmt.Sprintf("%s-%d", base, n)
		}
		found[anchor] = true
	}
	return found
}

func TestLinksLeadSomewhereAndTheReadmeListsEveryPage(t *testing.T) {
	t.Parallel()
	all, targets := pages(t), map[string]map[string]bool{}
	for _, p := range all {
		targets[p.name] = anchors(p)
	}
	for _, p := range all {
		for _, link := range linkPattern.FindAllStringSubmatch(p.prose, -1) {
			if strings.Contains(link[1], "://") {
				continue
			}
			file, anchor, _ := strings.Cut(link[1], "#")
			target := p.name
			if file != "" {
				target = path.Join(path.Dir(p.name), file)
			}
			_, err := os.Stat(harness.RepositoryFile(t, target))
			if err != nil || anchor != "" && !targets[target][anchor] {
				t.Errorf("%s links to %s, which does not exist", p.name, link[1])
			}
		}
		if p.name != all[0].name && !strings.Contains(all[0].prose, "("+p.name+")") {
			t.Errorf("README.md does not list %s", p.name)
		}
	}
}
