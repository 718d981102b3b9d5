package manifest

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"google.golang.org/protobuf/proto"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/render"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

func read(t *testing.T, text string) []*Document {
	t.Helper()
	documents, err := Read("f", strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return documents
}

func TestFilesSavedOnWindowsReadLikeCleanOnes(t *testing.T) {
	for file, count := range map[string]int{"fleet.yaml": 3, "window.json": 1} {
		data, err := os.ReadFile("testdata/" + file)
		if err != nil {
			t.Fatal(err)
		}
		want, crlf := read(t, string(data)), strings.ReplaceAll(string(data), "\n", "\r\n")
		little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
		big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(crlf)
		for form, text := range map[string]string{
			"CRLF": crlf, "BOM": "\uFEFF" + crlf, "UTF-16LE": little, "UTF-16BE": big,
		} {
			got := read(t, text)
			if len(got) != count {
				t.Fatalf("%s as %s has %d resources, want %d", file, form, len(got), count)
			}
			for i := range got {
				if !proto.Equal(got[i].Item, want[i].Item) {
					t.Errorf("%s as %s reads %v, want %v", file, form, got[i].Item, want[i].Item)
				}
			}
		}
	}
}

func TestFormsOfOneResource(t *testing.T) {
	want := &v1.Window{
		Name: "windows/w", Title: "a/😀", MaxUnavailable: "5",
		Parameters: map[string]string{"version": "1.30", "mode": "0644"},
	}
	const object = `{"name": "windows/w", "title": "a\/\ud83d\ude00", "max_unavailable": 5, ` +
		`"parameters": {"version": 1.30, "mode": "0644"}}`
	for text, count := range map[string]int{
		object: 1, object + "\n" + object: 2, "[\n\t" + object + "]": 1,
		`{"items": [` + object + "," + object + "]}": 2,
		"---\n# none\n---\nkind: Window\nname: ' w '\ntitle: a/😀\n" +
			"maxUnavailable: 5\nparameters: {version: 1.30, mode: 0644}\n---\n": 1,
		"- &a {name: windows/w, title: a/😀, maxUnavailable: 5, parameters: " +
			"{version: 1.30, mode: 0644}}\n- {<<: *a, title: a/😀}": 2,
	} {
		documents := read(t, text)
		if len(documents) != count || !proto.Equal(documents[count-1].Item, want) {
			t.Errorf("%s\ngives %d resources, the first %v; want %d of %v",
				text, len(documents), documents[0].Item, count, want)
		}
	}
}

func TestErrorsNameTheLineAndTheField(t *testing.T) {
	for text, want := range map[string]string{
		"name: gates/a\n---\nname: windows/w\ndrain:\n  timeuot: 1h": "f:5: drain.timeuot is not " +
			"a known field; did you mean timeout?",
		"name: windows/w\nsteps:\n- action: a\n- action: b\n  phase: never": `f:5: steps[1].phase: ` +
			`"never" is not one of`,
		"{\"name\": \"windows/w\",\r\n\r\n\"start_time\": \"01/02/2027\"}": "f:3: startTime",
		"{\"name\": \"windows/w\",\n\"title\": \"x\"":                      "f:2: the JSON ends",
		"name: windows/w\nstartTime: 2027-01-09 02:00:00":                  "f:2: startTime",
		"name: windows/a\ntitle: x\nname: windows/b":                       "f:3: name is also given on line 1",
		"name: windows/w\ndrain:\n\tskip: true": "f:3: found character " +
			"that cannot start any token; line 3 is indented with a tab",
		"name: windows/w\ntitle:\u00a0x\nticket: y":  "line 2 has a no-break space",
		"```yaml\nname: windows/w\n```":              "line 1 has a Markdown fence",
		"// note\n{\n\"name\": \"windows/w\"}":       "line 1 has a comment",
		"name: schedules/s\ncron: */5 * * * *":       "line 2 has a value that starts with *",
		"name: policies/p\nnodeSelector: !gpu":       "f:2: nodeSelector: YAML reads !gpu as a tag",
		"name: windows/w\ntitle: Z\xfcrich":          "f:2: this is not UTF-8",
		"title: x":                                   "f:1: name is required",
		"kind: Gate\nname: windows/w":                `f:2: name: "windows/w" does not name one of the gates`,
		"apiVersion: v1\nkind: Pod":                  "f:1: this looks like a Kubernetes manifest",
		"name: windows/w\nlabels: &loop\n  a: *loop": "nested too deeply",
	} {
		if _, err := Read("f", strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

func TestOutputIsHarmlessAndReadsBackTheSame(t *testing.T) {
	for _, text := range []string{
		"\x1b[2J\a", "\u009b31m\u0085\x7f", "a\u202eb\u2028", "one\r\n  two\n",
		"on", "1.30", "null", "2027-01-09", " #: ", `\u001b`,
	} {
		window := &v1.Window{
			Name: "windows/w", Title: text, Labels: map[string]string{"a": text},
			Blockers: []*v1.Blocker{{Message: text}},
		}
		for _, format := range []render.Format{"json", "yaml", "wide"} {
			var out strings.Builder
			if err := (&render.Printer{Out: render.Safe(&out), Format: format}).Print(window); err != nil {
				t.Fatal(err)
			}
			if strings.ContainsAny(out.String(), "\x1b\a\u009b\u0085\x7f\u202e\r") {
				t.Errorf("-o %s lets a control character through: %q", format, out.String())
			}
			if format == "wide" {
				if lines := strings.Count(out.String(), "\n"); lines != 2 {
					t.Errorf("the table for %q has %d lines, want 2", text, lines)
				}
			} else if back := read(t, out.String())[0].Item; !proto.Equal(back, window) {
				t.Errorf("-o %s of %q reads back as %v", format, text, back)
			}
		}
	}
}
