// Package heapfloor keeps the garbage collector from running all the time while the heap is small.
//
// Go collects whenever the heap has doubled. With a few megabytes live, a burst of requests then
// causes a collection every few dozen of them. A higher GOGC would cure that too, but at the price of
// memory on the large clusters, where it is scarce.
package heapfloor

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	floor          = 64 << 20
	defaultPercent = 100
	// smallestGoal is the runtime's own floor at defaultPercent. It grows with the percentage.
	smallestGoal = 4 << 20
)

// Keep lets the heap grow to 64 MiB between collections from now on, unless GOGC is set. A heap that
// would grow further anyway is collected as usual, and GOMEMLIMIT still applies.
func Keep() {
	if os.Getenv("GOGC") == "" {
		adjust(defaultPercent)
	}
}

// adjust runs again after each collection.
func adjust(current int) {
	sizes := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}, {Name: "/gc/scan/globals:bytes"}}
	metrics.Read(sizes)
	live, roots := sizes[0].Value.Uint64(), sizes[1].Value.Uint64()+sizes[2].Value.Uint64()
	// The runtime's goal is live + (live + roots) × percent.
	percent := defaultPercent
	if live < floor {
		percent = int(min(max(100*(floor-live)/max(live+roots, 1), defaultPercent), defaultPercent*floor/smallestGoal))
	}
	if percent != current {
		debug.SetGCPercent(percent)
	}
	// A pointer keeps the object out of the runtime's batches of tiny ones, which may never be freed.
	runtime.AddCleanup(new(*byte), adjust, percent)
}
