package programs

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

var tool = Package{
	Name: "tool", Programs: []string{"tool", "toolctl"}, Version: "1.10.3", Oldest: "1.9",
	Conda: []string{"tool-server"}, System: map[string][]string{"brew": {"tool"}}, KubernetesRelease: true,
}

// machine has a PATH, a cache and a release server of its own, so no test reaches a real installer.
type machine struct {
	Finder
	t         *testing.T
	bin       string
	releases  string
	downloads atomic.Int64
}

func newMachine(t *testing.T) *machine {
	t.Helper()
	m := &machine{t: t, bin: t.TempDir(), releases: t.TempDir()}
	files := http.FileServer(http.Dir(m.releases))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.downloads.Add(1)
		files.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	m.Finder = Finder{CacheDir: t.TempDir(), ReleaseURL: server.URL, Progress: io.Discard}
	t.Setenv("PATH", m.bin)
	t.Setenv("DRYDOCK_NO_INSTALL", "")
	return m
}

func (m *machine) write(path, text string) {
	m.t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		m.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
		m.t.Fatal(err)
	}
}

func (m *machine) script(dir, name, body string) {
	m.t.Helper()
	m.write(filepath.Join(dir, name), "#!/bin/sh\nPATH=/usr/bin:/bin\n"+body+"\n")
}

func (m *machine) toolIn(dir, version string) string {
	m.t.Helper()
	for _, program := range tool.Programs {
		m.script(dir, program, "echo Tool v"+version)
	}
	return dir
}

func (m *machine) publish() (dir string) {
	m.t.Helper()
	dir = filepath.Join(m.releases, "v"+tool.Version, "bin", runtime.GOOS, runtime.GOARCH)
	for _, program := range tool.Programs {
		m.write(filepath.Join(dir, program), "released "+program)
		m.write(filepath.Join(dir, program+".sha256"), fmt.Sprintf("%x\n", sha256.Sum256([]byte("released "+program))))
	}
	return dir
}

func (m *machine) mustFind(want string) {
	m.t.Helper()
	if got, err := m.find(m.t.Context(), tool); err != nil || got != want {
		m.t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func (m *machine) cacheBin() string {
	return filepath.Join(m.CacheDir, "programs", "tool-1.10.3", "bin")
}

func TestInstalledProgramsComeFirst(t *testing.T) {
	m := newMachine(t)
	m.publish()
	tooOld, incomplete := m.toolIn(t.TempDir(), "1.8.9"), t.TempDir()
	m.script(incomplete, "tool", "echo 2.0")
	t.Setenv("PATH", tooOld+":"+incomplete+":"+m.toolIn(m.bin, "1.10.0"))
	m.mustFind(m.bin)
}

func TestCondaComesBeforeTheOtherInstallers(t *testing.T) {
	m := newMachine(t)
	m.script(m.bin, "micromamba", "exit 1")
	m.script(m.bin, "conda",
		fmt.Sprintf(`mkdir -p "$4" && cp -R %q "$4/bin" && echo "$@" > "$4/args"`, m.toolIn(t.TempDir(), "1.10.3")))
	m.script(m.bin, "brew", fmt.Sprintf("cp %q/* %q", m.toolIn(t.TempDir(), "1.9"), m.bin))
	m.mustFind(m.cacheBin())
	args, _ := os.ReadFile(filepath.Join(m.cacheBin(), "..", "args"))
	if !strings.HasSuffix(string(args), "--override-channels --channel conda-forge tool-server==1.10.3\n") {
		t.Errorf("conda got %q", args)
	}
}

func TestSystemPackagesComeBeforeReleases(t *testing.T) {
	m := newMachine(t)
	m.publish()
	m.script(m.bin, "brew", fmt.Sprintf("cp %q/* %q", m.toolIn(t.TempDir(), "1.9"), m.bin))
	m.mustFind(m.bin)
}

func TestCallersWithDifferentCachesTakeTurnsAtThePackageManager(t *testing.T) {
	m := newMachine(t)
	busy := filepath.Join(t.TempDir(), "busy")
	m.script(m.bin, "brew", fmt.Sprintf("mkdir %q && sleep 0.2 && rmdir %[1]q", busy))
	var wg sync.WaitGroup
	for range 3 {
		finder := Finder{CacheDir: t.TempDir(), Progress: io.Discard}
		wg.Go(func() {
			if err := finder.fromSystem(t.Context(), tool, ""); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
}

func TestReleaseIsDownloadedOnceOverAnUnfinishedInstallation(t *testing.T) {
	m := newMachine(t)
	m.publish()
	m.toolIn(m.cacheBin(), "1.10.3")
	var wg sync.WaitGroup
	for range 5 {
		wg.Go(func() { m.mustFind(m.cacheBin()) })
	}
	wg.Wait()
	if got := m.downloads.Load(); got != 4 {
		t.Errorf("%d requests, want two programs and two checksums", got)
	}
	if got, _ := os.ReadFile(filepath.Join(m.cacheBin(), "toolctl")); string(got) != "released toolctl" {
		t.Errorf("toolctl holds %q", got)
	}
}

func TestOneMessageWhenEveryRouteFails(t *testing.T) {
	m := newMachine(t)
	m.write(filepath.Join(m.publish(), "toolctl"), "damaged")
	m.script(m.bin, "brew", "echo no such formula; exit 1")
	_, err := m.find(t.Context(), tool)
	for _, want := range []string{
		"tool 1.9 or later", "none of micromamba", "no such formula", "has the checksum", "install tool, toolctl",
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q is missing from: %v", want, err)
		}
	}
	if _, err := os.Stat(m.cacheBin()); err == nil {
		t.Error("the damaged download was kept")
	}
}

func TestInstallingCanBeForbidden(t *testing.T) {
	m := newMachine(t)
	m.publish()
	t.Setenv("DRYDOCK_NO_INSTALL", "1")
	if _, err := m.find(t.Context(), tool); err == nil || m.downloads.Load() != 0 {
		t.Errorf("got %v after %d requests", err, m.downloads.Load())
	}
}
