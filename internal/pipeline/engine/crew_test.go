package engine

import (
	"testing"
	"testing/synctest"
)

func TestTheCrewFollowsTheMemory(t *testing.T) {
	var o Options
	o.Threads, o.Memory = 64, 256<<20
	var c crew
	workers := []*worker{{}}
	c.start(&o, workers[0])
	narrow, wide := goroutineMemory(defaultChunkSize, 20), goroutineMemory(defaultChunkSize, 9000)
	c.charge(workers[0], narrow)
	for c.hire(narrow) {
		workers = append(workers, &worker{charged: narrow})
	}
	if c.size() != 18 {
		t.Errorf("narrow records get %d workers", c.size())
	}
	for _, w := range workers {
		c.charge(w, wide)
	}
	for _, w := range workers {
		c.dismiss(w)
	}
	if c.size() != 3 {
		t.Errorf("wide records keep %d workers", c.size())
	}
}

func TestLargeRecordsWaitForRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const size = 50 << 20
		room := largeRecordMemory(size)
		var o oversize
		first, second := o.reserve(nil, size, room), o.reserve(nil, size, room)
		var third *sharedWorkspace
		go func() { third = o.reserve(nil, size, room) }()
		o.reserve(first, 10*size, room) // The largest may always grow.
		synctest.Wait()
		if third != nil {
			t.Fatal("three records are read at once")
		}
		o.giveBack(second, workspace{})
		synctest.Wait()
		if third != second {
			t.Error("the third record has not got the workspace of the second")
		}
	})
}
