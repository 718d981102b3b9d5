package server

import (
	"context"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"
)

// shortcut is the connection of the gateway and the calendar. It hands a plain call straight to its
// handler, behind the same interceptor as gRPC's. Streams take the pipe, and so does a request that
// gRPC might refuse, so that it is refused in the same words.
type shortcut struct {
	grpc.ClientConnInterface
	intercept grpc.UnaryServerInterceptor
	methods   map[string]boundMethod
}

type boundMethod struct {
	service any
	handle  grpc.MethodHandler
}

func newShortcut(pipe grpc.ClientConnInterface, services []service, intercept grpc.UnaryServerInterceptor) *shortcut {
	c := &shortcut{ClientConnInterface: pipe, intercept: intercept, methods: map[string]boundMethod{}}
	for _, service := range services {
		for _, method := range service.description.Methods {
			c.methods["/"+service.description.ServiceName+"/"+method.MethodName] = boundMethod{service.handler, method.Handler}
		}
	}
	return c
}

// Invoke copies both messages, as the pipe does, so neither side sees what the other does to its own.
func (c *shortcut) Invoke(ctx context.Context, name string, request, reply any, options ...grpc.CallOption) error {
	method, known := c.methods[name]
	wire, err := proto.Marshal(asMessage(request))
	if !known || err != nil || len(wire) > smallBody {
		return c.ClientConnInterface.Invoke(ctx, name, request, reply, options...)
	}
	headers, _ := metadata.FromOutgoingContext(ctx)
	decode := func(into any) error { return proto.Unmarshal(wire, asMessage(into)) }
	answer, err := method.handle(method.service, metadata.NewIncomingContext(ctx, headers), decode, c.intercept)
	if err != nil {
		return err
	}
	return copyMessage(asMessage(reply), asMessage(answer))
}

// copyMessage also serves a caller that takes the answer as another type, such as Empty.
func copyMessage(to, from proto.Message) error {
	if to.ProtoReflect().Descriptor() == from.ProtoReflect().Descriptor() {
		proto.Merge(to, from)
		return nil
	}
	wire, err := proto.Marshal(from)
	if err != nil {
		return err
	}
	return proto.Unmarshal(wire, to)
}

func asMessage(value any) proto.Message {
	message, _ := value.(proto.Message)
	return message
}
