package heapfloor

import (
	"runtime"
	"runtime/metrics"
	"testing"
)

func read(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func TestOnlyASmallHeapGetsMoreRoom(t *testing.T) {
	percent := func() uint64 { return read("/gc/gogc:percent") }
	given := percent()
	t.Setenv("GOGC", "50")
	if Keep(); percent() != given {
		t.Errorf("with GOGC set, the percentage went from %d to %d", given, percent())
	}
	t.Setenv("GOGC", "")
	Keep()
	atFloor := func() bool { goal := read("/gc/heap/goal:bytes"); return goal > floor*9/10 && goal < floor*11/10 }
	usual := func() bool { return percent() == defaultPercent }
	for _, step := range []struct {
		live  int
		holds func() bool
	}{{0, atFloor}, {floor / 4, atFloor}, {floor * 3 / 4, usual}, {floor / 8, atFloor}, {2 * floor, usual}, {0, atFloor}} {
		held := make([]byte, step.live)
		runtime.GC()
		// The adjustment follows a collection on another goroutine.
		for tries := 0; !step.holds(); tries++ {
			if runtime.GC(); tries == 1000 {
				t.Fatalf("with %d bytes live, the goal is %d at %d%%", step.live, read("/gc/heap/goal:bytes"), percent())
			}
		}
		runtime.KeepAlive(held)
	}
}
