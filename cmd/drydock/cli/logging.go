package cli

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"strings"

	"k8s.io/klog/v2"
)

// client-go logs through klog, whose logger has no lock and so can be set only before any goroutine starts.
// A command chooses its log with slog.SetDefault, which is safe at any time, and client-go follows.
func init() {
	current := defaultLog(func() slog.Handler { return slog.Default().Handler() })
	klog.SetSlogLogger(slog.New(current)) //nolint:forbidigo // The one safe place.
}

// defaultLog is a handler that looks up its destination for each record.
type defaultLog func() slog.Handler

func (defaultLog) Enabled(ctx context.Context, level slog.Level) bool {
	return slog.Default().Enabled(ctx, level)
}

func (current defaultLog) Handle(ctx context.Context, record slog.Record) error {
	return current().Handle(ctx, record)
}

func (current defaultLog) WithAttrs(attrs []slog.Attr) slog.Handler {
	return defaultLog(func() slog.Handler { return current().WithAttrs(attrs) })
}

func (current defaultLog) WithGroup(name string) slog.Handler {
	return defaultLog(func() slog.Handler { return current().WithGroup(name) })
}

func newLogger(out io.Writer, level, format string) (*slog.Logger, error) {
	var least slog.Level
	if err := least.UnmarshalText([]byte(level)); err != nil {
		return nil, fmt.Errorf("--log-level: %q is not debug, info, warn or error", level)
	}
	options := &slog.HandlerOptions{Level: least}
	switch strings.ToLower(format) {
	case "text":
		return slog.New(slog.NewTextHandler(out, options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(out, options)), nil
	default:
		return nil, fmt.Errorf("--log-format: %q is not text or json", format)
	}
}
