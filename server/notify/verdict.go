package notify

import (
	"errors"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/drydock-k8s/drydock/internal/gate"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/outbound"
)

const (
	firstBackoff   = time.Second
	longestBackoff = 5 * time.Minute
	longestAskedOf = 6 * time.Hour
	giveUpAfter    = 72 * time.Hour
	// refusedAttempts is for a message that the receiver will not have, which must not block the rest.
	refusedAttempts = 5
)

// verdict is what follows from one attempt.
type verdict struct {
	state  maintenance.DeliveryState
	result string
	// wait is the time until the next attempt of a delivery that stays pending.
	wait time.Duration
	// gone means that the receiver wants no more.
	gone bool
}

func judge(to maintenance.Destination, head *maintenance.Delivery, answer *outbound.Response, err error) verdict {
	v := verdict{state: maintenance.DeliveryFailed, result: describe(answer, err)}
	if err != nil {
		answer = &outbound.Response{}
	}
	switch {
	case answer.OK():
		v.state = maintenance.DeliveryDelivered
	case errors.Is(err, gate.ErrNoSuchTicket), outbound.IsPermanent(err):
	case time.Since(head.QueueTime) > giveUpAfter && head.Attempts > 0:
	case refusesMessage(to, answer.Status) && head.Attempts+1 >= refusedAttempts:
	default:
		backoff := min(firstBackoff<<min(head.Attempts, 16), longestBackoff)
		v.state, v.gone = maintenance.DeliveryPending, answer.Status == http.StatusGone
		v.wait = max(backoff/2+rand.N(backoff/2), min(answer.RetryAfter, longestAskedOf))
	}
	return v
}

// refusesMessage tells an answer about this message from one that every message would get. A ticket
// that is closed or restricted gives 403.
func refusesMessage(to maintenance.Destination, status int) bool {
	switch status {
	case http.StatusBadRequest, http.StatusConflict, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return true
	case http.StatusForbidden, http.StatusNotFound:
		return to.Ticketed()
	default:
		return false
	}
}

func describe(answer *outbound.Response, err error) string {
	if err != nil {
		return err.Error()
	}
	if excerpt := answer.Excerpt(300); !answer.OK() && excerpt != "" {
		return answer.Summary() + ": " + excerpt
	}
	return answer.Summary()
}
