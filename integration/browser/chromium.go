package browser

import (
	"context"
	"fmt"
	"sync"

	"github.com/chromedp/chromedp"
)

type chromium struct {
	ctx  context.Context
	stop func()
}

func launchChromium(ctx context.Context) (Browser, error) {
	ctx, stop, err := Start(ctx)
	return &chromium{ctx, stop}, err
}

func (c *chromium) Stop() { c.stop() }

func (c *chromium) NewTab(_ context.Context, report func(Complaint)) (Tab, error) {
	t := &chromiumTab{}
	t.ctx, t.close = chromedp.NewContext(c.ctx, chromedp.WithNewBrowserContext())
	messages := chromedp.Console(t.ctx)
	t.reading.Go(func() {
		for m, err := range messages {
			if err != nil {
				return
			}
			if m.Type == chromedp.ConsoleError || m.IsException() || m.Source == "security" {
				report(Complaint{Text: fmt.Sprintf("%s (%s)", m, m.URL), Network: m.Source == "network"})
			}
		}
	})
	return t, nil
}

type chromiumTab struct {
	ctx     context.Context
	close   func()
	reading sync.WaitGroup
}

// within ends with a call's context, and has the tab's values, by which chromedp finds it.
func (t *chromiumTab) within(call context.Context) context.Context {
	ctx, cancel := context.WithCancel(t.ctx)
	context.AfterFunc(call, cancel)
	return ctx
}

func (t *chromiumTab) Evaluate(ctx context.Context, script string) (string, error) {
	return chromedp.Run(t.within(ctx), chromedp.Evaluate[string](script))
}

func (t *chromiumTab) Press(ctx context.Context, keys string) error {
	return chromedp.Do(t.within(ctx), chromedp.KeyEvent(keys))
}

func (t *chromiumTab) Click(ctx context.Context, x, y float64) error {
	return chromedp.Do(t.within(ctx), chromedp.MouseClickXY(x, y))
}

func (t *chromiumTab) Resize(ctx context.Context, width, height int64) error {
	return chromedp.Do(t.within(ctx), chromedp.EmulateViewport(width, height))
}

func (t *chromiumTab) Close() {
	t.close()
	t.reading.Wait()
}
