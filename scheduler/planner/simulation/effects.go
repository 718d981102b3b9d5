package simulation

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
)

// latest bounds how long after its sender has given up a request can still take effect.
const latest = 20 * time.Second

// start sends an effect on its way. It may be refused, take effect and lose its answer, or take effect
// long after it has been given up.
func (l *loop) start(e effect.Effect) {
	c, key := l.c, e.Key()
	l.outcomes[key] = l.outcomes[key].Started(e, c.now)
	if run, isRun := e.(effect.RunAction); isRun {
		l.call(run)
		return
	}
	request, sent := c.request(e), c.now
	c.after(c.latency(), func() {
		answer, node := effect.Answer{Error: "no answer"}, (*inventory.Node)(nil)
		_, isEviction := e.(effect.RemovePod)
		if isEviction {
			answer = effect.Answer{
				Eviction: inventory.EvictionAnswer{Verdict: inventory.EvictionFailed, Message: "no answer"},
			}
		}
		_, isGate := e.(effect.ReadGate)
		switch luck := c.rand.Float64(); {
		case isEviction && c.evictionDelay > 0:
			c.after(c.evictionDelay, func() { request() })
		case c.down && !isGate || luck < c.trouble/3:
			c.detail("%s: a request for %v is refused", c.id, key)
		case luck < 2*c.trouble/3:
			c.detail("%s: the answer for %v is lost", c.id, key)
			request()
		case luck < c.trouble:
			c.after(c.upTo(latest), func() {
				c.detail("%s: a request for %v from %s arrives late", c.id, key, sent.Format(time.TimeOnly))
				request()
			})
		default:
			answer, node = request()
		}
		l.later(c.latency(), func() {
			l.learn(node)
			l.ended(key, answer)
		})
	})
}

func (l *loop) ended(key effect.Key, answer effect.Answer) {
	l.outcomes[key] = l.outcomes[key].Ended(answer, l.c.now)
	l.ring()
}

// request returns what the other side does when the effect reaches it. Its answer may carry a node.
func (c *cluster) request(e effect.Effect) func() (effect.Answer, *inventory.Node) {
	switch e := e.(type) {
	case effect.WriteNode:
		return func() (effect.Answer, *inventory.Node) { return c.writeNode(e) }
	case effect.RemovePod:
		return func() (effect.Answer, *inventory.Node) {
			return effect.Answer{Eviction: c.evict(e.Pod, e.Force)}, nil
		}
	case effect.LookAt:
		return func() (effect.Answer, *inventory.Node) {
			look := &inventory.Look{Node: c.truth.Nodes[e.Node]}
			if e.Node == "" {
				look.ServerVersion = c.version
			}
			if look.Node != nil {
				look.Pods = slices.Clone(c.truth.PodsOn(e.Node))
			}
			return effect.Answer{Look: look}, look.Node
		}
	}
	for _, f := range c.features {
		if f.request == nil {
			continue
		}
		if request := f.request(c, e); request != nil {
			return func() (effect.Answer, *inventory.Node) { return request(), nil }
		}
	}
	panic(fmt.Sprintf("no feature of the simulation performs a %T", e))
}

func (c *cluster) writeNode(write effect.WriteNode) (effect.Answer, *inventory.Node) {
	before := c.truth.Nodes[write.Node.Name]
	if before == nil || before.Version != write.Node.Version {
		return effect.Answer{Outdated: true}, nil
	}
	after := c.editNode(before.Name, func(node *inventory.Node) {
		if len(write.Conditions) == 0 {
			patchNode(node, write.Patch)
		}
		for _, condition := range write.Conditions {
			setCondition(node, condition)
		}
	})
	if c.log != nil {
		c.say("%s/%s: %s", c.id, after.Name, describeWrite(before, after))
	}
	c.checker.see(written{c: c, before: before, after: after})
	return effect.Answer{}, after
}

func describeWrite(before, after *inventory.Node) string {
	var parts []string
	flag := func(was, is bool, on, off string) {
		if is && !was {
			parts = append(parts, on)
		} else if was && !is {
			parts = append(parts, off)
		}
	}
	_, wasSteered := before.SteeredBy()
	_, steered := after.SteeredBy()
	flag(before.Claim != nil, after.Claim != nil, "claimed", "unclaimed")
	flag(before.Unschedulable, after.Unschedulable, "cordoned", "uncordoned")
	flag(wasSteered, steered, "tainted", "untainted")
	for _, condition := range after.Conditions {
		if old := before.Condition(condition.Type); old == nil || old.Status != condition.Status {
			parts = append(parts, fmt.Sprintf("%s=%s", condition.Type, condition.Status))
		}
	}
	if len(parts) == 0 {
		return "reworded"
	}
	return strings.Join(parts, ", ")
}
