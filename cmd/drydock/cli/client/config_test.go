package client

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestWhichServerGetsWhichToken(t *testing.T) {
	prod, test := Context{
		Server: "https://prod.example", Token: "p", CAFile: "ca",
	}, Context{Server: "https://test.example", Token: "t"}
	config := &Config{Current: "prod", Contexts: map[string]Context{"prod": prod, "test": test}}
	for name, c := range map[string]struct {
		context          string
		env, flags, want Context
	}{
		"the current context": {want: prod},
		"a token from the environment": {
			env: Context{Token: "e\r\n"}, want: Context{Server: prod.Server, Token: "e", CAFile: "ca"},
		},
		"a flag beats a variable": {
			env: test, flags: Context{Token: "f"}, want: Context{Server: test.Server, Token: "f"},
		},
		"another server gets no token": {
			flags: Context{Server: "https://other.example"}, want: Context{Server: "https://other.example"},
		},
		"nor one from the environment": {
			env: Context{Server: "https://other.example"}, want: Context{Server: "https://other.example"},
		},
		"a named context beats the rest": {context: "test", env: prod, want: test},
	} {
		t.Setenv("DRYDOCK_SERVER", c.env.Server)
		t.Setenv("DRYDOCK_TOKEN", c.env.Token)
		t.Setenv("DRYDOCK_CA_FILE", "")
		if got, err := config.Resolve(c.context, c.flags); err != nil || got != c.want {
			t.Errorf("%s: got %+v, %v; want %+v", name, got, err, c.want)
		}
	}
}

func TestAFaultyFileOfContextsNamesTheCause(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config.yaml")
	t.Setenv("DRYDOCK_CONFIG", path)
	t.Setenv("DRYDOCK_SERVER", "")
	for text, want := range map[string]string{
		"contexts:\n\tprod: {server: a.example}\n": "line 2 is indented with a tab",
		"contexts:\n  prod: {server: a.example}\n": "no context is current",
	} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		config, err := LoadConfig()
		if err == nil {
			_, err = config.Resolve("", Context{})
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

func TestOnlyLoopbackOrHTTPGoesWithoutTLS(t *testing.T) {
	for server, want := range map[string]string{
		"127.0.0.1:8080": "127.0.0.1:8080 insecure", "[::1]:1": "[::1]:1 insecure",
		"http://a.example/": "a.example:80 insecure",
		"a.example:8080":    "a.example:8080 tls", "https://a.example": "a.example:443 tls",
		"https://a.example/v1": "", "ftp://a.example": "", "https://me:secret@a.example": "",
	} {
		got, transport, err := Context{Server: server}.transport()
		if err == nil {
			got += " " + transport.Info().SecurityProtocol
		}
		if got != want {
			t.Errorf("%s: got %q, %v; want %q", server, got, err, want)
		}
	}
}
