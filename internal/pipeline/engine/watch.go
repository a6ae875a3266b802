package engine

import (
	"slices"
	"sync/atomic"

	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/pipeline/partition"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/internal/pipeline/shred"
)

// partitionWatch looks at rows while they are read, so that a run with too many
// partitions fails early and not at the end of its input. It may miss some, since
// [Dataset.Group] has the last word. It is safe for concurrent use.
type partitionWatch struct {
	set partition.Set
	// quiet counts the calls since one has found a new partition.
	quiet atomic.Int64
}

// sampleEvery is how seldom the watch looks while it finds nothing new.
const sampleEvery = 16

// look fails if there are too many partitions with those rows of t.
func (w *partitionWatch) look(p *profile.Profile, t *profile.Table, rows []byte) error {
	isRoot := t.SummariesOf == nil && t.Parent == nil && !t.IsOutside()
	if !isRoot || (w.quiet.Add(1)-1)%sampleEvery != 0 {
		return nil
	}
	before := len(w.set.Keys())
	finder := partition.NewFinder(&w.set, likelySources(p, t))
	for next := 0; next < len(rows); {
		start, end := row.Next(rows, next)
		if t.HasLinks() {
			start += shred.Links
		}
		if _, err := finder.Find(rows[start:end]); err != nil {
			return err
		}
		next = end
	}
	if len(w.set.Keys()) > before {
		w.quiet.Store(0)
	}
	return nil
}

// likelySources tells where the rows of a root have their partitions, before there is
// a layout. An entry that could mean several paths counts as null.
func likelySources(p *profile.Profile, t *profile.Table) []partition.Source {
	p.Lock()
	defer p.Unlock()
	sources := make([]partition.Source, len(p.Plan.PartitionBy))
	for i, by := range p.Plan.PartitionBy {
		sources[i].Unit = by.Unit
		if slots := slotsReadBy(p, t, by); len(slots) == 1 {
			sources[i].Slots = slots
		}
	}
	return sources
}

func slotsReadBy(p *profile.Profile, t *profile.Table, by plan.Partitioner) (slots []uint32) {
	for _, n := range p.Seen {
		if n.Table == t && n.Slot != 0 && by.Reads(n.Site) && !slices.Contains(slots, n.Slot) {
			slots = append(slots, n.Slot)
		}
	}
	return slots
}
