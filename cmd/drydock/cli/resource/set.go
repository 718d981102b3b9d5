package resource

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/proto/schema"
)

// Members are a set's resources, with the times at which they were created.
type Members map[string]*timestamppb.Timestamp

// Add takes in a resource, unless it is of a kind that is never deleted.
func (m Members) Add(name string, created *timestamppb.Timestamp) {
	if kind, err := OfName(name); err == nil && kind.Deleter != nil {
		m[name] = created
	}
}

// CreateTime returns when a resource was created, or nil.
func CreateTime(item proto.Message) *timestamppb.Timestamp {
	if dated, ok := item.(interface{ GetCreateTime() *timestamppb.Timestamp }); ok {
		return dated.GetCreateTime()
	}
	return nil
}

// ChangeSet lets change edit a set's members, and creates the set if need be.
func (a API) ChangeSet(ctx context.Context, name string, change func(Members)) (err error) {
	sets := v1.NewSetServiceClient(a.Conn)
	for range applyAttempts {
		var set *v1.Set
		set, err = sets.GetSet(ctx, &v1.GetSetRequest{Name: name})
		if err != nil && status.Code(err) != codes.NotFound {
			return err
		}
		members, fresh := Members{}, &v1.Set{Name: name, Etag: set.GetEtag()}
		for _, member := range set.GetMembers() {
			members[member.GetName()] = member.GetCreateTime()
		}
		change(members)
		for _, name := range slices.Sorted(maps.Keys(members)) {
			fresh.Members = append(fresh.Members, &v1.Set_Member{Name: name, CreateTime: members[name]})
		}
		kind, _ := OfName(name)
		if set == nil {
			_, err = a.Create(ctx, kind, fresh)
		} else {
			_, err = a.Update(ctx, kind, fresh, []string{"members"})
		}
		if code := status.Code(err); code != codes.Aborted && code != codes.AlreadyExists {
			break
		}
	}
	return err
}

// Leftover is a member of a set that its files no longer have.
type Leftover struct {
	Name string
	Kind *Kind
	// Live is the resource, or nil if the set has nothing left to do with it: it is gone, it has been made anew,
	// another set has it too, or it is the record of a window that is over.
	Live proto.Message
	// Running means that it is a window whose work has begun.
	Running bool
}

// Leftovers returns a set's members that are not among the wanted names, in the order in which to delete them.
func (a API) Leftovers(ctx context.Context, name string, wanted []string) (left []Leftover, err error) {
	kind, _ := OfName(name)
	sets, err := a.List(ctx, kind, Query{})
	if err != nil {
		return nil, err
	}
	var own []*v1.Set_Member
	others := map[string][]*timestamppb.Timestamp{}
	for _, item := range sets {
		if set, _ := item.(*v1.Set); set.GetName() == name {
			own = set.GetMembers()
		} else {
			for _, member := range set.GetMembers() {
				others[member.GetName()] = append(others[member.GetName()], member.GetCreateTime())
			}
		}
	}
	for _, member := range own {
		l := Leftover{Name: member.GetName()}
		if l.Kind, err = OfName(l.Name); err != nil {
			return nil, err
		}
		if slices.ContainsFunc(wanted, func(name string) bool { return strings.EqualFold(name, l.Name) }) {
			continue
		}
		live, err := a.Get(ctx, l.Kind, l.Name)
		if err != nil && status.Code(err) != codes.NotFound {
			return nil, err
		}
		same := func(t *timestamppb.Timestamp) bool { return proto.Equal(t, member.GetCreateTime()) }
		window, _ := live.(*v1.Window)
		if err == nil && same(CreateTime(live)) && !slices.ContainsFunc(others[l.Name], same) &&
			window.GetFinishTime() == nil {
			l.Live, l.Running = live, window.GetBeginTime() != nil || window.GetState() == v1.Window_RUNNING
		}
		left = append(left, l)
	}
	slices.SortStableFunc(left, func(a, b Leftover) int { return ApplyRank(b.Kind) - ApplyRank(a.Kind) })
	return left, nil
}

// Prune deletes a leftover, or cancels it if it is a window. Its etag keeps either from happening to one that has
// changed, as a window does when it begins.
func (a API) Prune(ctx context.Context, l Leftover, set string) (outcome string, err error) {
	method, outcome := l.Kind.Deleter, "pruned"
	request := schema.New(method.Input())
	if _, is := l.Live.(*v1.Window); is {
		method, outcome = schema.Method(v1.WindowService_CancelWindow_FullMethodName), "cancelled"
		request = &v1.CancelWindowRequest{Reason: "It is no longer in the files of the set " + path.Base(set) + "."}
	}
	schema.Set(request, "name", l.Name)
	schema.Set(request, "etag", schema.Text(l.Live, "etag"))
	_, err = a.Call(ctx, method, request)
	return outcome, err
}
