package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

type screen struct {
	name, scheme  string
	width, height int64
}

var screens = []screen{{"light", "light", 1440, 900}, {"dark", "dark", 1440, 900}, {"phone", "light", 390, 844}}

// shot is a path, and what to click there.
type shot struct {
	name, path string
	clicks     []string
}

var shots = []shot{
	{"week", "/", nil}, {"day", "/?view=day", nil}, {"month", "/?view=month", nil},
	{"grid", "/?view=grid", nil}, {"agenda", "/?view=agenda", nil},
	{"filter", "/?q=nothing", []string{"#filter-menu summary"}}, {"account", "/clusters", []string{"#account-menu"}},
	{"window", "/windows/kernel-612", nil}, {"failed", "/inbox", []string{"#failed .name"}},
	{"approval", "/inbox", []string{"#approvals .name"}},
	{"waves", "/windows/kubelet-upgrade", nil}, {"inbox", "/inbox", nil},
	{"verb", "/inbox", []string{"#failed .button.danger"}},
	{"cluster", "/clusters/east", nil}, {"node", "/clusters/east", []string{".tile"}},
	{"book", "/", []string{"#book"}}, {"preflight", "/book?clusters=east&pick=allNodes", []string{"#check"}},
	{"freeze", "/", []string{"#add-freeze"}}, {"occurrence", "/?view=agenda", []string{`a[href^="/schedules"]`}},
	{"rollout", "/book?strategy=surge&repeat=rule&steps=1&waves=1", nil}, {"refusal", "/", []string{"#book", "#check"}},
	{"series", "/book?clusters=east&pick=allNodes&repeat=FREQ%3DWEEKLY", []string{"#check"}},
	{"approve", "/inbox", []string{"#approvals .button"}}, {"clusters", "/clusters", nil}, {"zone", "/?tz=Oz", nil},
	{"namespaces", "/namespaces", nil}, {"namespace", "/namespaces/training", nil},
	{"fleet", "/fleet", nil}, {"fleet-book", "/fleet?labels=pool%3Dgpu", []string{"#book"}},
	{"missing", "/windows/absent", nil}, {"signin", "/signin", nil},
}

func shootCover(tab context.Context, link, file string) error {
	site, err := signIn(tab, link)
	if err != nil {
		return err
	}
	return shoot(tab, site, shot{path: "/?tz=UTC"}, screen{scheme: "light", width: 1440, height: 600}, file)
}

func shootAll(tab context.Context, link, dir string) error {
	site, err := signIn(tab, link)
	for _, s := range shots {
		for _, on := range screens {
			if err == nil {
				err = shoot(tab, site, s, on, filepath.Join(dir, s.name+"-"+on.name+".png"))
			}
		}
	}
	return err
}

func signIn(tab context.Context, link string) (site string, err error) {
	site, _, _ = strings.Cut(link, "/signin")
	return site, chromedp.Do(tab, chromedp.Navigate(link), chromedp.WaitReady(chromedp.CSS("#sections")))
}

func shoot(tab context.Context, site string, s shot, on screen, file string) error {
	tab, cancel := context.WithTimeout(tab, time.Minute)
	defer cancel()
	scheme := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: on.scheme}}
	if _, err := chromedp.Call(tab, emulation.SetEmulatedMedia,
		emulation.SetEmulatedMediaParams{Features: scheme}); err != nil {
		return err
	}
	steps := []chromedp.Action[chromedp.Void]{
		chromedp.EmulateViewport(on.width, on.height), chromedp.Navigate(site + s.path),
	}
	for _, selector := range s.clicks {
		steps = append(steps, chromedp.Click(chromedp.CSS(selector)), chromedp.Sleep(time.Second))
	}
	steps = append(steps, chromedp.WaitNotPresent(chromedp.CSS(`#pulse[data-state="connecting"]`)),
		chromedp.Sleep(300*time.Millisecond))
	if err := chromedp.Do(tab, steps...); err != nil {
		return fmt.Errorf("open the page for %s: %w", file, err)
	}
	image, err := chromedp.Run(tab, chromedp.FullScreenshot(100))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	return os.WriteFile(file, image, 0o644)
}
