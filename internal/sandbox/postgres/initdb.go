package postgres

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/drydock-k8s/drydock/internal/sandbox/process"
	"github.com/drydock-k8s/drydock/internal/sandbox/programs"
)

// prepare makes sure that there is a database, and returns the directory of programs that can run it.
func (d *directory) prepare(ctx context.Context, opts Options) (bin string, err error) {
	finder := programs.Finder{Progress: opts.Progress}
	server, err := finder.Path(ctx, "postgres")
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(d.serverPath(dataName)); errors.Is(err, fs.ErrNotExist) {
		bin = filepath.Dir(server)
		return bin, d.create(ctx, bin, opts.NoFsync)
	}
	password, err := os.ReadFile(d.passwordPath())
	if err != nil {
		return "", fmt.Errorf("read the password of the existing database: %w", err)
	}
	d.password = strings.TrimSpace(string(password))
	return d.programsForData(ctx, finder)
}

func (d *directory) programsForData(ctx context.Context, finder programs.Finder) (string, error) {
	text, err := os.ReadFile(d.serverPath(dataName, "PG_VERSION"))
	if err != nil {
		return "", fmt.Errorf("read the version of the existing database: %w", err)
	}
	major := strings.TrimSpace(string(text))
	installations, err := finder.Installations(ctx, "postgres")
	if err != nil {
		return "", err
	}
	var others []string
	for _, found := range installations {
		if strings.HasPrefix(found.Version, major+".") {
			return found.Dir, nil
		}
		others = append(others, found.Version+" in "+found.Dir)
	}
	return "",
		fmt.Errorf("the data in %s is of PostgreSQL %s, but this machine has %s: "+
			"install PostgreSQL %[2]s, or convert the data with pg_upgrade",
			d.serverPath(dataName), major, strings.Join(others, ", "))
}

// create builds the database aside and renames it last, so that an interrupted first start leaves
// nothing that looks like data.
func (d *directory) create(ctx context.Context, bin string, noFsync bool) error {
	const draftName, passwordName = "draft", "draft-password"
	draft, passwordCopy := d.serverPath(draftName), d.serverPath(passwordName)
	if err := errors.Join(os.RemoveAll(draft), os.RemoveAll(passwordCopy), os.Mkdir(draft, 0o700)); err != nil {
		return err
	}
	defer os.Remove(passwordCopy)

	d.password = rand.Text()
	err := errors.Join(
		os.WriteFile(d.passwordPath(), []byte(d.password+"\n"), 0o600),
		os.WriteFile(passwordCopy, []byte(d.password+"\n"), 0o600),
		d.handOver(draft),
		d.handOver(passwordCopy),
	)
	if err != nil {
		return err
	}
	args := []string{
		"--pgdata", d.childPath(draftName), "--username", role, "--pwfile", d.childPath(passwordName),
		"--auth", "scram-sha-256", "--encoding", "UTF8", "--locale", "C", "--no-instructions",
	}
	sync := syncPaths
	if noFsync {
		args = append(args, "--no-sync")
		sync = func(...string) error { return nil }
	}
	if err := process.Run(ctx, d.command(filepath.Join(bin, "initdb"), args...), fastShutdown); err != nil {
		return d.withLog(fmt.Errorf("initdb: %w", err))
	}
	// The password must be on disk before there is data that needs it.
	if err := sync(d.passwordPath(), d.path, filepath.Dir(d.path)); err != nil {
		return err
	}
	if err := os.Rename(draft, d.serverPath(dataName)); err != nil {
		return err
	}
	return sync(d.serverPath())
}

func (d *directory) passwordPath() string { return filepath.Join(d.path, "password") }

func syncPaths(paths ...string) error {
	for _, path := range paths {
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		if err := errors.Join(f.Sync(), f.Close()); err != nil {
			return err
		}
	}
	return nil
}
