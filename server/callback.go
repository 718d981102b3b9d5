package server

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/drydock-k8s/drydock/internal/action"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// rotationGrace covers the runs that a replica starts before it has noticed a rotation.
const rotationGrace = time.Minute

// callback checks the token of a completeUrl or a shutdownUrl.
func (a *authenticator) callback(ctx context.Context, token string) (Principal, error) {
	callback, err := action.ParseCallbackToken(a.store.SigningKey(action.CallbackPurpose), token)
	if err != nil {
		callback, err = a.callbackAcrossRotation(ctx, token)
	}
	if err != nil {
		return Principal{}, err
	}
	return Principal{Name: callbackName, Callback: &callback}, nil
}

// callbackAcrossRotation takes a key that this replica has yet to hear of, or a retired one. That may
// have leaked, so it counts only for a run that began in its time.
func (a *authenticator) callbackAcrossRotation(ctx context.Context, token string) (none action.Callback, err error) {
	if strings.Count(token, ".") != 1 {
		return none, errInvalidToken
	}
	if err := a.store.RefreshKeys(ctx); err != nil {
		return none, err
	}
	if callback, err := action.ParseCallbackToken(a.store.SigningKey(action.CallbackPurpose), token); err == nil {
		return callback, nil
	}
	for _, retired := range a.store.RetiredSigningKeys(action.CallbackPurpose) {
		callback, err := action.ParseCallbackToken(retired.Key, token)
		if err != nil {
			continue
		}
		task, _, err := a.store.Task(ctx, callback.Window, callback.Task)
		if _, gone := errors.AsType[*maintenance.Error](err); err != nil && !gone {
			return none, err
		}
		if err == nil && task.Run.Number == callback.Run && task.Run.StartTime.Before(retired.Time.Add(rotationGrace)) {
			return callback, nil
		}
	}
	return none, errInvalidToken
}
