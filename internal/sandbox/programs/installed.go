package programs

import (
	"context"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Installation is a directory that has all the programs of a package.
type Installation struct {
	Dir     string
	Version string
}

// Installations lists the usable installations of program's package, best first. It installs nothing.
func (f Finder) Installations(ctx context.Context, program string) ([]Installation, error) {
	pkg, err := packageOf(program)
	if err != nil {
		return nil, err
	}
	return append(slices.Collect(f.installations(ctx, pkg)), f.formerlyPinned(pkg)...), ctx.Err()
}

func (f Finder) installations(ctx context.Context, pkg Package) iter.Seq[Installation] {
	return func(yield func(Installation) bool) {
		for _, dir := range systemDirs(pkg) {
			if !hasPrograms(dir, pkg) {
				continue
			}
			version := versionOf(ctx, filepath.Join(dir, pkg.Programs[0]))
			if version != "" && !older(version, pkg.Oldest) && !yield(Installation{dir, version}) {
				return
			}
		}
		for _, found := range f.cached(pkg) {
			if hasPrograms(found.Dir, pkg) && !yield(found) {
				return
			}
		}
	}
}

func systemDirs(pkg Package) []string {
	if pkg.ForGuest {
		return nil
	}
	var dirs []string
	add := func(dir string) {
		if filepath.IsAbs(dir) && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		add(dir)
		// A link to one program leads to its siblings.
		if target, err := filepath.EvalSymlinks(filepath.Join(dir, pkg.Programs[0])); err == nil {
			add(filepath.Dir(target))
		}
	}
	for _, pattern := range pkg.Dirs {
		matches, _ := filepath.Glob(pattern)
		for _, dir := range slices.Backward(matches) {
			add(dir)
		}
	}
	return dirs
}

func hasPrograms(dir string, pkg Package) bool {
	for _, program := range pkg.Programs {
		path, err := exec.LookPath(filepath.Join(dir, program))
		if err != nil || (runsAsOther(pkg) && !reachableByAll(path)) {
			return false
		}
	}
	return true
}

var versionPattern = regexp.MustCompile(`\d+(\.\d+)+`)

// versionOf returns "" for a program that does not run.
func versionOf(ctx context.Context, path string) string {
	out, err := exec.CommandContext(ctx, path, "--version").CombinedOutput()
	if err != nil && filepath.Base(path) == "helm" {
		out, err = exec.CommandContext(ctx, path, "version", "--short").Output()
	}
	if err != nil && filepath.Base(path) == "nginx" {
		out, err = exec.CommandContext(ctx, path, "-v").CombinedOutput()
	}
	if err != nil {
		return ""
	}
	return versionPattern.FindString(string(out))
}

func older(a, b string) bool {
	numbers := func(version string) (parts []int) {
		for part := range strings.SplitSeq(version, ".") {
			n, _ := strconv.Atoi(part)
			parts = append(parts, n)
		}
		return parts
	}
	return slices.Compare(numbers(a), numbers(b)) < 0
}
