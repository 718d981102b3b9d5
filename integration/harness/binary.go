package harness

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/drydock-k8s/drydock/internal/sandbox/process"
)

// Binary returns the path of drydock, built once for all tests and with the race detector if they
// have it. DRYDOCK_TEST_BINARY names a binary to use instead.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := buildOnce()
	Must(t, err)
	return path
}

// RepositoryFile returns the absolute path of a file in the repository.
func RepositoryFile(t testing.TB, name string) string {
	t.Helper()
	root, err := repositoryRoot()
	Must(t, err)
	return filepath.Join(root, name)
}

var repositoryRoot = sync.OnceValues(func() (string, error) {
	out, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("go env GOMOD: %w", err)
	}
	return filepath.Dir(strings.TrimSpace(string(out))), nil
})

var buildOnce = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("DRYDOCK_TEST_BINARY"); path != "" {
		return filepath.Abs(path)
	}
	root, err := repositoryRoot()
	if err != nil {
		return "", err
	}
	if err := touchSources(root); err != nil {
		return "", err
	}
	dir, err := process.NewTempDir(context.Background(), "binary")
	if err != nil {
		return "", err
	}
	onExit(dir.Remove)
	path := filepath.Join(dir.Path, "drydock")
	// Debug information takes much of the linker's time, and stack traces do without it.
	build := exec.Command("go", "build", fmt.Sprintf("-race=%t", raceEnabled),
		"-ldflags=-w", "-o", path, "./cmd/drydock")
	build.Dir = root
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build drydock: %w\n%s", err, out)
	}
	return path, nil
})

// touchSources lists every directory, which makes go test discard a cached result once any file in
// one changes. It cannot otherwise know that these tests depend on the binary's sources.
func touchSources(root string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != root && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		if os.IsNotExist(err) {
			return nil
		}
		return err
	})
}
