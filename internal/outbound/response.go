package outbound

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// Response is an answer, whatever its status.
type Response struct {
	Host   string
	Status int
	Header http.Header
	Body   []byte
	// Partial means that Body is only the beginning: the rest was over the limit, or never came.
	Partial bool
	// RetryAfter is the wait that the other side asked for, or zero.
	RetryAfter time.Duration

	secrets []string
}

// OK reports whether the status is 2xx.
func (r *Response) OK() bool { return r.Status/100 == 2 }

// Summary says who answered with which status, such as "ops.example answered 404 Not Found".
func (r *Response) Summary() string {
	summary := strings.TrimSpace(fmt.Sprintf("%s answered %d %s", r.Host, r.Status, http.StatusText(r.Status)))
	if r.Status/100 == 3 {
		summary += ", and redirects are not followed"
	}
	return summary
}

// Excerpt is the beginning of the body, as [Response.Quote] leaves it.
func (r *Response) Excerpt(limit int, secrets ...string) string {
	return r.Quote(string(r.Body), limit, secrets...)
}

// Quote makes text from the answer fit to store and show, in at most limit characters. Error pages
// often repeat the request, so it hides the request's credentials, and any further secrets.
func (r *Response) Quote(text string, limit int, secrets ...string) string {
	secrets = slices.Concat(secrets, r.secrets)
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, secret := range secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "[hidden]")
		}
	}
	return maintenance.Shorten(strings.TrimSpace(text), limit)
}

// secretsOf leaves out short values, which are more likely to be ordinary words than credentials.
func secretsOf(target *url.URL, headers map[string]string) []string {
	var secrets []string
	add := func(shortest int, values ...string) {
		for _, value := range values {
			if len(value) >= shortest {
				secrets = append(secrets, value, url.QueryEscape(value))
			}
		}
	}
	password, _ := target.User.Password()
	add(4, password)
	add(16, strings.Split(target.Path, "/")...)
	for _, values := range target.Query() {
		add(8, values...)
	}
	for _, value := range headers {
		add(8, strings.Fields(value)...)
	}
	return secrets
}

func retryAfter(header string, now time.Time) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(header); err == nil {
		return max(date.Sub(now), 0)
	}
	return 0
}
