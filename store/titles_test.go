package store

import (
	"crypto/rand"
	"net/url"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/sandbox/pgtest"
	"github.com/drydock-k8s/drydock/store/listing"
)

// find joins the IDs of the windows that a filter picks.
func (s session) find(filter string) (ids string) {
	s.t.Helper()
	page, err := s.Windows.List(s.t.Context(), listing.Query{Filter: filter})
	s.check(err)
	for _, window := range page.Items {
		ids += window.ID
	}
	return ids
}

func TestTitlesAreFoundWithOrWithoutTheirIndex(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		setUp, indexes string
	}{
		"as the owner": {"ALTER DATABASE %db OWNER TO %role", "1"},
		"with pg_trgm in another place": {
			"CREATE SCHEMA other; CREATE EXTENSION pg_trgm SCHEMA other; GRANT USAGE ON SCHEMA other TO %role", "1",
		},
		"without the right to install": {"", "0"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, s := t.Context(), session{t: t}
			address, err := url.Parse(pgtest.URL(t))
			s.check(err)
			admin, err := pgx.Connect(ctx, address.String())
			s.check(err)
			defer admin.Close(ctx)
			role := "role_" + strings.ToLower(rand.Text())
			names := strings.NewReplacer("%role", role, "%db", address.Path[1:])
			const createRole = "CREATE ROLE %role LOGIN PASSWORD '%role'; GRANT ALL ON SCHEMA public TO %role;"
			_, err = admin.Exec(ctx, names.Replace(createRole+c.setUp))
			s.check(err)
			address.User = url.UserPassword(role, role)
			s.Store, err = Open(ctx, Options{
				URL: address.String() + "&enable_seqscan=off&enable_indexscan=off", Key: make([]byte, 32),
			})
			s.check(err)
			defer s.Close()
			s.want("SELECT count(*)::text FROM pg_indexes WHERE indexname = 'titles_by_trigram'", c.indexes)

			for id, title := range map[string]string{"a": "Kernel 6.12, 100% of rack_7", "b": "ÜBERHOLUNG 内核升级"} {
				s.bookTitled(id, title)
			}
			for text, want := range map[string]string{
				"ERNE": "a", "l 6.1": "a", "0% of": "a", "ack_7": "a", "überhol": "b", "内核升": "b", "r": "ab",
				"ker_el": "", "kernel%rack": "",
			} {
				if found := s.find(`title:"` + text + `"`); found != want {
					t.Errorf("%q finds %q, want %q", text, found, want)
				}
			}
			if c.indexes == "0" {
				// This is how the manual adds the index later.
				for _, statement := range []string{
					"CREATE EXTENSION IF NOT EXISTS pg_trgm",
					"CREATE INDEX CONCURRENTLY titles_by_trigram ON titles USING gin (folded gin_trgm_ops) " +
						"WITH (gin_pending_list_limit = 256)",
				} {
					_, err = admin.Exec(ctx, statement)
					s.check(err)
				}
			}
		})
	}
}

func TestAWholeTitleIsComparedToItsEnd(t *testing.T) {
	t.Parallel()
	s := newSession(t, 0)
	// No two characters are alike, so Postgres cannot compress the title to fit an index.
	var long []rune
	for i := range rune(999) {
		long = append(long, 0x20000+i*37)
	}
	for id, title := range map[string]string{"a": string(long) + "a", "b": string(long) + "b", "c": ""} {
		s.bookTitled(id, title)
	}
	for filter, want := range map[string]string{
		`title = "` + string(long) + `b"`: "b", `title != "` + string(long) + `b"`: "ac",
		`title = "` + string(long[:100]) + `"`: "", `title = ""`: "c",
	} {
		if found := s.find(filter); found != want {
			t.Errorf("%.12s finds %q, want %q", filter, found, want)
		}
	}
}

func (s session) bookTitled(id, title string) {
	s.change(func(w *Writer) error {
		_, err := w.Windows.Create(s.t.Context(), id, func(edit *Edit) error {
			edit.Window.Spec.Normalize(edit.Now())
			edit.Window.Spec.Title = title
			edit.AddTask(maintenance.NewNodeTask(id, "east", "n1", "uid"))
			return nil
		})
		return err
	})
}
