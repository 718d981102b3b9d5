package integration_test

import (
	"regexp"
	"strings"
	"testing"
)

// tourSandbox follows the link that a sandbox has printed, and looks at each page of its fortnight on a phone.
func tourSandbox(t *testing.T, printed string) {
	t.Helper()
	link := regexp.MustCompile(`http://\S+#token=\S+`).FindString(printed)
	site, _, _ := strings.Cut(link, "/signin")
	b := newTab(t, site)
	b.resize(375, 700)
	b.open(link)
	b.sees(`#lane-east .bar[href^="/windows/kernel-612"]`)
	b.await(`!location.href.includes("token")`)
	for path, selector := range map[string]string{
		"/?view=month": "#now", "/?view=grid": ".cell.today",
		"/?view=agenda": ".agenda .badge.outline", "/inbox": "#failed",
		"/windows/kernel-612": ".strip i", "/windows/kubelet-upgrade": "#waves",
		"/clusters": "#clusters li", "/clusters/west": ".tile", "/book": "#check",
	} {
		b.open(path)
		b.sees(selector)
		b.await(`document.documentElement.scrollWidth <= innerWidth`)
	}
	// The page would report the sandbox's end on its console.
	b.open("about:blank")
}
