package server

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"google.golang.org/genproto/googleapis/api/annotations"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/drydock-k8s/drydock/internal/action"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/server/auth"
)

// rpc is a method of the API, as its descriptor has it.
type rpc struct {
	protoreflect.MethodDescriptor
	full, verb, path string
}

func allRPCs() (all []rpc) {
	protoregistry.GlobalFiles.RangeFilesByPackage("drydock.v1", func(file protoreflect.FileDescriptor) bool {
		for i := range file.Services().Len() {
			service := file.Services().Get(i)
			for j := range service.Methods().Len() {
				method := service.Methods().Get(j)
				rule := proto.GetExtension(method.Options(), annotations.E_Http).(*annotations.HttpRule)
				m := rpc{
					MethodDescriptor: method, full: fmt.Sprintf("/%s/%s", service.FullName(), method.Name()),
					path: cmp.Or(rule.GetGet(), rule.GetPost(), rule.GetPatch(), rule.GetDelete()),
				}
				if m.path != "" {
					pattern := rule.ProtoReflect().Descriptor().Oneofs().Get(0)
					m.verb = string(rule.ProtoReflect().WhichOneof(pattern).Name())
				}
				all = append(all, m)
			}
		}
		return true
	})
	return all
}

var pathVariable = regexp.MustCompile(`\{([\w.]+)=([^}]*)\}`)

// call sends the least request that reaches the method, about a resource that does not exist.
func (m rpc) call(ctx context.Context, conn grpc.ClientConnInterface) error {
	request := dynamicpb.NewMessage(m.Input())
	for _, variable := range pathVariable.FindAllStringSubmatch(m.path, -1) {
		holder, names := request.ProtoReflect(), strings.Split(variable[1], ".")
		for _, name := range names[:len(names)-1] {
			holder = holder.Mutable(holder.Descriptor().Fields().ByName(protoreflect.Name(name))).Message()
		}
		holder.Set(holder.Descriptor().Fields().ByName(protoreflect.Name(names[len(names)-1])),
			protoreflect.ValueOfString(strings.ReplaceAll(variable[2], "*", "absent")))
	}
	if !m.IsStreamingServer() {
		return conn.Invoke(ctx, m.full, request, dynamicpb.NewMessage(m.Output()))
	}
	// The filter does not parse, so that a stream which is let in ends by itself.
	request.Set(m.Input().Fields().ByName("filter"), protoreflect.ValueOfString("("))
	stream, err := conn.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, m.full)
	if err != nil {
		return err
	}
	_ = stream.SendMsg(request)
	_ = stream.CloseSend()
	return stream.RecvMsg(dynamicpb.NewMessage(m.Output()))
}

func errorReason(err error) string {
	for _, detail := range status.Convert(err).Details() {
		if info, ok := detail.(*errdetails.ErrorInfo); ok {
			return info.GetReason()
		}
	}
	if err != nil {
		return "INTERNAL"
	}
	return ""
}

// as makes a token, and returns a context that carries it.
func (f *fixture) as(id string, role auth.Role, selector string) context.Context {
	f.Helper()
	request := &v1.CreateTokenRequest{
		TokenId: id,
		Token: &v1.Token{
			Role: v1.Token_Role(v1.Token_Role_value[strings.ToUpper(role.String())]), ClusterSelector: selector,
		},
	}
	return bearing(f.Context(), got(v1.NewTokenServiceClient(f.conn).CreateToken(f.ctx, request))(f).GetSecret())
}

// floors are the least roles that a rule may give, by the first pattern that matches. They are kept
// apart from the rules so that a slip in one of the two shows.
var floors = []struct {
	pattern *regexp.Regexp
	role    auth.Role
}{
	{regexp.MustCompile(`Token$|Tokens$|Subscription|Deliver|^ResumeRestore$`), auth.Admin},
	{regexp.MustCompile(`^(Create|Update|Delete|Abandon)(Cluster|Action|Gate|Policy|Channel)$`), auth.Admin},
	{
		regexp.MustCompile(`^(Approve|StartNow|Resume|Delete)Window$|^(Complete|Retry|Skip|Release)Task$|` +
			`^(Create|Promote|Withdraw)Release$`),
		auth.Operator,
	},
	{
		regexp.MustCompile(`^(Create|Update|Pause|Cancel)Window$|^SyncTicket$|` +
			`^(Create|Update|Delete)(Schedule|Exclusion)$`),
		auth.Requester,
	},
	{regexp.MustCompile(``), auth.Viewer},
}

func TestEveryMethodAgainstEveryRole(t *testing.T) {
	t.Parallel()
	f := start(t)
	callback := action.CallbackToken(f.server.store.Keys.SigningKey(action.CallbackPurpose), action.Callback{
		Window: "other", Task: "east.n", Run: 1,
	})
	type caller struct {
		role    auth.Role
		ctx     context.Context
		refusal string
	}
	callers := []caller{
		{auth.Anyone, t.Context(), "TOKEN_MISSING"},
		{auth.Anyone, bearing(t.Context(), "drydock_admin_wrong"), "TOKEN_INVALID"},
		{auth.Anyone, bearing(t.Context(), callback), "CALLBACK_ONLY"},
	}
	for role := auth.Agent; role <= auth.Admin; role++ {
		callers = append(callers, caller{role, f.as(role.String(), role, ""), "ROLE_REQUIRED"})
	}
	scoped := f.as("scoped", auth.Admin, "env=dev")
	kept := regexp.MustCompile(`Tokens?$|^(Update|Abandon)Cluster$`)
	refusal := regexp.MustCompile(`^(TOKEN_|ROLE_REQUIRED|CALLBACK_ONLY|NO_ACCESS_RULE|` +
		`UNIMPLEMENTED|UNKNOWN_PATH|METHOD_NOT_ALLOWED|INTERNAL)`)

	for _, m := range allRPCs() {
		least, listed := auth.LeastRole(m.full)
		if !listed {
			t.Errorf("%s has no rule in leastRole", m.full)
			continue
		}
		for _, floor := range floors {
			if floor.pattern.MatchString(string(m.Name())) && least < floor.role {
				t.Errorf("%s is open to the role %s, want at least %s", m.Name(), least, floor.role)
			}
		}
		for transport, conn := range map[string]grpc.ClientConnInterface{"gRPC": f.conn, "REST": restConn{f.url}} {
			if m.path == "" && transport == "REST" {
				continue
			}
			for _, c := range callers {
				if c.role == auth.Agent && m.Name() == "ReportShutdown" {
					c.role = least
				}
				err := m.call(c.ctx, conn)
				if strings.Contains(status.Convert(err).Message(), "absent:") {
					t.Errorf("%s over %s reached another method: %v", m.Name(), transport, err)
				}
				// A callback may report the shutdown of its own node, and this one's window is not there.
				if c.refusal == "CALLBACK_ONLY" &&
					strings.Contains(status.Convert(err).Message(), "windows/other does not exist") {
					continue
				}
				reason := errorReason(err)
				if c.role < least && reason != c.refusal || c.role >= least && refusal.MatchString(reason) {
					t.Errorf("%s over %s takes the role %s, and the role %s got %s (%v)",
						m.Name(), transport, least, c.role, reason, err)
				}
			}
			if least == auth.Admin && !kept.MatchString(string(m.Name())) &&
				errorReason(m.call(scoped, conn)) != "CLUSTER_NOT_ALLOWED" {
				t.Errorf("%s over %s lets in an admin who has a cluster selector", m.Name(), transport)
			}
		}
	}
}
