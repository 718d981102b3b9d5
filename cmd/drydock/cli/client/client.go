// Package client connects the command line to a Drydock service over gRPC.
package client

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"math"
	"net"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/google/uuid"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

const (
	defaultServer = "http://127.0.0.1:8080"
	attempts      = 3
	retryDelay    = 300 * time.Millisecond
)

// Dial returns a connection that gives each call the token, a deadline and a request ID. The ID is
// what makes it safe to repeat a change whose answer was lost. The interceptors come before all that.
func Dial(to Context, timeout time.Duration, before ...grpc.UnaryClientInterceptor) (*grpc.ClientConn, error) {
	address, transport, err := to.transport()
	if err != nil {
		return nil, err
	}
	if strings.ContainsFunc(to.Token, func(c rune) bool { return c <= ' ' || c > '~' }) {
		return nil, errors.New("the token must be printable ASCII without spaces")
	}
	return grpc.NewClient("passthrough:///"+address,
		grpc.WithTransportCredentials(transport), grpc.WithPerRPCCredentials(bearer(to.Token)),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff: backoff.Config{
				BaseDelay: retryDelay / 2, Multiplier: 1.6, Jitter: 0.2, MaxDelay: 3 * time.Second,
			},
			MinConnectTimeout: 20 * time.Second,
		}),
		grpc.WithChainUnaryInterceptor(before...),
		grpc.WithChainUnaryInterceptor(
			func(
				ctx context.Context, method string, req, reply any, conn *grpc.ClientConn,
				invoke grpc.UnaryInvoker, opts ...grpc.CallOption,
			) error {
				if timeout != 0 {
					var cancel context.CancelFunc
					ctx, cancel = context.WithTimeout(ctx, timeout)
					defer cancel()
				}
				req = withRequestID(req)
				for outages := 0; ; {
					err := invoke(ctx, method, req, reply, conn, opts...)
					delay := retryAfter(err)
					if status.Code(err) == codes.Unavailable && outages < attempts-1 {
						outages, delay = outages+1, retryDelay
					}
					if delay == 0 || Sleep(ctx, delay) != nil {
						return explain(err, to)
					}
				}
			}))
}

func withRequestID(req any) any {
	message, ok := req.(proto.Message)
	if !ok {
		return req
	}
	field := message.ProtoReflect().Descriptor().Fields().ByName("request_id")
	if field == nil || message.ProtoReflect().Has(field) {
		return req
	}
	message = proto.Clone(message)
	message.ProtoReflect().Set(field, protoreflect.ValueOfString(uuid.NewString()))
	return message
}

// Check reports what is wrong with the address or the TLS settings.
func (c Context) Check() error {
	_, _, err := c.transport()
	return err
}

func (c Context) transport() (string, credentials.TransportCredentials, error) {
	base, config, err := c.endpoint()
	switch {
	case err != nil:
		return "", nil, err
	case config == nil:
		return net.JoinHostPort(base.Hostname(), cmp.Or(base.Port(), "80")), insecure.NewCredentials(), nil
	default:
		return net.JoinHostPort(base.Hostname(), cmp.Or(base.Port(), "443")), credentials.NewTLS(config), nil
	}
}

// endpoint takes an address without a scheme to mean TLS, unless it is on this machine. It writes the
// URL as a browser would, and returns no configuration for plain HTTP.
func (c Context) endpoint() (*url.URL, *tls.Config, error) {
	text := c.Server
	if !strings.Contains(text, "://") {
		text = "//" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || strings.Trim(u.Path, "/") != "" || u.User != nil || u.RawQuery != "" ||
		u.Scheme != "" && u.Scheme != "http" && u.Scheme != "https" {
		return nil, nil, errors.New(
			"the server must be a host and port with no path or credentials; for example https://drydock.example:8080")
	}
	wantsTLS := c.CAFile != "" || c.TLSServerName != "" || c.SkipTLSVerify
	local := u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
	switch {
	case u.Scheme == "http" && wantsTLS:
		return nil, nil, fmt.Errorf("%s does not use TLS, but TLS options are set; use https://", c.Server)
	case u.Scheme == "http", u.Scheme == "" && local && !wantsTLS:
		return &url.URL{Scheme: "http", Host: strings.TrimSuffix(strings.ToLower(u.Host), ":80")}, nil, nil
	}
	config := &tls.Config{
		MinVersion: tls.VersionTLS12, ServerName: c.TLSServerName,
		InsecureSkipVerify: c.SkipTLSVerify, //nolint:gosec // Only on request.
	}
	if c.CAFile != "" {
		data, err := os.ReadFile(c.CAFile)
		if err != nil {
			return nil, nil, fmt.Errorf("--ca-file: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(data) {
			return nil, nil, fmt.Errorf("--ca-file: %s holds no PEM certificate", c.CAFile)
		}
	}
	return &url.URL{Scheme: "https", Host: strings.TrimSuffix(strings.ToLower(u.Host), ":443")}, config, nil
}

type bearer string

func (b bearer) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	if b == "" {
		return nil, nil
	}
	return map[string]string{"authorization": "Bearer " + string(b)}, nil
}

func (bearer) RequireTransportSecurity() bool { return false }
