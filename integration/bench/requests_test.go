package bench

import (
	"strconv"
	"strings"
	"testing"

	"github.com/drydock-k8s/drydock/integration/harness"
)

// requestsSoFar is how many requests the API server has taken from service accounts, by its own count. Only rollers
// sign in as one: the controllers, the kubelets and the benchmark are admins.
func requestsSoFar(tb testing.TB, f *fleet) (requests float64) {
	tb.Helper()
	metrics, err := f.Client.CoreV1().RESTClient().Get().AbsPath("/metrics").DoRaw(tb.Context())
	harness.Must(tb, err)
	for line := range strings.Lines(string(metrics)) {
		if strings.HasPrefix(line, `apiserver_flowcontrol_dispatched_requests_total{flow_schema="service-accounts"`) {
			n, err := strconv.ParseFloat(strings.Fields(line)[1], 64)
			harness.Must(tb, err)
			requests += n
		}
	}
	return requests
}
