// Package browser starts the headless browsers in which the calendar is tested and photographed.
package browser

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/drydock-k8s/drydock/internal/sandbox/programs"
)

// Start runs the Chromium that DRYDOCK_CHROMIUM names, or else the one on PATH, which it installs if
// need be. The browser has a new profile, and can reach nothing but loopback. Open tabs in the
// returned context.
func Start(ctx context.Context) (browser context.Context, stop func(), err error) {
	path := os.Getenv("DRYDOCK_CHROMIUM")
	if path == "" {
		if path, err = programs.Path(ctx, "chromium"); err != nil {
			return nil, nil, fmt.Errorf("%w, or name any Chromium or Chrome in DRYDOCK_CHROMIUM", err)
		}
	}
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(path), chromedp.WSURLReadTimeout(2 * time.Minute),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	}
	for _, flag := range []string{
		"headless", "disable-gpu", "disable-quic", "no-first-run",
		"disable-background-networking", "disable-component-update", "disable-sync",
		"disable-dev-shm-usage", "disable-extensions", "disable-breakpad",
		"disable-background-timer-throttling", "disable-renderer-backgrounding",
		"no-proxy-server", "hide-scrollbars", "enable-automation", "ignore-certificate-errors",
	} {
		options = append(options, chromedp.Flag(flag, true))
	}
	allocator, release := chromedp.NewExecAllocator(ctx, options...)
	browser, quit := chromedp.NewContext(allocator)
	stop = func() { quit(); release() }
	if err := chromedp.Do(browser); err != nil {
		stop()
		return nil, nil, fmt.Errorf("start %s: %w", path, err)
	}
	return browser, stop, nil
}
