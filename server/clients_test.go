package server

import (
	"encoding/json"
	"net/http"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	reflectionv1 "google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/drydock-k8s/drydock/store"
)

func TestOpenAPIDocumentHasTheServersRoutes(t *testing.T) {
	t.Parallel()
	f := start(t)
	send := func(verb, path string) *http.Response {
		return got(http.DefaultClient.Do(got(http.NewRequestWithContext(t.Context(), strings.ToUpper(verb),
			f.url+path, http.NoBody))(f)))(f)
	}
	request := got(http.NewRequestWithContext(t.Context(), http.MethodGet, f.url+"/openapi.json", http.NoBody))(f)
	request.SetBasicAuth("", testToken)
	response := got(http.DefaultClient.Do(request))(f) //nolint:bodyclose // It is closed below.
	var document struct {
		Paths map[string]map[string]struct{ OperationID string }
	}
	f.must(json.NewDecoder(response.Body).Decode(&document))
	f.must(response.Body.Close())

	var documented, served []string
	variable := regexp.MustCompile(`\{[^}]*\}`)
	for path, operations := range document.Paths {
		for verb, operation := range operations {
			documented = append(documented, verb+" "+variable.ReplaceAllString(path, "*")+" "+operation.OperationID)
			// Only a route that exists asks for a token.
			response := send(verb, variable.ReplaceAllString(path, "x"))
			f.must(response.Body.Close())
			if response.StatusCode != http.StatusUnauthorized {
				t.Errorf("%s %s answers %s", verb, path, response.Status)
			}
		}
	}
	for _, m := range allRPCs() {
		if m.path != "" {
			served = append(served, m.verb+" "+pathVariable.ReplaceAllString(m.path, "$2")+" "+string(m.Name()))
		}
	}
	slices.Sort(documented)
	slices.Sort(served)
	f.equal(strings.Join(documented, "\n"), strings.Join(served, "\n"))
}

// The test asks what grpcurl asks, and like it needs every import to resolve.
func TestReflectionDescribesEveryService(t *testing.T) {
	t.Parallel()
	f := start(t)
	stream := got(reflectionv1.NewServerReflectionClient(f.conn).ServerReflectionInfo(f.ctx))(f)
	files, seen := &descriptorpb.FileDescriptorSet{}, map[string]bool{}
	for _, m := range allRPCs() {
		f.must(stream.Send(&reflectionv1.ServerReflectionRequest{
			MessageRequest: &reflectionv1.ServerReflectionRequest_FileContainingSymbol{
				FileContainingSymbol: string(m.FullName()),
			},
		}))
		for _, data := range got(stream.Recv())(f).GetFileDescriptorResponse().GetFileDescriptorProto() {
			file := &descriptorpb.FileDescriptorProto{}
			if f.must(proto.Unmarshal(data, file)); !seen[file.GetName()] {
				files.File, seen[file.GetName()] = append(files.File, file), true
			}
		}
	}
	resolved := got(protodesc.NewFiles(files))(f)
	for _, m := range allRPCs() {
		got(resolved.FindDescriptorByName(m.FullName()))(f)
	}
}

func TestGoExampleRuns(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.addCluster("east", nil)
	example := exec.CommandContext(t.Context(), "go", "run", "../examples/book", "-server",
		strings.TrimPrefix(f.url, "http://"), "-cluster", "east", "-node", "n1", "-ticket", "CHG1")
	var output lockedBuffer
	example.Env = append(example.Environ(), "DRYDOCK_TOKEN="+testToken)
	example.Stdout, example.Stderr = &output, &output
	f.must(example.Start())
	ended := make(chan error, 1)
	go func() { ended <- example.Wait() }()
	for !strings.Contains(output.String(), "window.created") {
		select {
		case err := <-ended:
			t.Fatalf("%v\n%s", err, output.String())
		case <-time.After(50 * time.Millisecond):
		}
	}
	id := got(f.server.store.Tickets.Windows(f.ctx, "CHG1"))(f)[0].ID
	f.edit(id, func(e *store.Edit) { e.Share("east").Finished = true })
	f.must(<-ended)
	f.equal(strings.Contains(output.String(), "| State | SUCCEEDED |"), true)
}
