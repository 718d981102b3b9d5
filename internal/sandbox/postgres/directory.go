package postgres

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/drydock-k8s/drydock/internal/sandbox/process"
)

const (
	dataName = "data"
	pidName  = "postmaster.pid"

	// ownMark is a setting that tells our servers from others in the options that Postgres records.
	ownMark = "cluster_name=drydock-private"

	// ownerWait covers a previous owner that was killed a moment ago and is still being torn down.
	ownerWait  = time.Second
	orphanWait = 2 * time.Minute
)

// directory is a server's directory, locked for our use alone.
type directory struct {
	path     string
	password string
	// user is whom Postgres runs as, or nil for ourselves.
	user *syscall.Credential

	lock, server, log *os.File
}

func openDirectory(ctx context.Context, path string) (_ *directory, err error) {
	d := &directory{}
	defer func() {
		if err != nil {
			d.close()
		}
	}()
	if d.path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(d.serverPath(), 0o700); err != nil {
		return nil, err
	}
	if err := d.excludeOtherOwners(ctx); err != nil {
		return nil, err
	}
	if err := d.awaitOrphans(ctx); err != nil {
		return nil, err
	}
	if err := d.chooseUser(); err != nil {
		return nil, err
	}
	logPath := filepath.Join(d.path, "postgres.log")
	if err := os.Rename(logPath, logPath+".old"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if d.log, err = os.OpenFile(logPath, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600); err != nil {
		return nil, err
	}
	return d, nil
}

func (d *directory) excludeOtherOwners(ctx context.Context) (err error) {
	if d.lock, err = os.OpenFile(filepath.Join(d.path, "lock"), os.O_CREATE|os.O_RDWR, 0o600); err != nil {
		return err
	}
	wait, cancel := context.WithTimeout(ctx, ownerWait)
	defer cancel()
	err = process.Lock(wait, d.lock, nil)
	if errors.Is(err, process.ErrLocked) && ctx.Err() == nil {
		return fmt.Errorf("%s is %w: stop that one, choose another --data-dir, or give both a --database-url",
			d.path, ErrInUse)
	}
	return err
}

// awaitOrphans waits out the server of a killed owner, which is shutting down. Every Postgres
// process inherits the locked descriptor, so getting the lock proves that all of them are gone.
func (d *directory) awaitOrphans(ctx context.Context) (err error) {
	if d.server, err = os.Open(d.serverPath()); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, orphanWait)
	defer cancel()
	pidFile := d.serverPath(dataName, pidName)
	if err := process.Lock(ctx, d.server, nil); err != nil {
		return fmt.Errorf("an earlier server has not shut down (its process ID is in %s): %w", pidFile, err)
	}
	return removeStalePIDFile(pidFile)
}

// removeStalePIDFile spares Postgres from refusing to start because the recorded ID has gone to
// another process, as is usual in a restarted container. The file of a server that a person started
// is left for Postgres to judge, since that server holds no lock and may be alive.
func removeStalePIDFile(pidFile string) error {
	options, err := os.ReadFile(filepath.Join(filepath.Dir(pidFile), "postmaster.opts"))
	if err == nil && !strings.Contains(string(options), ownMark) {
		return nil
	}
	if err := os.Remove(pidFile); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (d *directory) close() {
	for _, f := range []*os.File{d.log, d.server, d.lock} {
		if f != nil {
			_ = f.Close()
		}
	}
}

func (d *directory) serverPath(names ...string) string {
	return filepath.Join(d.path, "server", filepath.Join(names...))
}

func (d *directory) withLog(err error) error {
	return fmt.Errorf("%w; %s ends:\n%s", err, d.log.Name(), process.LogTail(d.log.Name(), 10))
}
