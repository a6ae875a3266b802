package cli

import (
	"cmp"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"

	"github.com/unnest/unnest/internal/pipeline/engine"
	"github.com/unnest/unnest/internal/plumbing/budget"
)

const (
	// codeMemory is what the program's own code takes. The collector does not count it.
	codeMemory = 32 << 20
	// leastHeap is the lowest limit that a run can work in.
	leastHeap = 24 << 20
)

// wantedHeap is the collector's limit while the data in use fits into it.
var wantedHeap atomic.Int64

var startWatching = sync.OnceFunc(func() {
	putOffFirstCollection()
	watchCollector(0)
})

// putOffFirstCollection lets the heap reach 48 MiB, and not 4, before it is first collected.
// The early collections find little but buffers that stay, and cost a small run a tenth of its time.
func putOffFirstCollection() {
	const patient = 1200
	usual := debug.SetGCPercent(patient)
	afterNextCollection(func() { debug.SetGCPercent(usual) })
}

// limitMemory has the garbage collector keep the process within f.memory.
func (f machineFlags) limitMemory() {
	memory := min(cmp.Or(f.memory, engine.DefaultMemory()), budget.Container())
	wantedHeap.Store(max(memory-codeMemory, leastHeap))
	debug.SetMemoryLimit(wantedHeap.Load())
	startWatching()
}

// watchCollector raises the limit when the data in use has filled it for several
// collections on end, as very many columns or a large record can. Keeping to the limit
// would then free nothing, and make the run many times slower. It lowers the limit again
// once that data is gone. fruitless counts those collections so far.
func watchCollector(fruitless int) {
	const patience = 4
	afterNextCollection(func() {
		live, goal := heapSizes()
		hasRoom := goal > live+live/16
		switch {
		case live < wantedHeap.Load()/4:
			debug.SetMemoryLimit(wantedHeap.Load())
			watchCollector(0)
		case hasRoom:
			watchCollector(0)
		case fruitless+1 < patience:
			watchCollector(fruitless + 1)
		default:
			limit := debug.SetMemoryLimit(-1) // A negative limit only reads the present one.
			raised := max(limit, live) + live/8
			debug.SetMemoryLimit(max(limit, min(raised, budget.Container()-codeMemory)))
			watchCollector(0)
		}
	})
}

// afterNextCollection calls f once the collector has freed an object that nothing refers to.
func afterNextCollection(f func()) {
	runtime.AddCleanup(new(*byte), func(f func()) { f() }, f)
}

// heapSizes returns the bytes in use, and the size at which the next collection is due.
func heapSizes() (live, goal int64) {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/heap/goal:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64()), int64(samples[1].Value.Uint64())
}
