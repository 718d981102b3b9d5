package auth

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/drydock-k8s/drydock/internal/action"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// rotationGrace covers the runs that a replica starts before it has noticed a rotation.
const rotationGrace = time.Minute

// callback checks the token of a completeUrl or a shutdownUrl.
func (a *Authenticator) callback(ctx context.Context, token string) (Principal, error) {
	callback, err := action.ParseCallbackToken(a.store.Keys.SigningKey(action.CallbackPurpose), token)
	if err != nil {
		callback, err = a.callbackAcrossRotation(ctx, token)
	}
	if err != nil {
		return Principal{}, err
	}
	return Principal{Name: CallbackActor, Callback: &callback}, nil
}

// callbackAcrossRotation takes a key that this replica has yet to hear of, or a retired one. That may
// have leaked, so it counts only for a run that began in its time.
func (a *Authenticator) callbackAcrossRotation(ctx context.Context, token string) (none action.Callback, err error) {
	if strings.Count(token, ".") != 1 {
		return none, errInvalidToken
	}
	if err := a.store.Keys.Refresh(ctx); err != nil {
		return none, err
	}
	if callback, err := action.ParseCallbackToken(a.store.Keys.SigningKey(action.CallbackPurpose), token); err == nil {
		return callback, nil
	}
	for _, retired := range a.store.Keys.RetiredSigningKeys(action.CallbackPurpose) {
		callback, err := action.ParseCallbackToken(retired.Key, token)
		if err != nil {
			continue
		}
		task, _, err := a.store.Tasks.Get(ctx, callback.Window, callback.Task)
		if _, gone := errors.AsType[*maintenance.Error](err); err != nil && !gone {
			return none, err
		}
		if err == nil && task.Run.Number == callback.Run && task.Run.StartTime.Before(retired.Time.Add(rotationGrace)) {
			return callback, nil
		}
	}
	return none, errInvalidToken
}

// WithCallbackToken moves the token of a completeUrl into the header, where it counts as a callback
// token alone: no other token is to be put in a URL.
func WithCallbackToken(r *http.Request) *http.Request {
	if r.Method != http.MethodPost ||
		!strings.HasSuffix(r.URL.Path, ":complete") && !strings.HasSuffix(r.URL.Path, ":reportShutdown") {
		return r
	}
	query := r.URL.Query()
	if !query.Has("token") {
		return r
	}
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", callbackScheme+" "+query.Get("token"))
	query.Del("token")
	r.URL.RawQuery = query.Encode()
	return r
}
