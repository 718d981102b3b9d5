package programs

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
)

// fromGoModule builds the tools that a module of this repository pins. It works only inside the repository.
func (f Finder) fromGoModule(ctx context.Context, pkg Package, prefix string) error {
	if pkg.GoModule == "" {
		return errNoRoute
	}
	goMod, err := exec.CommandContext(ctx, "go", "env", "GOMOD").Output()
	if err != nil {
		return fmt.Errorf("go env GOMOD: %w", err)
	}
	module := filepath.Join(filepath.Dir(strings.TrimSpace(string(goMod))), pkg.GoModule)
	f.report("Building %s from %s", pkg.Name, module)
	err = f.run(ctx, []string{
		"env", "CGO_ENABLED=0", "GOBIN=" + filepath.Join(prefix, "bin"), "go", "install", "-C", module, "tool",
	})
	if err != nil {
		return err
	}
	return markComplete(prefix)
}
