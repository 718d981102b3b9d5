package web

import (
	"slices"

	"github.com/a-h/templ"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/drydock-k8s/drydock/proto/schema"
)

// verb is something that a person can do to a T, after saying so twice.
type verb[T any] struct {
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
	// costly says that a dry run would read the clusters, which is too much for opening a form.
	costly bool
}

func offered[T interface{ GetName() string }](v *visit, verbs []verb[T], subject T) []verb[T] {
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
}

// serveVerb tries the verb as a dry run when its form opens, so that a refusal comes before the
// typing and not after, and for real when the form is sent.
func serveVerb[T interface{ GetName() string }](v *visit, verbs []verb[T], subject T, about string) (page, error) {
	at := slices.IndexFunc(verbs, func(b verb[T]) bool { return b.name == v.r.PathValue("verb") })
	if at < 0 {
		return page{}, errNoSuchPage
	}
	b, back := verbs[at], v.linkTo(subject.GetName())
	if !v.posted() && b.prepare != nil {
		b.prepare(v, subject)
	}
	var err error
	request := schema.New(schema.Method(b.method).Input())
	if b.request != nil {
		request, err = b.request(v, subject)
	}
	if err == nil && (v.posted() || !b.costly) {
		schema.Set(request, "name", subject.GetName())
		schema.Set(request, "reason", v.value("reason"))
		schema.Set(request, "request_id", v.value("requestId"))
		schema.Set(request, "validate_only", !v.posted())
		err = v.config.API.Invoke(v.ctx, b.method, request, &emptypb.Empty{})
	}
	if err == nil && v.posted() {
		return page{redirect: v.next(back)}, nil
	}
	c := confirmation{
		form: form{v, err}, title: b.label, subject: about, effect: b.effect, style: b.style,
		back: back, fields: b.fields,
	}
	c.impossible = err != nil && !v.posted() && schema.RefusedField(err) == ""
	if b.details != nil {
		if c.details, err = b.details(v, subject); err != nil {
			return page{}, err
		}
	}
	return page{title: b.label, refusal: c.refusal, body: confirmationView(c)}, nil
}
