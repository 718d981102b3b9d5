package postgres

import (
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
)

// nobody is the conventional unprivileged ID.
const nobody = 65534

// chooseUser picks whom Postgres runs as when we are root, which it refuses to be: the owner of
// existing data, or else the system's postgres or nobody.
func (d *directory) chooseUser() error {
	if os.Geteuid() != 0 {
		return nil
	}
	d.user = systemUser()
	if info, err := os.Stat(d.serverPath(dataName)); err == nil {
		if owner, ok := info.Sys().(*syscall.Stat_t); ok && owner.Uid != 0 {
			d.user = &syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}
		} else if err := d.handOver(d.serverPath(dataName)); err != nil {
			return err
		}
	}
	return d.server.Chmod(0o711)
}

func systemUser() *syscall.Credential {
	for _, name := range []string{"postgres", "nobody"} {
		u, err := user.Lookup(name)
		if err != nil {
			continue
		}
		uid, uidErr := strconv.ParseUint(u.Uid, 10, 32)
		gid, gidErr := strconv.ParseUint(u.Gid, 10, 32)
		if uidErr == nil && gidErr == nil {
			return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		}
	}
	return &syscall.Credential{Uid: nobody, Gid: nobody}
}

// handOver gives a tree to the user that Postgres runs as. The top goes last: while it is root's,
// that user cannot change what lies below, and an interrupted hand-over is done again.
func (d *directory) handOver(path string) error {
	if d.user == nil {
		return nil
	}
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	if info.IsDir() {
		entries, err := os.ReadDir(path)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if err := d.handOver(filepath.Join(path, entry.Name())); err != nil {
				return err
			}
		}
	}
	return os.Lchown(path, int(d.user.Uid), int(d.user.Gid))
}

// childPath names a file in server/ for Postgres. On Linux the way leads through the descriptor
// that it inherits, so it needs no permission on the directories above, and their length is moot.
func (d *directory) childPath(name string) string {
	if runtime.GOOS == "linux" {
		return filepath.Join("/proc/self/fd/3", name)
	}
	return d.serverPath(name)
}

func (d *directory) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = "/"
	// Our own environment has secrets, and may contain PG variables meant for another server.
	cmd.Env = []string{"LC_ALL=C", "TZ=UTC"}
	for _, name := range []string{"PATH", "LD_LIBRARY_PATH"} {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	cmd.Stdout, cmd.Stderr = d.log, d.log
	cmd.ExtraFiles = []*os.File{d.server}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: d.user}
	return cmd
}
