package kube

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

func heap() runtime.MemStats {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats
}

// Each pod has a postponement of its own, under its namespace's hours.
func TestWishesCostLittleMemoryForEachPod(t *testing.T) {
	const pods, most = 1000, 2048
	for _, hours := range []string{"* 9-17 * * MON-FRI 1m", strings.Repeat("* * * * * 1s;", 8)} {
		inv, before := inventory.New(), heap()
		inv.SetWishes("shop", wishesIn(map[string]string{maintenance.AvoidHours: hours}))
		for i := range pods {
			inv.PutPod(trimPod(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{
				Namespace: "shop", Name: fmt.Sprint("job-", i),
				Annotations: map[string]string{maintenance.PostponeUntil: maintenance.Stamp(time.Unix(int64(i), 0))},
			}}))
		}
		if each := (int64(heap().HeapAlloc) - int64(before.HeapAlloc)) / pods; each > most {
			t.Errorf("under %q a pod keeps %d bytes, want at most %d", hours, each, most)
		}
		runtime.KeepAlive(inv)
	}
}

func TestManyEmptyDirsCostNoMoreThanTheirNames(t *testing.T) {
	pod := &corev1.Pod{}
	for i := range 3000 {
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{
			Name: fmt.Sprintf("v%062d", i), VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}},
		})
	}
	before := heap()
	trimPod(pod)
	if used := (heap().TotalAlloc - before.TotalAlloc) >> 20; used > 10 {
		t.Errorf("reading one pod with 190 KB of volume names allocates %d MiB", used)
	}
}

func TestAVolumeCalledTIsNotAllVolumes(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"t", "1"} {
		if wishesIn(map[string]string{maintenance.ScratchVolumes: name}).IsScratch("database") {
			t.Errorf("naming the volume %q gives up the data of all the others", name)
		}
	}
}

// The scheduler stops at the first Event that fails, and begins with the same one next time. 400 is what an admission
// webhook's denial has if it names no code.
func TestAnEventThatAWebhookDeniesIsGivenUp(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "admission webhook denied the request", http.StatusBadRequest)
	}))
	defer server.Close()
	clientset, err := kubernetes.NewForConfig(&rest.Config{Host: server.URL})
	must(t, err)
	notice := &maintenance.OwnerNotice{Workload: &maintenance.Workload{Namespace: "shop"}}
	must(t, (&Client{clientset: clientset}).TellOwners(t.Context(), us, notice))
}
