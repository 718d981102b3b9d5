package store_test

import (
	"slices"
	"testing"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/sandbox/pgtest"
	"github.com/drydock-k8s/drydock/store"
	"github.com/drydock-k8s/drydock/store/listing"
)

func TestDeliveriesFollowASubscriptionThatAnotherReplicaChanges(t *testing.T) {
	t.Parallel()
	for name, pinsRules := range map[string]bool{"pinning the rules": true, "without the rules": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, url := t.Context(), pgtest.URL(t)
			replica := func() *fleet {
				s, err := open(t, url, 1)
				f := &fleet{Store: s, t: t}
				f.want(nil, err)
				return f
			}
			admin, writer := replica(), replica()
			record := func(subjects ...string) {
				for _, subject := range subjects {
					writer.write(func(w *store.Writer) (err error) {
						if pinsRules {
							_, err = w.PinRules(ctx)
						}
						w.Record(maintenance.Event{Type: "test", Subject: subject})
						return err
					})
				}
			}
			change := func(edit func(*maintenance.Subscription)) {
				admin.write(func(w *store.Writer) error {
					stored, err := store.LockDefinition[maintenance.Subscription](ctx, w, "audit")
					if err != nil {
						return err
					}
					edit(stored)
					return w.Definitions.Update(ctx, stored)
				})
			}

			record("early")
			admin.write(func(w *store.Writer) error {
				return w.Definitions.Create(ctx, &maintenance.Subscription{
					Meta: maintenance.Meta{ID: "audit"}, Destination: maintenance.ToWebhook,
				})
			})
			record("first", "second")
			change(func(s *maintenance.Subscription) { s.Filter = `subject = "picked"` })
			record("other", "picked")
			change(func(s *maintenance.Subscription) { s.Disabled = true })
			record("picked")

			page, err := admin.Deliveries.List(ctx, "audit", listing.Query{})
			var got []string
			for _, delivery := range page.Items {
				got = append(got, delivery.Event.Subject)
			}
			if want := []string{"first", "second", "picked"}; err != nil || !slices.Equal(got, want) {
				t.Errorf("the deliveries are %q, %v; want %q", got, err, want)
			}
		})
	}
}
