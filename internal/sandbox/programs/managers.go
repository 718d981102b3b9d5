package programs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/drydock-k8s/drydock/internal/sandbox/process"
)

func (f Finder) fromConda(ctx context.Context, pkg Package, prefix string) error {
	if len(pkg.Conda) == 0 {
		return errNoRoute
	}
	var failures []error
	for _, manager := range []string{"micromamba", "mamba", "conda"} {
		if _, err := exec.LookPath(manager); err != nil {
			continue
		}
		argv := []string{
			manager, "create", "--yes", "--prefix", prefix, "--override-channels", "--channel", "conda-forge",
		}
		for _, name := range pkg.Conda {
			argv = append(argv, name+"=="+pkg.Version)
		}
		f.report("Installing %s %s from conda-forge with %s", pkg.Name, pkg.Version, manager)
		err := f.run(ctx, argv)
		if err == nil {
			return markComplete(prefix)
		}
		failures = append(failures, err, os.RemoveAll(prefix))
	}
	if len(failures) == 0 {
		return errors.New("none of micromamba, mamba and conda is on PATH")
	}
	return errors.Join(failures...)
}

var systemManagers = []struct {
	name             string
	refresh, install []string
	needsRoot        bool
}{
	{name: "apt-get", refresh: []string{"update"}, install: []string{
		"install", "--yes", "--no-install-recommends", "--option", "DPkg::Lock::Timeout=300",
	}, needsRoot: true},
	{name: "dnf", install: []string{"install", "--assumeyes"}, needsRoot: true},
	{name: "apk", install: []string{"add"}, needsRoot: true},
	{name: "brew", install: []string{"install"}},
}

func (f Finder) fromSystem(ctx context.Context, pkg Package, _ string) error {
	if len(pkg.System) == 0 {
		return errNoRoute
	}
	for _, manager := range systemManagers {
		names := pkg.System[manager.name]
		path, err := exec.LookPath(manager.name)
		if err != nil || len(names) == 0 {
			continue
		}
		lock, err := f.lockManager(ctx, path)
		if err != nil {
			return err
		}
		defer lock.Close()
		command := []string{manager.name}
		if manager.needsRoot && os.Geteuid() != 0 {
			// A prompt for a password would hang a test run. The error shows the command to type.
			command = []string{"sudo", "-n", "env", "DEBIAN_FRONTEND=noninteractive", manager.name}
		}
		install := slices.Concat(command, manager.install, names)
		f.report("Installing %s with: %s", pkg.Name, strings.Join(install, " "))
		var refreshErr error
		if manager.refresh != nil {
			refreshErr = f.run(ctx, slices.Concat(command, manager.refresh))
		}
		// One broken source fails the refresh, yet the package may be at hand.
		if err := f.run(ctx, install); err != nil {
			return errors.Join(refreshErr, err)
		}
		return nil
	}
	return errors.New("none of apt-get, dnf, apk and brew is on PATH")
}

// lockManager takes turns with callers whose cache is another, as root's is for some packages: apt-get
// fails when it finds a second one at work. The program's own file is the one thing that all share.
func (f Finder) lockManager(ctx context.Context, path string) (*os.File, error) {
	lock, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := process.Lock(ctx, lock, func() { f.report("Waiting for another run of %s", path) }); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

// run keeps a package manager's output for the error, and shows only that it is still at work.
func (f Finder) run(ctx context.Context, argv []string) error {
	var output bytes.Buffer
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env = append(os.Environ(), "DEBIAN_FRONTEND=noninteractive")
	cmd.Stdout, cmd.Stderr = &output, &output
	cmd.WaitDelay = 5 * time.Second

	result := make(chan error, 1)
	go func() { result <- process.Run(ctx, cmd, syscall.SIGTERM) }()
	for began := time.Now(); ; {
		select {
		case err := <-result:
			if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
				return fmt.Errorf("%s: %w\n%s", strings.Join(argv, " "), err, process.LastLines(output.String(), 5))
			}
			return nil
		case <-time.After(10 * time.Second):
			f.report("  still installing (%s)", time.Since(began).Round(time.Second))
		}
	}
}
