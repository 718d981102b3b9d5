package cli

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"text/template"
	"time"

	"google.golang.org/grpc"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/client"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/manifest"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/resource"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

const (
	demoWindow = "kernel-612"
	demoAction = "patch"
)

//go:embed sandboxseed.yaml
var seedTemplate string

// seed fills a fresh sandbox through the API. A token of its own books the windows, because
// nobody may approve their own, and the user is the admin.
func seed(ctx context.Context, conn *grpc.ClientConn, serverURL, hookURL string, pace time.Duration) error {
	documents, err := seedDocuments(time.Now(), hookURL, pace)
	if err != nil {
		return err
	}
	token, err := v1.NewTokenServiceClient(conn).CreateToken(ctx,
		&v1.CreateTokenRequest{TokenId: "sandbox", Token: &v1.Token{
			Role: v1.Token_OPERATOR, Description: "Booked the sandbox's windows",
		}})
	if err != nil {
		return err
	}
	booker, err := client.Dial(client.Context{Server: serverURL, Token: token.GetSecret()}, time.Minute)
	if err != nil {
		return err
	}
	defer booker.Close()
	for _, document := range documents {
		api := resource.API{Conn: conn}
		if document.Kind.Plural == "windows" {
			api.Conn = booker
		}
		if _, _, err := api.Apply(ctx, document.Kind, document.Item, document.Names); err != nil {
			return fmt.Errorf("%s: %w", document.Name, err)
		}
	}
	return nil
}

func seedDocuments(now time.Time, hookURL string, pace time.Duration) ([]*manifest.Document, error) {
	now = now.UTC()
	parsed, err := template.New("seed").Funcs(template.FuncMap{
		"at": func(days, hour int) string {
			return time.Date(now.Year(), now.Month(), now.Day()+days, hour, 0, 0, 0, time.UTC).Format(time.RFC3339)
		},
		"in": func(text string) (string, error) {
			wait, err := time.ParseDuration(text)
			return now.Add(wait).Format(time.RFC3339), err
		},
	}).Parse(seedTemplate)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	values := map[string]string{"Hook": hookURL, "Lead": (3 * pace).String(), "MinReady": (pace / 2).String()}
	if err := parsed.Execute(&text, values); err != nil {
		return nil, err
	}
	return manifest.Read("sandboxseed.yaml", &text)
}
