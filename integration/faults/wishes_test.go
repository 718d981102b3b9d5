package faults_test

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/drydock-k8s/drydock/integration/faults/checker"
)

const (
	postponeUntil = "drydock.dev/postpone-until"
	maxOwnerDelay = 5 * time.Second
)

// wishes is the traffic of an owner who asks that a pod stay.
type wishes struct{ tenant }

func (r *round) newWishes() wishes {
	return wishes{r.newTenant("batch", map[string]string{postponeUntil: "2099-01-01T00:00:00Z"},
		object{"maxOwnerDelay": maxOwnerDelay.String()})}
}

// keepWishing takes turns between a wish that runs out, and one that is shortened so that it can be granted.
func (o wishes) keepWishing() {
	for n := 0; (n < 2 || !o.calm.Load()) && o.ctx.Err() == nil; n++ {
		id, pod := fmt.Sprintf("wish-%d", n), o.pod()
		wish := &checker.Wish{Pod: pod.Name, Until: time.Now().Add(maxOwnerDelay), RunsOut: n%2 == 0}
		if !wish.RunsOut {
			wish.Until = wish.Until.Add(-time.Second).Truncate(time.Second)
			patch := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: %q}}}`,
				postponeUntil, wish.Until.Format(time.RFC3339))
			_, err := o.pool.Cluster.Client.CoreV1().Pods(pod.Namespace).Patch(o.ctx,
				pod.Name, types.MergePatchType, patch, metav1.PatchOptions{})
			o.check(err)
		}
		w := &checker.Window{Wish: wish}
		o.move(id, &pod, w)
		o.seeThrough(id, w)
		wish.Overridden = o.events(id).Get(`events.#(type=="task.wish_overridden").time`).Time()
	}
}
