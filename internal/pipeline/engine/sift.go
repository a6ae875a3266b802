package engine

import (
	"context"
	"slices"

	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/pipeline/drift"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/internal/pipeline/shred"
	"github.com/unnest/unnest/internal/plumbing/cacheline"
	"github.com/unnest/unnest/table"
)

const noSieve = -1

// Sift reads the rows of t back, and offers each sieve the cells of its slots.
func (d *Dataset) Sift(ctx context.Context, t *profile.Table, sieves []*drift.Sieve) error {
	sieveOfSlot := slices.Repeat([]int32{noSieve}, t.Slots)
	for i, sieve := range sieves {
		for _, slot := range sieve.Slots {
			sieveOfSlot[slot] = int32(i)
		}
	}
	newSampler := func() batchHandler {
		return &sampler{
			hasLinks:    t.HasLinks(),
			sieves:      sieves,
			sieveOfSlot: sieveOfSlot,
			samples:     cacheline.Own[drift.Sample](len(sieves)),
		}
	}
	rows := d.rowsOf(t, func(slot int32) bool { return sieveOfSlot[slot] != noSieve })
	return d.eachBatch(ctx, rows, defaultBatchBytes, newSampler, nil)
}

// sampler takes a sample for each sieve from the batches of one goroutine.
type sampler struct {
	// hasLinks is set in a child table or a tree, whose rows start with links to their parents.
	hasLinks    bool
	sieves      []*drift.Sieve
	sieveOfSlot []int32
	samples     []drift.Sample
}

func (s *sampler) prepare(b batch) error {
	data := b.buffers.loaded
	for next := 0; next < len(data); {
		start, end := row.Next(data, next)
		if s.hasLinks {
			start += shred.Links
		}
		s.sampleRow(data, start, end)
		next = end
	}
	return nil
}

func (s *sampler) sampleRow(data []byte, at, rowEnd int) {
	for at < rowEnd {
		slot, tag, start, end := row.Cell(data, at)
		at = end
		i := s.sieveOfSlot[slot]
		if i != noSieve && table.Tag(tag) > table.TagNull {
			s.samples[i].Add(&s.sieves[i].Reading, table.Cell{Tag: table.Tag(tag), Text: data[start:end]})
		}
	}
}

// finish may change the sieves, since batches finish one at a time and in order.
func (s *sampler) finish() error {
	for i, sieve := range s.sieves {
		sieve.Offer(&s.samples[i])
	}
	return nil
}
