// Command book books a window for a ticket, prints its events until it finishes, and prints its report.
//
//	DRYDOCK_TOKEN=... go run ./examples/book -cluster east -node node-01 -ticket CHG0030001
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"

	drydockv1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

var (
	address = flag.String("server", "127.0.0.1:8080", "the server's address")
	useTLS  = flag.Bool("tls", false, "connect with TLS")
	cluster = flag.String("cluster", "", "the cluster's ID")
	node    = flag.String("node", "", "the node to drain")
	ticket  = flag.String("ticket", "", "the ticket; running again with the same one follows the same window")
	action  = flag.String("action", "none", "what to do once the node is drained")
)

func main() {
	flag.Parse()
	ctx := metadata.AppendToOutgoingContext(context.Background(), "authorization", "Bearer "+os.Getenv("DRYDOCK_TOKEN"))
	if err := run(ctx); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	transport := insecure.NewCredentials()
	if *useTLS {
		transport = credentials.NewTLS(nil)
	}
	conn, err := grpc.NewClient(*address, grpc.WithTransportCredentials(transport))
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()

	window, err := drydockv1.NewTicketServiceClient(conn).SyncTicket(ctx, &drydockv1.SyncTicketRequest{
		Window: &drydockv1.Window{
			Ticket: *ticket, Clusters: []string{*cluster}, Nodes: []string{*node}, Action: *action,
		},
	})
	if err != nil {
		return err
	}
	if err := follow(ctx, conn, window.GetName()); err != nil {
		return err
	}
	report, err := drydockv1.NewReportServiceClient(conn).ExportReport(ctx,
		&drydockv1.ExportReportRequest{Name: window.GetName()})
	if err != nil {
		return err
	}
	_, err = os.Stdout.Write(report.GetData())
	return err
}

// follow starts at the cursor "0", so that it misses nothing that happened before it connected.
func follow(ctx context.Context, conn *grpc.ClientConn, window string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	events, err := drydockv1.NewEventServiceClient(conn).WatchEvents(ctx,
		&drydockv1.WatchEventsRequest{Filter: fmt.Sprintf("window = %q", window), Cursor: "0"})
	if err != nil {
		return err
	}
	for {
		event, err := events.Recv()
		if err != nil {
			return err
		}
		log.Println(event.GetType(), event.GetNode(), event.GetMessage())
		switch event.GetType() {
		case "window.succeeded", "window.failed", "window.cancelled", "window.expired", "window.rolled_back":
			return nil
		}
	}
}
