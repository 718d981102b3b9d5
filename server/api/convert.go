package api

import (
	"math"
	"time"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/store/listing"
)

// In all of these, the domain's zero value is the API's absent field.

func timeToProto(t time.Time) *timestamppb.Timestamp {
	if t.IsZero() {
		return nil
	}
	return timestamppb.New(t)
}

func timeFromProto(t *timestamppb.Timestamp) time.Time {
	if t == nil {
		return time.Time{}
	}
	return t.AsTime()
}

func durationToProto(d time.Duration) *durationpb.Duration {
	if d == 0 {
		return nil
	}
	return durationpb.New(d)
}

func count(n int) int32 { return int32(min(max(n, math.MinInt32), math.MaxInt32)) }

type protoEnum interface {
	~int32
	protoreflect.Enum
}

// enumToProto goes by name: the domain's constants are spelled as the API's values.
func enumToProto[E protoEnum, S ~string](name S) E {
	var unspecified E
	return E(enumNumber(unspecified.Descriptor(), string(name)))
}

func enumFromProto[S ~string, E protoEnum](value E) S {
	return S(enumName(value.Descriptor(), value.Number()))
}

func enumNumber(enum protoreflect.EnumDescriptor, name string) protoreflect.EnumNumber {
	if value := enum.Values().ByName(protoreflect.Name(name)); value != nil {
		return value.Number()
	}
	return 0
}

// enumName takes only the numbers that CheckRequest lets through.
func enumName(enum protoreflect.EnumDescriptor, number protoreflect.EnumNumber) string {
	if number == 0 {
		return ""
	}
	return string(enum.Values().ByNumber(number).Name())
}

func each[From, To any](items []From, convert func(From) To) []To {
	var converted []To
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

func blockerToProto(b maintenance.Blocker) *v1.Blocker { return messageOf[*v1.Blocker](b) }

func fieldChangeToProto(c maintenance.FieldChange) *v1.FieldChange {
	return messageOf[*v1.FieldChange](c)
}

type listRequest interface {
	GetFilter() string
	GetPageSize() int32
	GetPageToken() string
}

func queryOf(req listRequest) listing.Query {
	query := listing.Query{Filter: req.GetFilter(), PageSize: int(req.GetPageSize()), PageToken: req.GetPageToken()}
	if ordered, ok := req.(interface{ GetOrderBy() string }); ok {
		query.OrderBy = ordered.GetOrderBy()
	}
	return query
}

// idOf reads the name in a request. An ID that could not exist is simply not found.
func idOf(collection, name string) (string, error) {
	id := maintenance.IDIn(collection, name)
	if id == "" {
		return "", maintenance.InvalidField("name", name, "is required", collection+"/example")
	}
	return id, nil
}
