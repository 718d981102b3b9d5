package cli

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	adminTokenVariable    = "DRYDOCK_ADMIN_TOKEN"
	encryptionKeyVariable = "DRYDOCK_ENCRYPTION_KEY"
	adminTokenFile        = "admin-token"
	encryptionKeyFile     = "encryption-key"
	encryptionKeySize     = 32
)

// defaultDataDir follows the XDG base directory specification.
func defaultDataDir() (string, error) {
	if base := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(base) {
		return filepath.Join(base, "drydock"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("there is no default data directory (%w); set --data-dir", err)
	}
	return filepath.Join(home, ".local", "share", "drydock"), nil
}

// dataPath creates the data directory only when something is to be kept there, so that a replica
// which is given everything runs on a read-only file system.
func (o *ServeOptions) dataPath(name string) (path string, err error) {
	if o.DataDir == "" {
		if o.DataDir, err = defaultDataDir(); err != nil {
			return "", err
		}
	}
	if err := os.MkdirAll(o.DataDir, 0o700); err != nil {
		return "", fmt.Errorf("create the data directory: %w", err)
	}
	return filepath.Join(o.DataDir, name), nil
}

func (o *ServeOptions) secrets() (token string, key []byte, err error) {
	token, source, err := o.secret(o.AdminToken, adminTokenVariable, adminTokenFile, rand.Text)
	if err != nil {
		return "", nil, err
	}
	if strings.ContainsFunc(token, func(c rune) bool { return c <= ' ' || c > '~' }) {
		return "", nil, fmt.Errorf("%s must be printable ASCII without spaces, so that it fits in a header", source)
	}
	o.Log.Info("admin token read", "from", source)
	encoded, source, err := o.secret(o.EncryptionKey, encryptionKeyVariable, encryptionKeyFile, func() string {
		fresh := make([]byte, encryptionKeySize)
		_, _ = rand.Read(fresh) // It never fails.
		return base64.StdEncoding.EncodeToString(fresh)
	})
	if err != nil {
		return "", nil, err
	}
	key, err = decodeKey(encoded, source)
	return token, key, err
}

// secret returns the given value, or else that of a file in the data directory, and says which.
func (o *ServeOptions) secret(given, variable, file string, generate func() string) (value, source string, err error) {
	if given = strings.TrimSpace(given); given != "" {
		return given, variable, nil
	}
	path, err := o.dataPath(file)
	if err != nil {
		return "", "", err
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err = writeOnce(path, generate()+"\n"); err == nil {
			data, err = os.ReadFile(path)
		}
	}
	if err != nil {
		return "", "", fmt.Errorf("%s is not set, and its file cannot be used: %w", variable, err)
	}
	if value = strings.TrimSpace(string(data)); value == "" {
		return "", "", fmt.Errorf("%s is empty; restore it, or set %s", path, variable)
	}
	return value, path, nil
}

// writeOnce links a finished file into place. Of replicas that start together one wins, and none
// sees half a secret.
func writeOnce(path, text string) error {
	draft, err := os.CreateTemp(filepath.Dir(path), ".draft-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	_, err = draft.WriteString(text)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	// A key that a power cut could take back would leave the database unreadable.
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
