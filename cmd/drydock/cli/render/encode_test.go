package render

import (
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

func TestYAMLShowsAScriptAsItsLinesAndLosesNothing(t *testing.T) {
	t.Parallel()
	for script, asLines := range map[string]bool{
		"#!/bin/sh\nif true; then\n\techo 'a: b'\nfi\n": true, "a\n---\n  b": true, "a\n\n\n": true,
		"\ta\nb": false, "\n a\n": false, " a\nb": false, "a \nb": false, "a\r\nb": false, "a\n\x1b[2J": false,
		"a\n\u2028b": false, "a\n\u0085b": false,
	} {
		var out strings.Builder
		if err := YAML(&out, &v1.Action{Ssh: &v1.Action_Ssh{Script: script}}); err != nil {
			t.Fatal(err)
		}
		var read map[string]map[string]string
		err := yaml.Unmarshal([]byte(out.String()), &read)
		if err != nil || read["ssh"]["script"] != script || strings.Contains(out.String(), "script: |") != asLines {
			t.Errorf("%q is written as %q, and read as %q (%v)", script, out.String(), read, err)
		}
	}
}
