package browser

import (
	"context"
	"fmt"
	"os"
)

// Tab is a page with cookies of its own.
type Tab interface {
	// Evaluate runs a script whose value is a string.
	Evaluate(ctx context.Context, script string) (string, error)
	// Press types text, in which the keys of chromedp's package kb stand for themselves.
	Press(ctx context.Context, keys string) error
	Click(ctx context.Context, x, y float64) error
	Resize(ctx context.Context, width, height int64) error
	// Close returns once the tab's last complaint has been reported.
	Close()
}

// Complaint is an error on a tab's console.
type Complaint struct {
	Text string
	// Network means that a request failed, and that no script did.
	Network bool
}

// Browser opens tabs. It is safe for concurrent use.
type Browser interface {
	NewTab(ctx context.Context, report func(Complaint)) (Tab, error)
	Stop()
}

// Launch starts the browser that DRYDOCK_BROWSER names: chromium, which is the default, or firefox.
func Launch(ctx context.Context) (Browser, error) {
	switch name := os.Getenv("DRYDOCK_BROWSER"); name {
	case "", "chromium":
		return launchChromium(ctx)
	case "firefox":
		return launchFirefox(ctx)
	default:
		return nil, fmt.Errorf("DRYDOCK_BROWSER is %q, and has to be chromium or firefox", name)
	}
}
