package gate

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/outbound"
)

// Prometheus sends a firing alert again at the first evaluation after its resend delay. Both take a minute by default.
const defaultWarmUp = 150 * time.Second

func warmUpOf(gate *maintenance.AlertmanagerGate) time.Duration {
	if gate.WarmUp == nil {
		return defaultWarmUp
	}
	return *gate.WarmUp
}

// warmingUp says why an Alertmanager's lack of alerts proves nothing yet. It keeps them only in memory.
func warmingUp(ctx context.Context, client *outbound.Client, gate *maintenance.Gate) (string, error) {
	warmUp := warmUpOf(gate.Alertmanager)
	if warmUp == 0 {
		return "", nil
	}
	address, err := alertmanagerAPI(gate, "status")
	if err != nil {
		return "", err
	}
	answer, err := getAPI(ctx, client, gate, address, "/api/v2/status", url.Values{})
	if err != nil {
		return "", err
	}
	var status struct {
		Started time.Time `json:"uptime"`
	}
	if !answer.OK() || json.Unmarshal(answer.Body, &status) != nil || status.Started.IsZero() {
		return "", fmt.Errorf("%s at /api/v2/status, without the time at which it started; "+
			"let Drydock read that, or set warmUp to 0s", answer.Summary())
	}
	// The server's clock may differ from ours.
	now, err := http.ParseTime(answer.Header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	if warm := status.Started.Add(warmUp); now.Before(warm) {
		return fmt.Sprintf("Alertmanager started at %s, and may not have been sent the firing alerts again; "+
			"its warmUp ends at %s", maintenance.Stamp(status.Started), maintenance.Stamp(warm)), nil
	}
	return "", nil
}
