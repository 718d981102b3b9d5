package remote

import (
	"slices"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/render"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/resource"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

func TestEveryKindCanBeListedAndEveryVerbHasACommand(t *testing.T) {
	root := &cobra.Command{}
	AddTo(root)
	for _, kind := range resource.Kinds() {
		if kind.Lister == nil {
			t.Errorf("%s have no list method", kind.Plural)
		}
		for _, verb := range kind.Verbs {
			word := render.Words(verb.Name, "-")
			cmd, _, err := root.Find([]string{commandName(kind), word})
			if err != nil || cmd.Name() != word || cmd.Short == "" {
				t.Errorf(":%s of %s has no command, or no help: %v", verb.Name, kind.Plural, err)
			}
		}
	}
}

func TestFlagsFillAWindow(t *testing.T) {
	cmd, got := &cobra.Command{}, &v1.Window{}
	flags := addFieldFlags(cmd, got.ProtoReflect().Descriptor(), nil)
	err := cmd.ParseFlags([]string{
		"--cluster=east, west", "--cluster=north", "--label=note=a,b=c",
		"--change-type=patch-upgrade", "--drain-timeout=2d", "--drain-skip",
		"--title=", `--step={"phase": "cleanup", "action": "tidy"}`,
		"--start=in 2h", "--end=2037-01-09 02:00", "--time-zone=Europe/Berlin",
	})
	if err != nil {
		t.Fatal(err)
	}
	before := time.Now()
	paths, err := flags.fill(got)
	if err != nil {
		t.Fatal(err)
	}
	start := got.GetStartTime().AsTime().Add(-2 * time.Hour)
	if start.Before(before.Add(-time.Second)) || start.After(time.Now()) {
		t.Errorf("in 2h is %s", got.GetStartTime().AsTime())
	}
	if end := got.GetEndTime().AsTime().Format(time.RFC3339); end != "2037-01-09T01:00:00Z" {
		t.Errorf("02:00 in Berlin is %s", end)
	}
	want := &v1.Window{
		Clusters: []string{"east", "west", "north"},
		Labels:   map[string]string{"note": "a,b=c"}, ChangeType: v1.Window_PATCH_UPGRADE,
		Drain:     &v1.Drain{Skip: true, Timeout: durationpb.New(48 * time.Hour)},
		Steps:     []*v1.Step{{Phase: v1.Step_CLEANUP, Action: "tidy"}},
		StartTime: got.GetStartTime(), EndTime: got.GetEndTime(), TimeZone: "Europe/Berlin",
	}
	if !proto.Equal(got, want) || !slices.Contains(paths, "title") ||
		!slices.Contains(paths, "drain.timeout") || slices.Contains(paths, "ticket") {
		t.Errorf("got %v with the mask %v, want %v", got, paths, want)
	}
}
