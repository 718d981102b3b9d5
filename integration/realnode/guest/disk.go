//go:build realnode

package guest

import (
	"bytes"
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"

	"github.com/drydock-k8s/drydock/internal/sandbox/process"
	"github.com/drydock-k8s/drydock/internal/sandbox/programs"
)

//go:embed recipe
var recipe embed.FS

// builtDisk returns the folder of the program cache that holds what recipe/build.sh writes.
func builtDisk(ctx context.Context) (string, error) {
	if _, err := exec.LookPath("apt-get"); err != nil || runtime.GOARCH != "amd64" {
		return "", errors.New("the guest is made of this machine's packages, so it needs Debian on amd64")
	}
	var args []string
	for _, version := range []string{OldVersion, Version} {
		path, err := programs.ForGuest(ctx, "kubelet", version)
		if err != nil {
			return "", err
		}
		args = append(args, version, filepath.Dir(path))
	}
	version, err := diskVersion(args)
	if err != nil {
		return "", err
	}
	return programs.Finder{}.Built(ctx, "guest", version, func(dir string) error {
		if err := os.CopyFS(dir, recipe); err != nil {
			return err
		}
		var output bytes.Buffer
		cmd := exec.Command("sh", append([]string{filepath.Join(dir, "recipe", "build.sh")}, args...)...)
		cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &output, &output
		if err := process.Run(ctx, cmd, syscall.SIGTERM); err != nil {
			return fmt.Errorf("%w\n%s", err, process.LastLines(output.String(), 20))
		}
		return nil
	})
}

// diskVersion changes with the recipe, and with its arguments.
func diskVersion(args []string) (string, error) {
	hash := sha256.New()
	fmt.Fprintln(hash, args)
	err := fs.WalkDir(recipe, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := recipe.ReadFile(path)
		fmt.Fprintf(hash, "%q %q\n", path, text)
		return err
	})
	return fmt.Sprintf("%x", hash.Sum(nil)[:6]), err
}
