package ssh

import (
	"bufio"
	"context"
	_ "embed"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/drydock-k8s/drydock/internal/action"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

const (
	// longestSilence ends a connection that has died without a word. A host that is followed writes every second.
	longestSilence = 45 * time.Second
	// longestPart bounds what a host can make Drydock hold.
	longestPart = 128 << 10
)

//go:embed host.sh
var hostProgram string

// The states that host.sh reports. Any other is the script's exit status.
const (
	stateGone      = "gone"
	stateUnstarted = "unstarted"
	stateRunning   = "running"
	stateStopped   = "stopped"
	stateLost      = "lost"
	stateRebooted  = "rebooted"
)

// report is what a host says of a run.
type report struct{ state, tail, outputs string }

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func assignments(prefix string, variables []action.Variable) string {
	var text strings.Builder
	for _, v := range variables {
		fmt.Fprintf(&text, "%s%s=%s\n", prefix, v.Name, quote(v.Value))
	}
	return text.String()
}

// ask has host.sh carry out one operation, and passes on its reports, if it has any.
func (d *definition) ask(
	ctx context.Context, host maintenance.Host, operation string, values []action.Variable, heard func(report),
) error {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	client, target, err := d.connect(ctx, host)
	if err != nil {
		return err
	}
	silence := time.AfterFunc(longestSilence, hangUp)
	defer silence.Stop()
	// A request that is cut short lacks its last line, and so does nothing.
	request := "operation=" + operation + "\n" + assignments("", values) + hostProgram
	input := "request=" + quote(request) + "\neval \"$request\"\n"
	var complaint head
	greeted, err := d.execute(client, input, &complaint, func(output io.Reader) bool {
		return readReports(output, func() { silence.Reset(longestSilence) }, heard)
	})
	_, exited := errors.AsType[*ssh.ExitError](err)
	said := maintenance.Shorten(strings.Join(strings.Fields(string(complaint)), " "), maintenance.MessageLimit/2)
	switch _, problem, refused := strings.Cut(said, "drydock: "); {
	case err == nil && greeted:
		return nil
	case exited && refused:
		return fail(maintenance.HostUnsuitable, "%s cannot run a script, since %s", target, problem)
	case greeted || err != nil && !exited:
		return unreachable(target, "the connection was lost")
	case d.Sudo && exited:
		return fail(maintenance.SudoRefused, "%s may not use sudo without a password at %s (%q); "+
			"add %q to its sudoers", d.User, target, said, d.User+" ALL=(root) NOPASSWD: ALL")
	default:
		return fail(maintenance.LoginRefused, "%s gives %s no shell (%q); use an account and a key that may run "+
			"any command", target, d.User, said)
	}
}

// execute uses a command that means the same in every login shell.
func (d *definition) execute(
	client *ssh.Client, input string, complaint io.Writer, read func(io.Reader) bool,
) (greeted bool, err error) {
	session, err := client.NewSession()
	if err != nil {
		return false, err
	}
	command := "sh -s"
	if d.Sudo {
		command = "sudo -n -H sh -s"
	}
	session.Stderr = complaint
	stdin, err := session.StdinPipe()
	if err != nil {
		return false, err
	}
	output, err := session.StdoutPipe()
	if err != nil {
		return false, err
	}
	if err := session.Start(command); err != nil {
		return false, err
	}
	// A command may end before it has read its input, which is no lost connection. Wait tells which it was.
	go func() {
		_, _ = io.WriteString(stdin, input)
		_ = stdin.Close()
	}()
	greeted = read(output)
	return greeted, session.Wait()
}

// readReports passes over whatever a login prints first. It reports whether host.sh was reached.
func readReports(output io.Reader, alive func(), heard func(report)) (greeted bool) {
	var current report
	var encoded []byte
	decoded := func() string {
		text, _ := base64.StdEncoding.DecodeString(string(encoded)) // What is damaged is left out.
		encoded = nil
		return string(text)
	}
	for lines := bufio.NewScanner(output); lines.Scan(); alive() {
		switch word, rest, _ := strings.Cut(lines.Text(), " "); {
		case !greeted:
			greeted = strings.HasSuffix(lines.Text(), "drydock-hello")
		case word == "drydock-report":
			current, encoded = report{state: rest}, nil
		case word == "drydock-outputs":
			current.tail = decoded()
		case word == "drydock-end" && heard != nil:
			current.outputs = decoded()
			heard(current)
		case len(encoded) < longestPart:
			encoded = append(encoded, word...)
		}
	}
	return greeted
}

// head keeps the first of what is written to it.
type head []byte

func (h *head) Write(text []byte) (int, error) {
	*h = append(*h, text[:min(len(text), 4096-len(*h))]...)
	return len(text), nil
}
