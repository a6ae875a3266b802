package live

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/unnest/unnest/feed"
	"github.com/unnest/unnest/internal/pipeline/cut"
	"github.com/unnest/unnest/internal/pipeline/engine"
	"github.com/unnest/unnest/internal/plumbing/tempfile"
	"github.com/unnest/unnest/internal/spool"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/table"
)

// syncEvery is how often a pipe's spool is synced. A pipe takes no acknowledgements,
// so nothing waits for that, and a kill loses nothing that was written.
const syncEvery = 500 * time.Millisecond

// Pipe is the feed of one stream of JSON text, such as standard input. Its records
// go to a spool as soon as they are whole, and each tick takes them from there:
//
//	stream ─▶ intake ─▶ spool ─▶ Take
type Pipe struct {
	input   source.Input
	options Options
	// place has no folder if the spool is kept in memory.
	place feed.Spool

	spool *spool.Spool
	// opened is the same spool for Status, which may come before Start.
	opened  atomic.Pointer[spool.Spool]
	intake  *intake
	cancel  context.CancelFunc
	running sync.WaitGroup
	// notes have yet to be handed over.
	notes []table.Note
	// text is that of the last batch, unless it is huge and lies in the file parked.
	text   []byte
	parked *tempfile.File
}

// NewPipe returns the feed of an input that has text, for a run with those options.
// Without a folder for its spool, it holds only two batches, in memory.
func NewPipe(in source.Input, o Options, place feed.Spool) *Pipe {
	return &Pipe{input: in, options: o, place: place, notes: slices.Clone(in.Notes)}
}

// Start implements [feed.Feed]. A read of the stream may outlast the feed.
func (p *Pipe) Start(ctx context.Context, notify func(table.Note)) error {
	if err := p.openSpool(notify); err != nil {
		return err
	}
	p.opened.Store(p.spool)
	p.intake = newIntake(p.input, p.spool, p.options.Stop, cut.NewGrowing(cut.Options{
		Plan:        p.options.Plan,
		Name:        p.input.Name,
		Lines:       p.input.Lines,
		Framing:     p.input.Framing,
		LinesBefore: p.input.LinesBefore,
		Rejects:     p.options.Rejects != nil,
		MaxRecord:   cmp.Or(p.options.MaxRecordSize, engine.DefaultMaxRecordSize()),
	}))
	ctx, p.cancel = context.WithCancel(ctx)
	p.running.Go(func() { p.intake.run(ctx) })
	p.running.Go(func() { p.keepSynced(ctx) })
	return nil
}

func (p *Pipe) openSpool(notify func(table.Note)) (err error) {
	if p.place.Dir == "" {
		p.spool = spool.InMemory()
		return nil
	}
	p.spool, err = spool.Open(p.place, "pipe", notify)
	return err
}

func (p *Pipe) keepSynced(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(syncEvery):
		}
		if err := p.spool.Sync(); err != nil {
			p.spool.End(err)
			return
		}
	}
}

// Resume implements [feed.Feed].
func (p *Pipe) Resume(_ context.Context, stored table.Stored) error {
	return p.spool.Resume(stored.Checkpoint)
}

// Urgent implements [feed.Feed].
func (p *Pipe) Urgent() <-chan struct{} { return p.spool.Urgent() }

// Take implements [feed.Feed].
func (p *Pipe) Take(context.Context) (feed.Batch, error) {
	p.closeParked()
	records, end := p.spool.Read()
	text, err := p.join(records)
	if err != nil {
		return feed.Batch{}, err
	}
	if err := p.park(text); err != nil {
		return feed.Batch{}, err
	}
	batch := p.batch(text, text.stretches)
	batch.Notes = p.notes
	p.notes = nil
	if end != nil {
		batch.Notes = append(batch.Notes, p.intake.takeNotes()...)
	}
	return batch, end
}

// batch returns the batch of some stretches of a text.
func (p *Pipe) batch(text *joined, stretches []stretch) feed.Batch {
	var batch feed.Batch
	if len(stretches) == 0 {
		return batch
	}
	for _, s := range stretches {
		batch.Stretches = append(batch.Stretches, s.forRun(p.input))
	}
	p.spool.Track(&batch, func(count int) spool.Position { return text.positionOf(stretches[count-1].end()) })
	release := batch.Ack
	batch.Ack = func(count int) error {
		defer p.intake.keepPace()
		return release(count)
	}
	batch.Split = func(i int) feed.Batch { return p.batch(text, stretches[i].split(p.options.Rejects != nil)) }
	return batch
}

// Stop implements [feed.Feed].
func (p *Pipe) Stop() { p.intake.stop() }

// Status implements [feed.Feed].
func (p *Pipe) Status() feed.Status {
	opened := p.opened.Load()
	if opened == nil {
		return feed.Status{}
	}
	size, _ := opened.Size()
	if p.place.Dir == "" {
		return feed.Status{LagBytes: size}
	}
	return feed.Status{LagBytes: size, SpoolBytes: size}
}

// Close implements [feed.Feed].
func (p *Pipe) Close() error {
	p.cancel()
	p.running.Wait()
	p.closeParked()
	return p.spool.Close()
}
