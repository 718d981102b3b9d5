package action

import (
	"strings"
	"testing"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

var testKey = []byte("0123456789abcdef0123456789abcdef")

func TestEachRunHasItsOwnID(t *testing.T) {
	seen := map[string]bool{}
	for _, change := range []func(*Call){
		func(*Call) {},
		func(c *Call) { c.Config.Installation = "other" },
		func(c *Call) { c.Window.UID = "other" },
		func(c *Call) { c.Task.ID = "east.node-02" },
		func(c *Call) { c.Task.Run.Number++ },
	} {
		call := Call{Window: &maintenance.Window{UID: "uid"}, Task: maintenance.NewNodeTask("w", "east", "node-01", "")}
		change(&call)
		seen[call.RunID()] = true
	}
	if len(seen) != 5 {
		t.Errorf("five runs have %d IDs", len(seen))
	}
}

func TestBackoffStartsFastAndIsCapped(t *testing.T) {
	var b Backoff
	if first := b.Next(); first > FirstPause {
		t.Errorf("first pause: %v", first)
	}
	for range 100 {
		b.Next()
	}
	if late := b.Next(); late < LongestPause/2 || late > LongestPause {
		t.Errorf("late pause: %v", late)
	}
}

func TestCallbackToken(t *testing.T) {
	want := Callback{Window: "kernel", WindowUID: "uid", Task: "east.node-01.example", Run: 2}
	token := CallbackToken(testKey, want)
	if got, err := ParseCallbackToken(testKey, token); err != nil || got != want {
		t.Errorf("got %+v, %v", got, err)
	}
	payload, signature, _ := strings.Cut(token, ".")
	other, _, _ := strings.Cut(CallbackToken(testKey, Callback{Run: 3}), ".")
	for _, bad := range []string{
		"", ".", payload, other + "." + signature, token + "x", CallbackToken([]byte("other"), want),
	} {
		if _, err := ParseCallbackToken(testKey, bad); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
	if _, err := ParseCallbackToken(nil, CallbackToken(nil, want)); err == nil {
		t.Error("a token without a key was accepted")
	}
}
