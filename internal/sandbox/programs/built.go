package programs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Built returns the directory of the cache that has something made on this machine. If there is
// none for this name and version, build fills an empty one. It runs under the cache's lock, so the
// programs that it needs must have been found before.
func (f Finder) Built(ctx context.Context, name, version string, build func(dir string) error) (string, error) {
	pkg := Package{Name: name, Version: version}
	dir, err := f.prefix(pkg)
	if err != nil {
		return "", err
	}
	lock, err := f.lockCache(ctx, filepath.Dir(dir))
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if len(f.cached(pkg)) > 0 {
		return dir, nil
	}
	if os.Getenv("DRYDOCK_NO_INSTALL") == "1" {
		return "", fmt.Errorf("%s is not in the cache, and DRYDOCK_NO_INSTALL forbids building it", name)
	}
	if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o755)); err != nil {
		return "", err
	}
	f.report("Building %s in %s", name, dir)
	if err := build(dir); err != nil {
		return "", errors.Join(fmt.Errorf("build %s: %w", name, err), os.RemoveAll(dir))
	}
	return dir, markComplete(dir)
}
