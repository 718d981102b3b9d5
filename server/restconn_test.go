package server

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"google.golang.org/genproto/googleapis/api/annotations"
	spb "google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	"github.com/drydock-k8s/drydock/server/api"
)

// restConn lets the generated clients speak REST, by each method's own annotation.
type restConn struct{ url string }

var pathField = regexp.MustCompile(`\{(\w+\.)?(\w+)=[^}]*\}`)

func (c restConn) send(ctx context.Context, method string, req any) (*http.Response, error) {
	found, _ := protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName(strings.ReplaceAll(method[1:],
		"/", ".")))
	rule := proto.GetExtension(found.Options(), annotations.E_Http).(*annotations.HttpRule)
	pattern := rule.ProtoReflect().Descriptor().Oneofs().Get(0)
	verb := strings.ToUpper(string(rule.ProtoReflect().WhichOneof(pattern).Name()))
	path := cmp.Or(rule.GetGet(), rule.GetPost(), rule.GetPatch(), rule.GetDelete())

	var fields map[string]any
	// protojson cannot write the mask "*".
	message := proto.Clone(req.(proto.Message))
	update, masked := req.(interface{ GetUpdateMask() *fieldmaskpb.FieldMask })
	if masked {
		message.ProtoReflect().Clear(message.ProtoReflect().Descriptor().Fields().ByName("update_mask"))
	}
	data, _ := protojson.Marshal(message)
	_ = json.Unmarshal(data, &fields)
	if masked && update.GetUpdateMask() != nil {
		fields["updateMask"] = strings.Join(update.GetUpdateMask().GetPaths(), ",")
	}
	body, _ := fields[rule.GetBody()].(map[string]any)
	delete(fields, rule.GetBody())
	if variable := pathField.FindStringSubmatch(path); variable != nil {
		holder := fields
		if variable[1] != "" {
			holder = body
		}
		path = strings.Replace(path, variable[0], fmt.Sprint(holder[variable[2]]), 1)
		delete(holder, variable[2])
	}
	if rule.GetBody() == "*" {
		body, fields = fields, nil
	}
	query := url.Values{}
	for key, value := range fields {
		query.Set(key, fmt.Sprint(value))
	}
	data = nil
	if body != nil {
		data, _ = json.Marshal(body)
	}
	request, err := http.NewRequestWithContext(ctx, verb, c.url+path+"?"+query.Encode(), bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	headers, _ := metadata.FromOutgoingContext(ctx)
	for key, values := range headers {
		request.Header.Set(key, values[0])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil || response.StatusCode == http.StatusOK {
		return response, err
	}
	defer response.Body.Close()
	data, _ = io.ReadAll(response.Body)
	return nil, decodeStatus(data)
}

func decodeStatus(data []byte) error {
	refusal := &spb.Status{}
	if err := protojson.Unmarshal(data, refusal); err != nil {
		return fmt.Errorf("%q is not a status: %w", data, err)
	}
	return status.ErrorProto(refusal)
}

func (c restConn) Invoke(ctx context.Context, method string, req, reply any, _ ...grpc.CallOption) error {
	response, err := c.send(ctx, method, req)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	return protojson.Unmarshal(data, reply.(proto.Message))
}

func (c restConn) NewStream(
	ctx context.Context, _ *grpc.StreamDesc, method string, _ ...grpc.CallOption,
) (grpc.ClientStream, error) {
	return &restStream{conn: c, ctx: ctx, method: method}, nil
}

type restStream struct {
	grpc.ClientStream
	conn   restConn
	ctx    context.Context
	method string
	cursor string
	lines  *json.Decoder
	err    error
}

func (s *restStream) SendMsg(req any) error {
	response, err := s.conn.send(s.ctx, s.method, req) //nolint:bodyclose // It ends with the context.
	if s.err = err; err == nil {
		s.cursor, s.lines = response.Header.Get("Drydock-Cursor"), json.NewDecoder(response.Body)
	}
	return nil
}

func (s *restStream) CloseSend() error { return nil }

func (s *restStream) Header() (metadata.MD, error) {
	return metadata.Pairs(api.CursorHeader, s.cursor), nil
}

func (s *restStream) RecvMsg(into any) error {
	if s.err != nil {
		return s.err
	}
	var line struct{ Result, Error json.RawMessage }
	if err := s.lines.Decode(&line); err != nil {
		return err
	}
	if line.Error != nil {
		return decodeStatus(line.Error)
	}
	return protojson.Unmarshal(line.Result, into.(proto.Message))
}
