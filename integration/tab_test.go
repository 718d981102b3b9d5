package integration_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/drydock-k8s/drydock/integration/browser"
	"github.com/drydock-k8s/drydock/integration/harness"
)

// stopBrowser is for TestMain.
var stopBrowser = func() {}

var sharedBrowser = sync.OnceValues(func() (browser.Browser, error) {
	launched, err := browser.Launch(context.Background())
	if err == nil {
		stopBrowser = launched.Stop
	}
	return launched, err
})

// tab is a page of the shared browser, with cookies of its own. Any error on its console, which is
// also where the security policy reports, fails the test.
type tab struct {
	t    *testing.T
	page browser.Tab
	site string

	mu        sync.Mutex
	tolerated []string
}

func newTab(t *testing.T, site string) *tab {
	t.Helper()
	shared, err := sharedBrowser()
	harness.Must(t, err)
	b := &tab{t: t, site: site}
	b.do(func(ctx context.Context) (err error) { b.page, err = shared.NewTab(ctx, b.judge); return err })
	t.Cleanup(b.page.Close)
	b.resize(1300, 700)
	return b
}

func (b *tab) judge(c browser.Complaint) {
	b.mu.Lock()
	defer b.mu.Unlock()
	expected := func(words string) bool { return c.Network && strings.Contains(c.Text, words) }
	if !slices.ContainsFunc(b.tolerated, expected) {
		b.t.Errorf("the console has %s", c.Text)
	}
}

// tolerate lets a request fail in a way that the test is about to cause.
func (b *tab) tolerate(words string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.tolerated = append(b.tolerated, words)
}

func (b *tab) do(step func(context.Context) error) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.t.Context(), harness.Patience)
	defer cancel()
	harness.Must(b.t, step(ctx))
}

// open takes a path, or a whole address. It waits for no load event, since the page may go on to another.
func (b *tab) open(address string) {
	b.t.Helper()
	if strings.HasPrefix(address, "/") {
		address = b.site + address
	}
	b.run("window.left = true; location.assign(%s)", address)
	b.await("!window.left")
}

func (b *tab) signIn(token string) *tab {
	b.t.Helper()
	b.open("/signin#token=" + token)
	b.awaitLive()
	return b
}

// eval puts the arguments into the script as JSON, and gives it $ and $$ for selectors. It refuses a
// page that is still loading, whose own script may not have run.
func (b *tab) eval(script string, args ...any) (string, error) {
	for i, arg := range args {
		quoted, _ := json.Marshal(arg)
		args[i] = quoted
	}
	ctx, cancel := context.WithTimeout(b.t.Context(), harness.Patience)
	defer cancel()
	return b.page.Evaluate(ctx, `{
		if (document.readyState !== "complete") throw new Error("still loading");
		const $ = (s) => document.querySelector(s), $$ = (s) => [...document.querySelectorAll(s)];
		String((() => {`+fmt.Sprintf(script, args...)+`})()) }`)
}

// run tries a script until it throws nothing, and returns what it returns.
func (b *tab) run(script string, args ...any) (result string) {
	b.t.Helper()
	harness.Eventually(b.t, func() (err error) {
		if result, err = b.eval(script, slices.Clone(args)...); err != nil {
			page, _ := b.eval("return location + '\\n' + document.body.innerText")
			err = errors.Join(fmt.Errorf("%s %v", script, args), err, errors.New(page))
		}
		return err
	})
	return result
}

func (b *tab) await(condition string, args ...any) {
	b.t.Helper()
	b.run("if (!("+condition+")) throw new Error('it is not so')", args...)
}

func (b *tab) awaitLive() { b.t.Helper(); b.sees("#pulse", "Live") }

// sees waits for an element that has all the words.
func (b *tab) sees(selector string, words ...string) {
	b.t.Helper()
	b.await("$$(%s).some((e) => (%s ?? []).every((word) => e.textContent.includes(word)))", selector, words)
}

func (b *tab) lacks(selector string) { b.t.Helper(); b.await("!$(%s)", selector) }

// click finds and presses in one step, as a live page may move an element between two.
func (b *tab) click(selector string) { b.t.Helper(); b.run("$(%s).click()", selector) }

// fill sets the fields of the dialog's form, given as pairs of name and value.
func (b *tab) fill(pairs ...string) {
	b.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		b.run(`const field = $("dialog form").elements[%s]; field.value = %s; `+
			`field.dispatchEvent(new Event("input", {bubbles: true}))`,
			pairs[i], pairs[i+1])
	}
}

func (b *tab) press(keys string) {
	b.t.Helper()
	b.do(func(ctx context.Context) error { return b.page.Press(ctx, keys) })
}

func (b *tab) clickAt(x, y float64) {
	b.t.Helper()
	b.do(func(ctx context.Context) error { return b.page.Click(ctx, x, y) })
}

func (b *tab) resize(width, height int64) {
	b.t.Helper()
	b.do(func(ctx context.Context) error { return b.page.Resize(ctx, width, height) })
}

// holdAnswer keeps the answer to the next form from the page until the script calls deliver or lose.
func (b *tab) holdAnswer() {
	b.t.Helper()
	b.run(`const real = fetch;
		window.deliver = window.lose = undefined;
		window.fetch = async (address, options) => {
			if (options?.method !== "POST") return real(address, options);
			window.fetch = real;
			const answer = await real(address, options);
			await new Promise((resolve, reject) => Object.assign(window, {deliver: resolve, lose: reject}));
			return answer;
		}`)
}

// shows waits until the elements are on the screen, or until none of them is.
func (b *tab) shows(selector string, shown bool) {
	b.t.Helper()
	b.await("$$(%s).some((e) => e.checkVisibility()) === %s", selector, shown)
}

// confirm presses the button of a verb, such as "windows/w:pause", and then that of its dialog.
func (b *tab) confirm(verb string, fields ...string) {
	b.t.Helper()
	b.click(byID(verb))
	b.fill(fields...)
	b.click("dialog #confirm")
	b.lacks("dialog #confirm")
}

func byID(id string) string { return `[id="` + id + `"]` }
