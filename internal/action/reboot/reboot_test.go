package reboot

import (
	"strings"
	"testing"
)

// No test may run reboot.sh: it would reboot the machine.
func TestTheKubeletLeavesTheRebootScriptAsItIs(t *testing.T) {
	if strings.Contains(script, "$$") || strings.Contains(script, "$(") {
		t.Error("the script holds text that Kubernetes would expand")
	}
}
