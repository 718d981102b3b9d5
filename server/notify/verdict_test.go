package notify

import (
	"errors"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/internal/gate"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/outbound"
)

func TestEachAnswerHasTheVerdictThatTheManualGives(t *testing.T) {
	const (
		delivered, failed = maintenance.DeliveryDelivered, maintenance.DeliveryFailed
		pending           = maintenance.DeliveryPending
		webhook, jira     = maintenance.ToWebhook, maintenance.ToJira
		second, day       = time.Second, 24 * time.Hour
	)
	for name, c := range map[string]struct {
		to               maintenance.Destination
		status, attempts int
		err              error
		age, retryAfter  time.Duration

		want maintenance.DeliveryState
		// The wait is from half of backoff up to it, unless one was asked for.
		backoff, asked time.Duration
		gone           bool
	}{
		"success":                    {status: 204, want: delivered},
		"success after days":         {status: 200, attempts: 900, age: 4 * day, want: delivered},
		"the first error":            {status: 500, want: pending, backoff: second},
		"no answer":                  {err: errors.New("refused"), attempts: 3, want: pending, backoff: 8 * second},
		"many errors":                {status: 503, attempts: 800, want: pending, backoff: 5 * time.Minute},
		"errors for days":            {status: 503, attempts: 1, age: 4 * day, want: failed},
		"a first error after days":   {status: 503, age: 4 * day, want: pending, backoff: second},
		"Retry-After":                {status: 429, retryAfter: time.Hour, want: pending, asked: time.Hour},
		"too long a Retry-After":     {status: 429, retryAfter: day, want: pending, asked: 6 * time.Hour},
		"gone":                       {status: 410, want: pending, backoff: second, gone: true},
		"the fourth refusal":         {status: 422, attempts: 3, want: pending, backoff: 8 * second},
		"the fifth refusal":          {status: 422, attempts: 4, want: failed},
		"a fifth 404 from a webhook": {to: webhook, status: 404, attempts: 4, want: pending, backoff: 16 * second},
		"a fifth 404 for a ticket":   {to: jira, status: 404, attempts: 4, want: failed},
		"a ticket that is not known": {to: jira, err: gate.ErrNoSuchTicket, want: failed},
	} {
		head := &maintenance.Delivery{Attempts: c.attempts, QueueTime: time.Now().Add(-c.age)}
		v := judge(c.to, head, &outbound.Response{Status: c.status, RetryAfter: c.retryAfter}, c.err)
		waits := v.wait >= max(c.backoff/2, c.asked) && v.wait <= max(c.backoff, c.asked)
		if v.state != c.want || v.gone != c.gone || !waits {
			t.Errorf("%s gives %+v", name, v)
		}
	}
}
