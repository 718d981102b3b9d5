package api

import (
	"cmp"
	"context"
	"fmt"
	"regexp"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/proto/schema"
	"github.com/drydock-k8s/drydock/server/auth"
	"github.com/drydock-k8s/drydock/store"
)

// IdempotencyHeader may carry a request's ID in place of the field.
const IdempotencyHeader = "idempotency-key"

// ChangeRequest is the request of any method that changes something. Having the two fields is all
// that a new method needs for both to work, provided that it writes through commit.
type ChangeRequest interface {
	proto.Message
	GetRequestId() string
	GetValidateOnly() bool
}

type requestKey struct{}

var requestIDPattern = regexp.MustCompile(`^[ -~]{0,255}$`)

// CheckRequestID refuses an ID that a header could not carry.
func CheckRequestID(field, id string) error {
	if !requestIDPattern.MatchString(id) {
		return maintenance.InvalidField(field, id, "must be at most 255 printable ASCII characters", "a UUID")
	}
	return nil
}

// HandleChange answers a repeat from the store, and otherwise tells commit about the request.
func HandleChange(
	ctx context.Context, db *store.Store, method string, req ChangeRequest, handle grpc.UnaryHandler,
) (any, error) {
	request, err := describeChange(ctx, method, req)
	if err != nil {
		return nil, err
	}
	first, found, err := db.Requests.Replay(ctx, request)
	if err != nil {
		return nil, err
	}
	if found {
		return decodeReply(method, first)
	}
	reply, err := handle(context.WithValue(ctx, requestKey{}, request), req)
	if err != nil {
		// A twin that committed meanwhile may be the very reason for the refusal.
		if first, found, _ := db.Requests.Replay(ctx, request); found {
			return decodeReply(method, first)
		}
	}
	return reply, err
}

func describeChange(ctx context.Context, method string, req ChangeRequest) (store.Request, error) {
	key := cmp.Or(metadata.ValueFromIncomingContext(ctx, IdempotencyHeader)...)
	request := store.Request{
		Actor: auth.PrincipalOf(ctx).Name, ID: cmp.Or(req.GetRequestId(), key), DryRun: req.GetValidateOnly(),
	}
	if key != "" && key != request.ID {
		return request, maintenance.InvalidField("requestId", request.ID,
			"differs from the Idempotency-Key header", "just one of the two")
	}
	if err := CheckRequestID("requestId", request.ID); err != nil || request.ID == "" {
		return request, err
	}
	// The ID is left out, since a repeat may carry it in the other place.
	bare := proto.Clone(req).ProtoReflect()
	bare.Clear(bare.Descriptor().Fields().ByName("request_id"))
	var err error
	request.Body, err = proto.MarshalOptions{Deterministic: true}.MarshalAppend([]byte(method+"\x00"), bare.Interface())
	return request, err
}

func decodeReply(method string, data []byte) (proto.Message, error) {
	reply := schema.New(schema.Method(method).Output())
	return reply, proto.Unmarshal(data, reply)
}

// commit runs the transaction of a call that changes something. It honours the call's requestId and
// validateOnly, and names its principal in the events.
func commit[M proto.Message](ctx context.Context, db *store.Store, change func(*store.Writer) (M, error)) (M, error) {
	var reply, none M
	request, ok := ctx.Value(requestKey{}).(store.Request)
	if !ok {
		return none, fmt.Errorf("the request that gives a %T lacks request_id or validate_only", none)
	}
	ran := false
	first, err := db.Write(ctx, request, func(w *store.Writer) (_ []byte, err error) {
		ran = true
		if reply, err = change(w); err != nil || request.ID == "" {
			return nil, err
		}
		return proto.Marshal(reply)
	})
	if err != nil {
		return none, err
	}
	if ran {
		return reply, nil
	}
	reply, _ = none.ProtoReflect().New().Interface().(M)
	return reply, proto.Unmarshal(first, reply)
}
