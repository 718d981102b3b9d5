// Package programs finds the outside programs that the sandbox and the tests run, and installs
// those that are missing.
//
// It tries, in order: what is installed; conda-forge, through micromamba, mamba or conda; the
// system's packages; and the Kubernetes project's release binaries, checked against their
// checksums. What none of those has is built from its makers' Go module.
// Downloads go to the user's cache directory, or to DRYDOCK_CACHE_DIR.
// DRYDOCK_NO_INSTALL=1 forbids installing anything.
package programs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drydock-k8s/drydock/internal/sandbox/process"
)

// errNoRoute marks a way of installing that does not carry the package, which is not worth a mention.
var errNoRoute = errors.New("not offered this way")

// Finder finds and installs programs. Its zero value is ready, and any number of goroutines and
// processes may share one cache.
type Finder struct {
	// CacheDir receives what is installed.
	CacheDir string
	// ReleaseURL serves Kubernetes release binaries. DRYDOCK_KUBERNETES_RELEASE_URL sets a mirror.
	ReleaseURL string
	// Progress is told about installations. The default is standard error.
	Progress io.Writer
}

// Path is [Finder.Path] with the defaults.
func Path(ctx context.Context, program string) (string, error) {
	return Finder{}.Path(ctx, program)
}

// Path returns the absolute path of a program, such as "etcd" or "kubectl", installing it if need be.
func (f Finder) Path(ctx context.Context, program string) (string, error) {
	pkg, err := packageOf(program)
	if err != nil {
		return "", err
	}
	dir, err := f.find(ctx, pkg)
	if err != nil {
		return "", err
	}
	return filepath.Join(dir, program), nil
}

func packageOf(program string) (Package, error) {
	for _, pkg := range catalog {
		if slices.Contains(pkg.Programs, program) {
			return pkg, nil
		}
	}
	return Package{}, fmt.Errorf("program %q is not in the catalog", program)
}

func (f Finder) find(ctx context.Context, pkg Package) (string, error) {
	for found := range f.installations(ctx, pkg) {
		return found.Dir, nil
	}
	if os.Getenv("DRYDOCK_NO_INSTALL") == "1" {
		return "", notFound(pkg, []string{"installing is forbidden by DRYDOCK_NO_INSTALL"})
	}
	prefix, err := f.prefix(pkg)
	if err != nil {
		return "", err
	}
	lock, err := f.lockCache(ctx, filepath.Dir(prefix))
	if err != nil {
		return "", err
	}
	defer lock.Close()
	// Whoever held the lock may have installed it.
	for found := range f.installations(ctx, pkg) {
		return found.Dir, nil
	}
	return f.install(ctx, pkg, prefix)
}

func (f Finder) install(ctx context.Context, pkg Package, prefix string) (string, error) {
	routes := []struct {
		name    string
		install func(ctx context.Context, pkg Package, prefix string) error
	}{
		{"conda-forge", f.fromConda},
		{"system packages", f.fromSystem},
		{"unpacked packages", f.fromArchives},
		{"release binaries", f.fromRelease},
		{"Go module", f.fromGoModule},
	}
	var failures []string
	for _, route := range routes {
		if err := os.RemoveAll(prefix); err != nil {
			return "", fmt.Errorf("clear an unfinished installation: %w", err)
		}
		err := route.install(ctx, pkg, prefix)
		if err == nil {
			for found := range f.installations(ctx, pkg) {
				f.report("Installed %s %s in %s", pkg.Name, found.Version, found.Dir)
				return found.Dir, nil
			}
			err = errors.New("what it installed is too old, incomplete or does not run")
		}
		if ctx.Err() != nil {
			return "", fmt.Errorf("install %s: %w", pkg.Name, ctx.Err())
		}
		if !errors.Is(err, errNoRoute) {
			failures = append(failures, route.name+": "+strings.ReplaceAll(err.Error(), "\n", "\n    "))
		}
	}
	return "", errors.Join(notFound(pkg, failures), os.RemoveAll(prefix))
}

// lockCache allows one installation at a time, as package managers do.
func (f Finder) lockCache(ctx context.Context, dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, fmt.Errorf("create the program cache (DRYDOCK_CACHE_DIR moves it): %w", err)
	}
	lock, err := os.OpenFile(filepath.Join(dir, "lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := process.Lock(ctx, lock, func() { f.report("Waiting for another installation in %s", dir) }); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

func (f Finder) report(format string, args ...any) {
	fmt.Fprintf(cmp.Or[io.Writer](f.Progress, os.Stderr), format+"\n", args...)
}

func notFound(pkg Package, failures []string) error {
	return fmt.Errorf("%s %s or later is needed, and could not be found or installed:\n  %s\n"+
		"Install micromamba and run this again, or install %s in one directory on PATH",
		pkg.Name, pkg.Oldest, strings.Join(failures, "\n  "), strings.Join(pkg.Programs, ", "))
}
