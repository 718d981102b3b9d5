package store_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/drydock-k8s/drydock/internal/sandbox/pgtest"
	"github.com/drydock-k8s/drydock/store/listing"
)

func TestTimeFiltersFindEventsThatWereDatedOutOfOrder(t *testing.T) {
	url := pgtest.URL(t)
	s, err := open(t, url, 1)
	if err != nil {
		t.Fatal(err)
	}
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), `
		INSERT INTO events (time, type, actor, subject, state, window_id, ticket, cluster_id, node, message)
		SELECT '2027-01-10T00:00:00Z'::timestamptz + hours * interval '1 hour',
			'test', '', '', '', '', '', '', '', hours::text
		FROM unnest(ARRAY[-100, -50, 1, -1, 0, 50, 100]) hours`)
	if err != nil {
		t.Fatal(err)
	}
	for comparison, want := range map[string][]string{
		"time >":     {"1", "50", "100"},
		"time >=":    {"1", "0", "50", "100"},
		"time <":     {"-100", "-50", "-1"},
		"time <=":    {"-100", "-50", "-1", "0"},
		"time =":     {"0"},
		"NOT time >": {"-100", "-50", "-1", "0"},
	} {
		page, err := s.Events.List(t.Context(), listing.Query{
			Filter: fmt.Sprintf(`%s "2027-01-10T00:00:00Z"`, comparison),
		})
		var got []string
		for _, event := range page.Items {
			got = append(got, event.Message)
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %v, %v; want %v", comparison, got, err, want)
		}
	}
}
