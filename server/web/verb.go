package web

import (
	"slices"

	"github.com/a-h/templ"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/drydock-k8s/drydock/proto/schema"
)

// warnedField has the digest of the request whose warnings the form has shown.
const warnedField = "warned"

type named interface{ GetName() string }

// verb is something that a person can do to a T, after saying so twice.
type verb[T named] struct {
	name, label, icon string
	// effect is what the confirmation says will happen.
	effect string
	// style is "primary" for the way forward, and "danger" for what cannot be taken back.
	style  string
	method string
	// fits reports whether to offer it. The API has the last word.
	fits func(*visit, T) bool
	// request, if set, builds a call that has more than the fields that all have in common.
	request func(*visit, T) (proto.Message, error)
	// details, if set, is what to read before confirming.
	details func(*visit, T) (templ.Component, error)
	// fields, if set, adds to the confirmation's form, and prepare fills them in when it opens.
	fields  func(form) templ.Component
	prepare func(*visit, T)
	// costly says that a dry run would read the clusters, which is too much for opening a form. It is made when
	// the form is sent, and what it warns of has to be confirmed.
	costly bool
	// first, if set, runs before the call. It mends the field on whose account the API would refuse.
	first func(*visit, T) error
}

func offered[T named](v *visit, verbs []verb[T], subject T) []verb[T] {
	return slices.DeleteFunc(slices.Clone(verbs), func(b verb[T]) bool {
		return !b.fits(v, subject) || !v.may(b.method, subject.GetName())
	})
}

// confirmation is the form that asks before a verb acts.
type confirmation struct {
	form
	title, subject, effect, style, back string
	fields                              func(form) templ.Component
	details                             templ.Component
	// impossible means that the API would refuse whatever is typed.
	impossible bool
	warnings   []string
}

// serveVerb tries the verb as a dry run when its form opens, so that a refusal comes before the
// typing and not after, and for real when the form is sent.
func serveVerb[T named](v *visit, verbs []verb[T], subject T, about string) (page, error) {
	at := slices.IndexFunc(verbs, func(b verb[T]) bool { return b.name == v.r.PathValue("verb") })
	if at < 0 {
		return page{}, errNoSuchPage
	}
	b, back := verbs[at], v.linkTo(subject.GetName())
	if !v.posted() && b.prepare != nil {
		b.prepare(v, subject)
	}
	done, warnings, err := b.attempt(v, subject)
	if done {
		return page{redirect: v.next(back)}, nil
	}
	c := confirmation{
		form: form{v, err}, title: b.label, subject: about, effect: b.effect, style: b.style,
		back: back, fields: b.fields, warnings: warnings,
	}
	c.impossible = err != nil && !v.posted() && schema.RefusedField(err) == ""
	if b.details != nil {
		if c.details, err = b.details(v, subject); err != nil {
			return page{}, err
		}
	}
	return page{title: b.label, refusal: c.refusal, body: confirmationView(c)}, nil
}

// attempt acts only on a form that was sent as its viewer last saw it.
func (b verb[T]) attempt(v *visit, subject T) (done bool, warnings []string, err error) {
	moved := v.takeSlot()
	request := schema.New(schema.Method(b.method).Input())
	if b.request != nil {
		if request, err = b.request(v, subject); err != nil {
			return false, nil, err
		}
	}
	schema.Set(request, "name", subject.GetName())
	schema.Set(request, "reason", v.value("reason"))
	schema.Set(request, "request_id", v.value("requestId"))
	switch digest := digestOf(request); {
	case !v.posted() && b.costly:
		return false, nil, nil
	case !v.posted():
		if _, err = v.call(b.method, request, true); b.first != nil && schema.RefusedField(err) != "" {
			err = nil
		}
		return false, nil, err
	case b.costly && (moved || v.value(warnedField) != digest):
		warnings, err = v.call(b.method, request, true)
		// The change that the dry run objects to may be this form's own, whose answer was lost.
		if status.Code(err) != codes.Aborted && (err != nil || moved || len(warnings) > 0) {
			if err == nil {
				v.r.Form.Set(warnedField, digest)
			}
			return false, warnings, err
		}
	}
	if b.first != nil {
		if err := b.first(v, subject); err != nil {
			return false, nil, err
		}
	}
	_, err = v.call(b.method, request, false)
	return err == nil, nil, err
}

func (v *visit) call(method string, request proto.Message, dryRun bool) (warnings []string, err error) {
	schema.Set(request, "validate_only", dryRun)
	reply := schema.New(schema.Method(method).Output())
	err = v.config.API.Invoke(v.ctx, method, request, reply)
	if warner, ok := reply.(interface{ GetWarnings() []string }); ok {
		warnings = warner.GetWarnings()
	}
	return warnings, err
}
