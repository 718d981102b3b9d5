package report

import (
	"regexp"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

var stampInText = regexp.MustCompile(maintenance.StampPattern)

// clock writes times in the reader's zone, with their offset, so that programs can still read them.
type clock struct{ zone *time.Location }

func (c clock) stamp(t *timestamppb.Timestamp) string {
	if t == nil {
		return ""
	}
	return t.AsTime().In(c.zone).Format(time.RFC3339)
}

// message moves the times within one of the server's messages.
func (c clock) message(text string) string {
	return stampInText.ReplaceAllStringFunc(text, func(stamp string) string {
		if t, err := time.Parse(time.RFC3339, stamp); err == nil {
			return t.In(c.zone).Format(time.RFC3339Nano)
		}
		return stamp
	})
}
