package kinds

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/outbound"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

const pod = `{"spec":{"activeDeadlineSeconds":31536000,"containers":[{"image":"b","name":"a"}]}}`

func defined(t *testing.T, sent string, stored *maintenance.Action) (*maintenance.Action, error) {
	t.Helper()
	var document maintenance.Document
	must(t, json.Unmarshal([]byte(sent), &document))
	a := &maintenance.Action{}
	return a, Define(a, document, stored)
}

func wantJSON(t *testing.T, value any, want string) {
	t.Helper()
	got, err := json.Marshal(value)
	must(t, err)
	if string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestEachKindIsAMessageOfTheAPI(t *testing.T) {
	var want, got []string
	for fields, i := (&v1.Action{}).ProtoReflect().Descriptor().Fields(), 0; i < fields.Len(); i++ {
		if f := fields.Get(i); f.Message() != nil && !f.IsList() && f.Message().ParentFile().Package() == "drydock.v1" {
			want = append(want, f.JSONName())
		}
	}
	for _, kind := range definable {
		got = append(got, kind.Name)
		if kind.Traits.LogsIn != (kind.Probe != nil) {
			t.Errorf("%s must have Probe exactly if it logs in", kind.Name)
		}
		if kind.Traits.OnNode != (kind.Finish != nil) {
			t.Errorf("%s must have Finish exactly if it runs on a node", kind.Name)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestStoredActionsKeepTheirShape(t *testing.T) {
	for stored, want := range map[string]maintenance.Traits{
		`{"timeout":315360000000000001,"webhook":{"url":"https://ops.example/"}}`:   {},
		`{"job":{"namespace":"ops","template":` + pod + `},"restartsNode":"NEVER"}`: {OnNode: true, Repeatable: true},
	} {
		var a maintenance.Action
		must(t, json.Unmarshal([]byte(stored), &a))
		if a.Traits() != want {
			t.Errorf("%s has the traits %+v", stored, a.Traits())
		}
		wantJSON(t, &a, stored)
	}
}

func TestSecretsAreSetApartKeptAndNeverShown(t *testing.T) {
	first, err := defined(t, `{"webhook": {"url": " https://a.example ", "headers": {"Key": "k"}}}`,
		&maintenance.Action{})
	must(t, err)
	generated := Generate(first)
	secret, _ := first.Secrets["secret"].(string)
	must(t, outbound.CheckSecret(secret))
	wantJSON(t, generated, `{"webhook":{"secret":"`+secret+`"}}`)
	wantJSON(t, first, `{"webhook":{"url":"https://a.example"}}`)
	const shown = `{"webhook":{"url":"https://a.example","secret":"","headers":{"Key":""}}}`
	wantJSON(t, Show(first), shown)

	second, err := defined(t, shown, first)
	must(t, err)
	if again := Generate(second); again != nil {
		t.Errorf("the secret was replaced by %v", again)
	}
	wantJSON(t, second.SealedPart(), `{"headers":{"Key":"k"},"secret":"`+secret+`"}`)

	first.Kind = "job"
	if _, err := defined(t, shown, first); err == nil {
		t.Error("a header was taken over from another kind")
	}
}

func TestAnEditNamesTheSettingsThatChanged(t *testing.T) {
	before, err := defined(t, `{"webhook": {"url": "https://a.example", "headers": {"Key": "k"}}}`,
		&maintenance.Action{})
	must(t, err)
	after, err := defined(t, `{"job": {"namespace": "ops", "template": `+pod+`}}`, before)
	must(t, err)
	if diff := cmp.Diff([]maintenance.FieldChange{
		{Field: "job.namespace", NewValue: "ops"},
		{Field: "job.template", NewValue: pod},
		{Field: "webhook.url", OldValue: "https://a.example"},
	}, maintenance.FieldChanges(before, after)); diff != "" {
		t.Error(diff)
	}
}

func TestAnActionHasExactlyOneKind(t *testing.T) {
	const both = `{"webhook": {"url": "https://a.example"}, "job": {"namespace": "ops", "template": ` + pod + `}}`
	for sent, want := range map[string]string{
		`{}`: "webhook or job or ssh is required; for example",
		both: "webhook and job exclude",
	} {
		_, err := defined(t, sent, &maintenance.Action{})
		wantRefusal(t, err, "webhook", want)
	}
}

func TestOnlyTheKindAndFixedSettingsMoveARun(t *testing.T) {
	jobIn := func(namespace, template string) *maintenance.Action {
		return patchAction("job", map[string]string{"namespace": namespace, "template": template}, nil)
	}
	hookAt := func(url string) *maintenance.Action {
		return patchAction("webhook", maintenance.Webhook{URL: url}, nil)
	}
	for i, tc := range []struct {
		before, after *maintenance.Action
		moved         bool
	}{
		{hookAt("a"), hookAt("b"), false},
		{jobIn("ops", "a"), jobIn("ops", "b"), false},
		{jobIn("ops", "a"), jobIn("dev", "a"), true},
		{hookAt("a"), jobIn("ops", "a"), true},
		{jobIn("ops", "a"), hookAt("a"), true},
	} {
		moved, fixed := Moved(tc.before, tc.after)
		if moved != tc.moved || moved && !cmp.Equal(fixed, []string{"kind", "job.namespace"}) {
			t.Errorf("case %d: moved = %v, fixed = %v", i, moved, fixed)
		}
	}
}

func TestCheckParameters(t *testing.T) {
	clash := map[string]string{"dry-run": "1", "dry_run": "0"}
	wantRefusal(t, CheckParameters(patchAction("job", nil, nil), clash), "parameters", "DRYDOCK_PARAM_DRY_RUN")
	must(t, CheckParameters(patchAction("webhook", nil, nil), clash))
}

func wantRefusal(t *testing.T, err error, field, text string) {
	t.Helper()
	refusal, ok := errors.AsType[*maintenance.Error](err)
	if !ok || refusal.Kind != maintenance.Invalid || refusal.Field != field {
		t.Errorf("got %#v, want a refusal of %s", err, field)
		return
	}
	wantText(t, refusal.Message, field, text)
}
