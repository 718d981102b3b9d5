// Tuneddrain is the hardest baseline of the fleet roll: kubectl's own drain library, set to be as fast as it can be.
// It is a module of its own so that the product does not depend on k8s.io/kubectl.
//
// It prints one line once it has reached the cluster, and then maintains the nodes that its input names, one a line.
// That lets the benchmark start its clock after the program has started.
package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/kubectl/pkg/drain"
)

// retryDelay is the pause after a refused eviction, which is 5 s in kubectl.
const retryDelay = 100 * time.Millisecond

var (
	kubeconfig = flag.String("kubeconfig", "", "the file that names the cluster")
	hook       = flag.String("hook", "", "the URL that maintains a drained node, and answers when that is done")
	workers    = flag.Int("workers", 1, "how many nodes are out at once")
)

func main() {
	flag.Parse()
	if *kubeconfig == "" || *hook == "" || *workers < 1 {
		log.Fatal("-kubeconfig, -hook and at least one worker are required")
	}
	if err := roll(); err != nil {
		log.Fatal(err)
	}
}

func roll() error {
	config, err := clientcmd.BuildConfigFromFlags("", *kubeconfig)
	if err != nil {
		return err
	}
	// A negative rate turns the client's limit off.
	config.QPS = -1
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	if _, err := client.Discovery().ServerVersion(); err != nil {
		return err
	}
	fmt.Println("ready")

	group, ctx := errgroup.WithContext(context.Background())
	group.SetLimit(*workers)
	names := bufio.NewScanner(os.Stdin)
	for names.Scan() {
		name := names.Text()
		group.Go(func() error {
			if err := maintain(ctx, client, name); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return names.Err()
}

func maintain(ctx context.Context, client kubernetes.Interface, name string) error {
	helper := &drain.Helper{
		Ctx: ctx, Client: client, IgnoreAllDaemonSets: true, GracePeriodSeconds: -1, EvictErrorRetryDelay: retryDelay,
		Out: io.Discard, ErrOut: io.Discard,
	}
	node, err := client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	// The helper notes the cordon in node, which is how it later knows that there is one to lift.
	if err := drain.RunCordonOrUncordon(helper, node, true); err != nil {
		return err
	}
	if err := drain.RunNodeDrain(helper, name); err != nil {
		return err
	}
	if err := callHook(ctx, name); err != nil {
		return err
	}
	return drain.RunCordonOrUncordon(helper, node, false)
}

func callHook(ctx context.Context, node string) error {
	body, err := json.Marshal(map[string]string{"node": node})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, *hook, bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("the hook answered %s", response.Status)
	}
	return nil
}
