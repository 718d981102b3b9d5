package simulation

import (
	"errors"
	"flag"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
)

var (
	histories = flag.Uint64("histories", 150, "how many histories to play")
	firstSeed = flag.Uint64("first-seed", 1, "the seed of the first history")
	replay    = flag.Uint64("seed", 0, "play only this history, and print its trace")
)

func TestHistories(t *testing.T) {
	t.Parallel()
	if *replay != 0 {
		if err := Run(*replay, func(line string) { fmt.Println(line) }); err != nil {
			t.Fatal(err)
		}
		return
	}
	var (
		played  atomic.Uint64
		workers sync.WaitGroup
		mutex   sync.Mutex
		broken  = map[string]int{}
	)
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for n := played.Add(1); n <= *histories; n = played.Add(1) {
				seed := *firstSeed + n - 1
				var violation *ViolationError
				if !errors.As(Run(seed, nil), &violation) {
					continue
				}
				mutex.Lock()
				if broken[violation.Check]++; broken[violation.Check] <= 5 {
					t.Errorf("%v\nreplay: go test ./scheduler/planner/simulation -run TestHistories -seed %d",
						violation, seed)
				}
				mutex.Unlock()
			}
		})
	}
	workers.Wait()
	t.Logf("%d histories from seed %d; violations: %v", *histories, *firstSeed, broken)
}

func TestAHistoryFollowsFromItsSeed(t *testing.T) {
	t.Parallel()
	trace := func(seed uint64) (lines []string) {
		_ = Run(seed, func(line string) { lines = append(lines, line) })
		return lines
	}
	for seed := range uint64(10) {
		if first := trace(seed); len(first) == 0 || !slices.Equal(first, trace(seed)) {
			t.Errorf("seed %d gives two histories, or none", seed)
		}
	}
}
