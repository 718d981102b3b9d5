package kube

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/drydock-k8s/drydock/internal/inventory"
)

const (
	deprecationMetric = "apiserver_requested_deprecated_apis"
	metricsTimeout    = 15 * time.Second
)

// Deprecations reads which deprecated APIs are in use from the API server's metrics.
func (c *Client) Deprecations(ctx context.Context) *inventory.Deprecations {
	ctx, cancel := context.WithTimeout(ctx, metricsTimeout)
	defer cancel()
	found := &inventory.Deprecations{Time: time.Now()}
	body, err := c.clientset.CoreV1().RESTClient().Get().AbsPath("/metrics").
		SetHeader("Accept", "text/plain").MaxRetries(0).Stream(ctx)
	if err == nil {
		defer func() { _ = body.Close() }()
		found.APIs, err = parseDeprecations(body)
	}
	if err != nil {
		found.Error = Describe(err)
	}
	return found
}

// parseDeprecations keeps only the one metric's lines, since a large cluster's page has many megabytes.
func parseDeprecations(page io.Reader) ([]inventory.DeprecatedAPI, error) {
	var kept strings.Builder
	lines := bufio.NewScanner(page)
	for lines.Scan() {
		if line := lines.Text(); strings.HasPrefix(line, deprecationMetric+"{") {
			kept.WriteString(line + "\n")
		}
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("read the metrics: %w", err)
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(kept.String()))
	if err != nil {
		return nil, fmt.Errorf("read the metrics: %w", err)
	}
	var apis []inventory.DeprecatedAPI
	for _, sample := range families[deprecationMetric].GetMetric() {
		label := map[string]string{}
		for _, pair := range sample.GetLabel() {
			label[pair.GetName()] = pair.GetValue()
		}
		apis = append(apis, inventory.DeprecatedAPI{
			GroupVersion: path.Join(label["group"], label["version"]),
			Resource:     path.Join(label["resource"], label["subresource"]), Removed: label["removed_release"],
		})
	}
	slices.SortFunc(apis, func(a, b inventory.DeprecatedAPI) int { return strings.Compare(a.Subject(), b.Subject()) })
	return apis, nil
}
