package webhook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"github.com/drydock-k8s/drydock/internal/action"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/outbound"
)

func resultOf(answer *outbound.Response, token, failure string) maintenance.Result {
	result := maintenance.Result{Error: failure, Output: answer.Excerpt(action.OutputLimit, token)}
	result.SetOutputs(outputsIn(answer, token))
	return result
}

// outputsIn reads the outputs of an answer that is a JSON object. Any other answer is only text.
func outputsIn(answer *outbound.Response, token string) (map[string]string, error) {
	body := bytes.TrimSpace(answer.Body)
	switch {
	case !bytes.HasPrefix(body, []byte("{")) || !bytes.Contains(body, []byte(`"outputs"`)):
		return nil, nil
	case answer.Partial:
		return nil, errors.New("the webhook's answer is too long or was cut off, so its outputs cannot be read")
	}
	var said struct {
		Outputs map[string]string `json:"outputs"`
	}
	if err := json.Unmarshal(body, &said); err != nil {
		return nil, fmt.Errorf(`the webhook's answer is not like {"outputs": {"reboot_needed": "true"}}, `+
			"with every value a string: %w", err)
	}
	outputs := make(map[string]string, len(said.Outputs))
	for name, value := range said.Outputs {
		outputs[answer.Quote(name, math.MaxInt, token)] = answer.Quote(value, math.MaxInt, token)
	}
	return outputs, nil
}
