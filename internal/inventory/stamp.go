package inventory

import (
	"strings"
	"time"
)

const stampLayout = "2006-01-02T15:04:05.000000Z"

// Stamp is the watermark that a cluster's entry had in the database when a condition was written.
type Stamp struct {
	Cluster   string
	Watermark time.Time
	// Ledger lists the latest actions, in the scheduler's own notation.
	Ledger string
}

// AddTo returns the message as it is written to a node.
func (s Stamp) AddTo(message string) string {
	if s.Watermark.IsZero() {
		return message
	}
	return message + " [" + s.Cluster + " " +
		strings.TrimSpace(s.Watermark.UTC().Format(stampLayout)+" "+s.Ledger) + "]"
}

// CutStamp undoes AddTo. A message without a stamp gives the zero one.
func CutStamp(written string) (message string, stamp Stamp) {
	at := strings.LastIndex(written, " [")
	if at < 0 || !strings.HasSuffix(written, "]") {
		return written, Stamp{}
	}
	cluster, mark, _ := strings.Cut(written[at+2:len(written)-1], " ")
	mark, ledger, _ := strings.Cut(mark, " ")
	watermark, err := time.Parse(stampLayout, mark)
	if err != nil {
		return written, Stamp{}
	}
	return written[:at], Stamp{Cluster: cluster, Watermark: watermark, Ledger: ledger}
}
