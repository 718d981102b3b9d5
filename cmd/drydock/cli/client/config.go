package client

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/drydock-k8s/drydock/internal/yamltext"
)

// Context says how to reach one installation.
type Context struct {
	Server string `yaml:"server"`
	Token  string `yaml:"token,omitempty"`
	// CAFile has the authorities to trust instead of the system's.
	CAFile        string `yaml:"caFile,omitempty"`
	TLSServerName string `yaml:"tlsServerName,omitempty"`
	SkipTLSVerify bool   `yaml:"insecureSkipTLSVerify,omitempty"`
}

// Config is the file of saved contexts.
type Config struct {
	Current  string             `yaml:"currentContext,omitempty"`
	Contexts map[string]Context `yaml:"contexts"`

	path string
}

// LoadConfig reads DRYDOCK_CONFIG, or else drydock/config.yaml in the user's configuration
// directory. A missing file is an empty one.
func LoadConfig() (*Config, error) {
	config := &Config{path: os.Getenv("DRYDOCK_CONFIG")}
	if base := os.Getenv("XDG_CONFIG_HOME"); config.path == "" && filepath.IsAbs(base) {
		config.path = filepath.Join(base, "drydock", "config.yaml")
	} else if home, err := os.UserHomeDir(); config.path == "" && err == nil {
		config.path = filepath.Join(home, ".config", "drydock", "config.yaml")
	}
	data, err := os.ReadFile(config.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	if err := decoder.Decode(config); err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: %w%s", config.path, err, yamltext.LikelyCause(data))
	}
	if config.Contexts == nil {
		config.Contexts = map[string]Context{}
	}
	return config, nil
}

// Names returns the contexts' names in order.
func (c *Config) Names() []string { return slices.Sorted(maps.Keys(c.Contexts)) }

// Find returns the context of this name.
func (c *Config) Find(name string) (Context, error) {
	found, ok := c.Contexts[name]
	if !ok {
		return found, fmt.Errorf("there is no context %q in %s (saved: %s)",
			name, c.path, cmp.Or(strings.Join(c.Names(), ", "), "none"))
	}
	return found, nil
}

// Save replaces the file in one step, with one that only its owner can read.
func (c *Config) Save() error {
	if c.path == "" {
		return errors.New("there is no home directory for saved contexts; set DRYDOCK_CONFIG")
	}
	data, err := yaml.Marshal(c)
	if err != nil {
		return err
	}
	path := c.path
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".draft-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	_, err = draft.Write(data)
	if err := errors.Join(err, draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

// Resolve lays flags over the named context or, without a name, over the variables and then the
// current context. A saved token is never sent to another server than the one it was saved with.
func (c *Config) Resolve(name string, flags Context) (saved Context, err error) {
	if name == "" {
		flags.Server = cmp.Or(flags.Server, strings.TrimSpace(os.Getenv("DRYDOCK_SERVER")))
		flags.Token = cmp.Or(flags.Token, strings.TrimSpace(os.Getenv("DRYDOCK_TOKEN")))
		flags.CAFile = cmp.Or(flags.CAFile, os.Getenv("DRYDOCK_CA_FILE"))
	}
	if name = cmp.Or(name, c.Current); name != "" {
		if saved, err = c.Find(name); err != nil {
			return saved, err
		}
	}
	if name == "" && flags.Server == "" && len(c.Contexts) > 0 {
		return saved, fmt.Errorf("no context is current in %s; choose one with drydock context use (saved: %s)",
			c.path, strings.Join(c.Names(), ", "))
	}
	if flags.Server != "" && !sameServer(flags.Server, saved.Server) {
		saved = Context{}
	}
	return saved.With(flags), nil
}

// With returns the context with every setting that changes has.
func (c Context) With(changes Context) Context {
	return Context{
		Server: cmp.Or(changes.Server, c.Server, defaultServer),
		Token:  strings.TrimSpace(cmp.Or(changes.Token, c.Token)),
		CAFile: cmp.Or(changes.CAFile, c.CAFile), TLSServerName: cmp.Or(changes.TLSServerName, c.TLSServerName),
		SkipTLSVerify: changes.SkipTLSVerify || c.SkipTLSVerify,
	}
}

func sameServer(a, b string) bool { return strings.TrimRight(a, "/") == strings.TrimRight(b, "/") }
