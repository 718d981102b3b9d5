package api

import (
	"context"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store"
)

type definition[T any] interface {
	*T
	maintenance.Definition
}

type resource interface {
	proto.Message
	GetName() string
	GetEtag() string
}

// definitions gives the five standard methods to a resource that is stored as users wrote it. P is
// its domain type and M its message.
type definitions[T any, P definition[T], M resource] struct {
	store *store.Store
	// noun is the singular, as in "gateId" and "gate.created".
	noun string
	// toProto leaves out every secret.
	toProto func(P) M
	// fromProto converts and checks a message. stored has the secrets that an update may keep, and
	// is empty for a new resource.
	fromProto func(sent M, stored P) (P, error)

	// The rest is optional.

	// confidential keeps values out of events, which more callers can read than the resource.
	confidential bool
	// generate fills in a missing secret, and returns a function that shows it in the reply.
	generate func(P) func(M)
	// check looks at what the resource refers to, inside the transaction.
	check func(*maintenance.Rules, P) error
	// checkChange may refuse an update on account of work under way.
	checkChange func(ctx context.Context, w *store.Writer, before, after P) error
	// harm is for a rule that can keep windows from finishing. It serves one call.
	harm *harm[M]
	// usedBy lists the resource names of what keeps the resource from being deleted.
	usedBy func(context.Context, *store.Writer, P) ([]string, error)
}

func (d *definitions[T, P, M]) collection() string { return P(new(T)).Collection() }

func (d *definitions[T, P, M]) create(ctx context.Context, id string, sent M) (reply M, err error) {
	id = maintenance.IDIn(d.collection(), id)
	if err := maintenance.CheckID(d.noun+"Id", id); err != nil {
		return reply, err
	}
	fresh, err := d.fromProto(sent, new(T))
	if err != nil {
		return reply, err
	}
	fresh.Metadata().ID = id
	return d.harm.commit(ctx, d.store, func(w *store.Writer) (M, error) {
		return d.save(ctx, w, fresh, w.Definitions.Create, d.event(fresh, "created", ""))
	})
}

func (d *definitions[T, P, M]) get(ctx context.Context, name string) (reply M, err error) {
	stored, err := getVisible[T, P](ctx, d.store, name)
	if err != nil {
		return reply, err
	}
	return d.toProto(stored), nil
}

func (d *definitions[T, P, M]) list(ctx context.Context, req listRequest) (items []M, next string, err error) {
	shown, next, err := listVisible[T, P](ctx, d.store, req)
	return each(shown, d.toProto), next, err
}

func (d *definitions[T, P, M]) update(ctx context.Context, sent M, mask *fieldmaskpb.FieldMask) (M, error) {
	return d.harm.commit(ctx, d.store, func(w *store.Writer) (reply M, err error) {
		stored, err := d.lock(ctx, w, sent.GetName(), sent.GetEtag())
		if err != nil {
			return reply, err
		}
		merged := d.toProto(stored)
		if err := applyMask(merged, sent, mask); err != nil {
			return reply, err
		}
		fresh, err := d.fromProto(merged, stored)
		if err != nil {
			return reply, err
		}
		*fresh.Metadata() = *stored.Metadata()
		changed, secrets := maintenance.ChangedFields(stored, fresh), secretsDiffer(stored, fresh)
		if len(changed) == 0 && !secrets {
			return d.toProto(stored), nil
		}
		if d.checkChange != nil {
			if err := d.checkChange(ctx, w, stored, fresh); err != nil {
				return reply, err
			}
		}
		var values []maintenance.FieldChange
		if !d.confidential {
			values, changed = maintenance.FieldChanges(stored, fresh), nil
		}
		if secrets {
			changed = append(changed, "secrets")
		}
		return d.save(ctx, w, fresh, w.Definitions.Update, d.event(fresh, "updated", "").Edited(values, changed...))
	})
}

func (d *definitions[T, P, M]) delete(ctx context.Context, name, etag string) (*emptypb.Empty, error) {
	return commit(ctx, d.store, func(w *store.Writer) (*emptypb.Empty, error) {
		stored, err := d.lock(ctx, w, name, etag)
		if err != nil {
			return nil, err
		}
		if d.usedBy != nil {
			users, err := d.usedBy(ctx, w, stored)
			if err != nil {
				return nil, err
			}
			if len(users) > 0 {
				return nil, maintenance.Refuse(maintenance.WrongState, "IN_USE",
					"%s is used by %s; finish, cancel or edit those first",
					maintenance.NameOf(stored), maintenance.Some(users))
			}
		}
		if err := checkNoClusterUses(ctx, w, stored); err != nil {
			return nil, err
		}
		w.Record(d.event(stored, "deleted", ""))
		return &emptypb.Empty{}, w.Definitions.Delete(ctx, stored)
	})
}

func (d *definitions[T, P, M]) lock(ctx context.Context, w *store.Writer, name, etag string) (P, error) {
	id, err := idOf(d.collection(), name)
	if err != nil {
		return nil, err
	}
	stored, err := store.LockDefinition[T, P](ctx, w, id)
	if err != nil {
		return nil, err
	}
	return stored, stored.Metadata().CheckEtag(etag)
}

func (d *definitions[T, P, M]) save(
	ctx context.Context, w *store.Writer, fresh P,
	put func(context.Context, maintenance.Definition) error, event maintenance.Event,
) (reply M, err error) {
	var show func(M)
	if d.generate != nil {
		show = d.generate(fresh)
	}
	if err := put(ctx, fresh); err != nil {
		return reply, err
	}
	if d.check != nil {
		rules, err := w.PinRules(ctx)
		if err == nil {
			d.harm.note(rules)
			err = d.check(rules, fresh)
		}
		if err != nil {
			return reply, err
		}
	}
	w.Record(event)
	reply = d.toProto(fresh)
	// The secret of a dry run would never sign anything.
	if show != nil && !w.DryRun() {
		show(reply)
	}
	return reply, nil
}

func (d *definitions[T, P, M]) event(about P, verb, detail string) maintenance.Event {
	event := maintenance.Event{
		Type: maintenance.EventType(d.noun + "." + verb), Subject: maintenance.NameOf(about),
		Message: "The " + d.noun + " was " + verb + detail + ".",
	}
	if exclusion, ok := any(about).(*maintenance.Exclusion); ok {
		event.Scope = &exclusion.Scope
	}
	return event
}

func secretsDiffer(stored, fresh any) bool {
	before, sealed := stored.(maintenance.Sealed)
	after, _ := fresh.(maintenance.Sealed)
	return sealed && len(maintenance.ChangedFields(before.SealedPart(), after.SealedPart())) > 0
}

func windowNames(ids []string) []string {
	return each(ids, func(id string) string { return "windows/" + id })
}
