package browser

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/chromedp/kb"
)

const (
	firefoxOrigin   = "http://127.0.0.1"
	firefoxPatience = 2 * time.Minute
	// With no names and no proxy, Firefox reaches only the addresses that tests give it.
	firefoxSettings = `user_pref("network.dns.disabled", true);
user_pref("network.proxy.type", 0);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
`
)

// firefox is driven over WebDriver BiDi, since it does not speak chromedp's protocol.
type firefox struct {
	*bidi
	cmd     *exec.Cmd
	profile string

	mu      sync.Mutex
	reports map[string]func(Complaint)
}

func launchFirefox(ctx context.Context) (_ Browser, err error) {
	f := &firefox{reports: map[string]func(Complaint){}}
	if f.profile, err = os.MkdirTemp("", "drydock-firefox-"); err != nil {
		return nil, err
	}
	if err := f.start(ctx); err != nil {
		f.Stop()
		return nil, fmt.Errorf("start Firefox (install firefox-esr, or name one in DRYDOCK_FIREFOX): %w", err)
	}
	return f, nil
}

func (f *firefox) start(ctx context.Context) error {
	if err := os.WriteFile(filepath.Join(f.profile, "user.js"), []byte(firefoxSettings), 0o600); err != nil {
		return err
	}
	f.cmd = exec.CommandContext(ctx, cmp.Or(os.Getenv("DRYDOCK_FIREFOX"), "firefox-esr"), "--headless", "--no-remote",
		"--profile", f.profile, "--remote-debugging-port", "0", "--remote-allow-origins", firefoxOrigin)
	f.cmd.Env = append(os.Environ(), "HOME="+f.profile)
	log, err := f.cmd.StderrPipe()
	if err != nil {
		return err
	}
	if err := f.cmd.Start(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, firefoxPatience)
	defer cancel()
	defer context.AfterFunc(ctx, func() { _ = log.Close() })()
	for lines := bufio.NewScanner(log); f.bidi == nil; {
		if !lines.Scan() {
			return errors.New("it did not say where it listens")
		}
		if address, found := strings.CutPrefix(lines.Text(), "WebDriver BiDi listening on "); found {
			if f.bidi, err = dialBiDi(address+"/session", firefoxOrigin, f.onLog); err != nil {
				return err
			}
		}
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
	if err := f.call(ctx, "session.new", object{"capabilities": object{}}, nil); err != nil {
		return err
	}
	return f.call(ctx, "session.subscribe", object{"events": []string{"log.entryAdded"}}, nil)
}

func (f *firefox) onLog(params json.RawMessage) {
	var entry struct {
		Level, Text string
		Source      struct{ Context string }
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if json.Unmarshal(params, &entry) == nil && entry.Level == "error" && f.reports[entry.Source.Context] != nil {
		f.reports[entry.Source.Context](Complaint{Text: entry.Text})
	}
}

func (f *firefox) Stop() {
	if f.cmd != nil && f.cmd.Process != nil {
		ctx, cancel := context.WithTimeout(context.Background(), firefoxPatience)
		defer cancel()
		if f.bidi == nil || f.call(ctx, "browser.close", object{}, nil) != nil {
			cancel()
		}
		defer context.AfterFunc(ctx, func() { _ = f.cmd.Process.Kill() })()
		_ = f.cmd.Wait()
	}
	_ = os.RemoveAll(f.profile)
}

func (f *firefox) NewTab(ctx context.Context, report func(Complaint)) (Tab, error) {
	t := &firefoxTab{firefox: f}
	if err := f.call(ctx, "browser.createUserContext", object{}, t); err != nil {
		return nil, err
	}
	err := f.call(ctx, "browsingContext.create", object{"type": "window", "userContext": t.UserContext}, t)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.reports[t.Context] = report
	return t, err
}

type firefoxTab struct {
	*firefox
	UserContext, Context string
}

func (t *firefoxTab) Evaluate(ctx context.Context, script string) (string, error) {
	var outcome struct {
		Result           struct{ Value string }
		ExceptionDetails *struct{ Text string }
	}
	err := t.call(ctx, "script.evaluate",
		object{"expression": script, "target": object{"context": t.Context}, "awaitPromise": false}, &outcome)
	if outcome.ExceptionDetails != nil {
		return "", errors.New(outcome.ExceptionDetails.Text)
	}
	return outcome.Result.Value, err
}

var webDriverKeys = strings.NewReplacer(kb.Enter, "\uE006", kb.Escape, "\uE00C", kb.ArrowRight, "\uE014")

func (t *firefoxTab) Press(ctx context.Context, keys string) error {
	var actions []object
	for _, key := range webDriverKeys.Replace(keys) {
		actions = append(actions,
			object{"type": "keyDown", "value": string(key)}, object{"type": "keyUp", "value": string(key)})
	}
	return t.perform(ctx, "key", actions...)
}

func (t *firefoxTab) Click(ctx context.Context, x, y float64) error {
	return t.perform(ctx, "pointer", object{"type": "pointerMove", "x": int(x), "y": int(y)},
		object{"type": "pointerDown", "button": 0}, object{"type": "pointerUp", "button": 0})
}

func (t *firefoxTab) perform(ctx context.Context, device string, actions ...object) error {
	return t.call(ctx, "input.performActions",
		object{"context": t.Context, "actions": []object{{"type": device, "id": device, "actions": actions}}}, nil)
}

func (t *firefoxTab) Resize(ctx context.Context, width, height int64) error {
	return t.call(ctx, "browsingContext.setViewport",
		object{"context": t.Context, "viewport": object{"width": width, "height": height}}, nil)
}

func (t *firefoxTab) Close() {
	t.mu.Lock()
	delete(t.reports, t.Context)
	t.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), firefoxPatience)
	defer cancel()
	_ = t.call(ctx, "browser.removeUserContext", object{"userContext": t.UserContext}, nil)
}
