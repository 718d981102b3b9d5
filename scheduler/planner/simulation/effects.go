package simulation

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/scheduler/planner"
)

// latest bounds how long after its sender has given up a request can still take effect.
const latest = 20 * time.Second

// start sends an effect on its way. It may be refused, take effect and lose its answer, or take effect
// long after it has been given up.
func (l *loop) start(effect planner.Effect) {
	c, key := l.c, effect.Key()
	l.outcomes[key] = l.outcomes[key].Started(effect, c.now)
	if run, isRun := effect.(planner.RunAction); isRun {
		l.call(run)
		return
	}
	request, sent := c.request(effect), c.now
	c.after(c.latency(), func() {
		answer, node := planner.Answer{Error: "no answer"}, (*inventory.Node)(nil)
		if _, isEviction := effect.(planner.RemovePod); isEviction {
			answer = planner.Answer{Eviction: inventory.EvictionAnswer{Verdict: inventory.EvictionFailed, Message: "no answer"}}
		}
		_, isGate := effect.(planner.ReadGate)
		switch luck := c.rand.Float64(); {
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

func (l *loop) ended(key planner.Key, answer planner.Answer) {
	l.outcomes[key] = l.outcomes[key].Ended(answer, l.c.now)
	l.ring()
}

// request returns what the other side does when the effect reaches it. Its answer may carry a node.
func (c *cluster) request(effect planner.Effect) func() (planner.Answer, *inventory.Node) {
	switch effect := effect.(type) {
	case planner.WriteNode:
		return func() (planner.Answer, *inventory.Node) { return c.writeNode(effect) }
	case planner.RemovePod:
		return func() (planner.Answer, *inventory.Node) {
			return planner.Answer{Eviction: c.evict(effect.Pod, effect.Force)}, nil
		}
	case planner.LookAt:
		return func() (planner.Answer, *inventory.Node) {
			look := &inventory.Look{Node: c.truth.Nodes[effect.Node]}
			if effect.Node == "" {
				look.ServerVersion = c.version
			}
			if look.Node != nil {
				look.Pods = slices.Clone(c.truth.PodsOn(effect.Node))
			}
			return planner.Answer{Look: look}, look.Node
		}
	}
	for _, f := range c.features {
		if f.request == nil {
			continue
		}
		if request := f.request(c, effect); request != nil {
			return func() (planner.Answer, *inventory.Node) { return request(), nil }
		}
	}
	panic(fmt.Sprintf("no feature of the simulation performs a %T", effect))
}

func (c *cluster) writeNode(write planner.WriteNode) (planner.Answer, *inventory.Node) {
	before := c.truth.Nodes[write.Node.Name]
	if before == nil || before.Version != write.Node.Version {
		return planner.Answer{Outdated: true}, nil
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
	return planner.Answer{}, after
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
