package programs

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

const (
	kubernetesReleases = "https://dl.k8s.io/release"
	downloadTimeout    = 20 * time.Minute
)

func (f Finder) fromRelease(ctx context.Context, pkg Package, prefix string) error {
	if !pkg.KubernetesRelease {
		return errNoRoute
	}
	bin := filepath.Join(prefix, "bin")
	if err := os.MkdirAll(bin, 0o755); err != nil {
		return err
	}
	base := strings.TrimSuffix(cmp.Or(f.ReleaseURL, os.Getenv("DRYDOCK_KUBERNETES_RELEASE_URL"), kubernetesReleases),
		"/")
	for i, program := range pkg.Programs {
		url := fmt.Sprintf("%s/v%s/bin/%s/%s/%s", base, pkg.Version, runtime.GOOS, runtime.GOARCH, program)
		f.report("Downloading %s (%d of %d)", url, i+1, len(pkg.Programs))
		if err := download(ctx, url, filepath.Join(bin, program)); err != nil {
			return err
		}
	}
	return markComplete(prefix)
}

// download makes the file executable only once it matches the checksum published beside it.
func download(ctx context.Context, url, path string) error {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()

	var published strings.Builder
	if err := fetch(ctx, url+".sha256", &published, 1<<10); err != nil {
		return err
	}
	want, _, _ := strings.Cut(strings.TrimSpace(published.String()), " ")

	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	hash := sha256.New()
	if err := errors.Join(fetch(ctx, url, io.MultiWriter(file, hash), 1<<30), file.Close()); err != nil {
		return err
	}
	if got := hex.EncodeToString(hash.Sum(nil)); got != want {
		return fmt.Errorf("%s has the checksum %s, but %q is published", url, got, want)
	}
	return os.Chmod(path, 0o755)
}

func fetch(ctx context.Context, url string, to io.Writer, limit int64) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
	if err != nil {
		return err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("GET %s: %s", url, resp.Status)
	}
	if _, err := io.Copy(to, io.LimitReader(resp.Body, limit)); err != nil {
		return fmt.Errorf("GET %s: %w", url, err)
	}
	return nil
}
