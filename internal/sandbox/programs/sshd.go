package programs

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
)

func init() {
	catalog = append(catalog, Package{
		// Installing it would add an account, and start a server on every interface.
		Name:        "openssh",
		Programs:    []string{"sshd", "busybox", "ssh-keygen"},
		Version:     "debian",
		Oldest:      "8.4",
		Unpacked:    []string{"openssh-server", "openssh-client", "libnss-wrapper", "busybox"},
		RefusesRoot: true,
	})
}

// fromArchives unpacks Debian's packages, and those of their dependencies that are missing, into the cache. It runs
// none of their scripts, and changes nothing on the system but apt's lists.
func (f Finder) fromArchives(ctx context.Context, pkg Package, prefix string) error {
	if len(pkg.Unpacked) == 0 {
		return errNoRoute
	}
	apt, err := exec.LookPath("apt-get")
	if err != nil {
		return err
	}
	lock, err := f.lockManager(ctx, apt)
	if err != nil {
		return err
	}
	defer lock.Close()
	archives, bin := filepath.Join(prefix, "archives"), filepath.Join(prefix, "bin")
	if err := errors.Join(os.MkdirAll(filepath.Join(archives, "partial"), 0o755), os.Mkdir(bin, 0o755)); err != nil {
		return err
	}
	f.report("Unpacking %s from the system's packages", pkg.Name)
	// Only root can refresh the lists, yet they may be good enough.
	refreshErr := f.run(ctx, []string{apt, "update"})
	err = f.run(ctx, append([]string{
		apt, "install", "--yes", "--download-only", "--reinstall", "--no-install-recommends",
		"--option", "Debug::NoLocking=1", "--option", "Dir::Cache::archives=" + archives,
	}, pkg.Unpacked...))
	if err != nil {
		return errors.Join(refreshErr, err)
	}
	files, _ := filepath.Glob(filepath.Join(archives, "*.deb"))
	for _, file := range files {
		if err := f.run(ctx, []string{"dpkg-deb", "--extract", file, prefix}); err != nil {
			return err
		}
	}
	for _, program := range pkg.Programs {
		if found, _ := filepath.Glob(filepath.Join(prefix, "usr", "*bin", program)); len(found) > 0 {
			err = errors.Join(err, os.Symlink(found[0], filepath.Join(bin, program)))
		}
	}
	return errors.Join(err, os.RemoveAll(archives), markComplete(prefix))
}
