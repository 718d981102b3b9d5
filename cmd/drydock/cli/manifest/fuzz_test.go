package manifest

import (
	"bytes"
	"strings"
	"testing"
)

func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		"name: windows/w\nclusters: [east]\n---\nname: policies/p\n",
		`{"name": "gates/g"}`, "\xff\xfen\x00", "a: &a [*a]", "- name: 1",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_, err := Read("input.yaml", bytes.NewReader(data))
		if err != nil && !strings.Contains(err.Error(), "input.yaml") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
