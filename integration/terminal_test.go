package integration_test

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/drydock-k8s/drydock/integration/harness"
)

// atTerminal gives the next command a pseudo-terminal to read from, at which the keys have been typed.
func (u userShell) atTerminal(keys string) userShell {
	keyboard, terminal, err := pty.Open()
	harness.Must(u.t, err)
	u.t.Cleanup(func() { _, _ = terminal.Close(), keyboard.Close() })
	_, err = keyboard.WriteString(keys)
	harness.Must(u.t, err)
	u.terminal = terminal
	return u
}

func TestAtATerminalWorkBeginsAtOnceOnlyAfterAYes(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1)
	u, on := userShellFor(t, s.server), " --cluster east --action hook --nodes "+s.Nodes[0]
	manifest := filepath.Join(t.TempDir(), "w.yaml")
	text := "{name: windows/w, clusters: [east], action: hook, nodes: [" + s.Nodes[0] + "]}"
	harness.Must(t, os.WriteFile(manifest, []byte(text), 0o600))
	const question, endOfInput = "Go on? [y/N]", "\x04"

	for _, keys := range []string{"n\n", "\n", endOfInput} {
		u.atTerminal(keys).run(1, argv("window create w"+on), "has no start", question, "--yes")
	}
	u.atTerminal("n\n").run(1, argv("apply -f", manifest), "Window w has no start", question)
	s.server.Expect(http.StatusNotFound, http.MethodGet, "/v1/windows/w", nil)

	// Wherever no question is due, the "n" that waits at the terminal would stop the command.
	u.atTerminal("n\n").run(0, argv("window create w --dry-run"+on))
	u.atTerminal("n\n").run(0, argv("window create later"+on+" --start", "in 48h"))
	u.atTerminal("n\n").run(0, argv("window update later --title Later"))
	past := time.Now().Add(-time.Hour).Format(time.RFC3339)
	u.atTerminal("n\n").run(1, argv("window update later --start "+past), "Window later is due already", question)
	if start := s.server.Get("/v1/windows/later").Get("startTime").Time(); start.Before(time.Now()) {
		t.Fatalf("the start was moved to %s without a yes", start)
	}
	s.requireCalls()

	u.atTerminal("y\n").run(0, argv("window update later --start "+past), question)
	s.awaitWindow("later", "SUCCEEDED")
	u.atTerminal("n\n").run(0, argv("window create w --yes"+on), "begins at once")
	s.awaitWindow("w", "SUCCEEDED")
	u.atTerminal("n\n").run(0, argv("window create now --start now"+on), "begins at once")
	s.awaitWindow("now", "SUCCEEDED")
}
