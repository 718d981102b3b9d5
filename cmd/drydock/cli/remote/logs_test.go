package remote

import (
	"strings"
	"testing"
)

func TestOnlyWhatIsNewInATailIsShown(t *testing.T) {
	shared := strings.Repeat("0123456789", 4) + "\n"
	for _, c := range []struct{ earlier, tail, want string }{
		{"", "a\n", "a\n"},
		{"a\n", "a\n", ""},
		{"a\n", "a\na\n", "a\n"},
		{"gone\n" + shared, shared + "new\n", "new\n"},
		{shared, "\nfar on\n", "\n[some output is left out]\n\nfar on\n"},
	} {
		if got := unseen(c.earlier, c.tail); got != c.want {
			t.Errorf("after %q, %q gives %q, want %q", c.earlier, c.tail, got, c.want)
		}
	}
}
