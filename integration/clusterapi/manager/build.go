package manager

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/drydock-k8s/drydock/internal/sandbox/programs"
)

const (
	module = "sigs.k8s.io/cluster-api"
	// No flag sets the address of the manager's webhooks, so the build adds it to the source after this text.
	webhookOptions = "webhook.Options{"
	onLoopback     = webhookOptions + `Host: "127.0.0.1",`
)

// Build returns a directory of the cache with the manager and its manifests. tools is the module that pins them.
func Build(ctx context.Context, tools string) (string, error) {
	pins, err := os.ReadFile(filepath.Join(tools, "go.mod"))
	if err != nil {
		return "", err
	}
	version := fmt.Sprintf("%.6x", sha256.Sum256(append(pins, onLoopback...)))
	return programs.Finder{}.Built(ctx, "cluster-api", version, func(dir string) error {
		work := filepath.Join(dir, "work")
		return errors.Join(compile(ctx, tools, work, dir), os.RemoveAll(work))
	})
}

func compile(ctx context.Context, tools, work, into string) error {
	if err := os.CopyFS(work, os.DirFS(tools)); err != nil {
		return err
	}
	if _, err := goCommand(ctx, work, "mod", "download", module); err != nil {
		return err
	}
	original, err := goCommand(ctx, work, "list", "-m", "-f", "{{.Dir}}", module)
	if err != nil {
		return err
	}
	source := filepath.Join(work, "source")
	if err := os.CopyFS(source, os.DirFS(original)); err != nil {
		return err
	}
	if err := keepToLoopback(filepath.Join(source, "core", "main.go")); err != nil {
		return err
	}
	if _, err := goCommand(ctx, work, "mod", "edit", "-replace", module+"=./source"); err != nil {
		return err
	}
	_, err = goCommand(ctx, work, "build", "-ldflags=-s -w", "-o", filepath.Join(into, "manager"), module+"/core")
	if err != nil {
		return err
	}
	return os.Rename(filepath.Join(source, "core", "config"), filepath.Join(into, "config"))
}

func keepToLoopback(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if bytes.Count(text, []byte(webhookOptions)) != 1 {
		return fmt.Errorf("%s no longer has one %q, so its listener cannot be kept to loopback", path, webhookOptions)
	}
	return os.WriteFile(path, bytes.Replace(text, []byte(webhookOptions), []byte(onLoopback), 1), 0o600)
}

func goCommand(ctx context.Context, dir string, args ...string) (string, error) {
	var complaints strings.Builder
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir, cmd.Stderr = dir, &complaints
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off", "GOFLAGS=-buildvcs=false")
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", strings.Join(args, " "), err, &complaints)
	}
	return strings.TrimSpace(string(out)), nil
}
