package live

import (
	"bytes"
	"hash/maphash"
	"io"
)

// rejectsOnce passes the bad records of the ticks on, but not a second time where a
// tick is tried again. They are written before the commit, so that none can be lost,
// and a tick that fails has therefore often written them already.
//
// It goes by the lines, because the next try may have more records than the last.
type rejectsOnce struct {
	to   io.Writer
	seed maphash.Seed
	// uncommitted counts, by their hash, the lines that were passed on and whose
	// records have not been committed. seen counts those of the present try.
	uncommitted, seen map[uint64]int
}

func newRejectsOnce(to io.Writer) *rejectsOnce {
	return &rejectsOnce{to: to, seed: maphash.MakeSeed(), uncommitted: map[uint64]int{}}
}

// beginTry starts a try at a tick.
func (r *rejectsOnce) beginTry() { r.seen = map[uint64]int{} }

// Write takes whole lines.
func (r *rejectsOnce) Write(lines []byte) (int, error) {
	var fresh []byte
	var hashes []uint64
	for line := range bytes.Lines(lines) {
		hash := maphash.Bytes(r.seed, line)
		r.seen[hash]++
		if r.seen[hash] > r.uncommitted[hash] {
			fresh = append(fresh, line...)
			hashes = append(hashes, hash)
		}
	}
	if len(fresh) == 0 {
		return len(lines), nil
	}
	if _, err := r.to.Write(fresh); err != nil {
		return 0, err
	}
	for _, hash := range hashes {
		r.uncommitted[hash]++
	}
	return len(lines), nil
}

// committed forgets the lines of the last try, which will not come again.
func (r *rejectsOnce) committed() {
	for hash, count := range r.seen {
		r.uncommitted[hash] -= count
		if r.uncommitted[hash] <= 0 {
			delete(r.uncommitted, hash)
		}
	}
}
