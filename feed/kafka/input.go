package kafka

import (
	"context"
	"maps"

	"github.com/unnest/unnest/internal/pipeline/message"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/table"
)

// Input returns an input that reads the topics up to where they end when the run
// begins. With the run option OnlyNew it goes on from the stored offsets, and
// otherwise it reads all that the topics hold.
//
// It fails where a topic does not exist, and where the cluster stays away for half a
// minute. notify, which may be nil, hears that it is waiting.
func Input(o Options, notify func(table.Note)) (source.Input, error) {
	s, err := o.check()
	if err != nil {
		return source.Input{}, err
	}
	resume := func(stored table.Stored) source.Rest {
		return &rest{settings: s, stored: stored, outage: outage{name: s.name, notify: notify}, progress: progress{}}
	}
	whole := func(ctx context.Context) (source.Blocks, error) { return resume(table.Stored{}).Open(ctx) }
	return source.Input{Name: s.name, Table: s.table(), Blocks: whole, Resume: resume, Waits: true}, nil
}

// rest is what the topics hold after their stored offsets.
type rest struct {
	*settings
	stored table.Stored
	outage outage
	reader *reader

	progress progress
	notes    []table.Note
}

func (r *rest) Open(ctx context.Context) (source.Blocks, error) {
	r.reader = newReader(ctx, r.settings, r.stored, &r.outage)
	r.reader.bounded = true
	return r, nil
}

func (r *rest) Next() (source.Block, error) {
	for {
		next, err := r.reader.next()
		if err != nil {
			return nil, err
		}
		maps.Copy(r.progress, next.progress(len(next.messages)))
		r.notes = table.AddNotes(r.notes, next.notes...)
		if len(next.messages) > 0 {
			return message.Block(next.messages), nil
		}
	}
}

func (r *rest) Close() error {
	r.reader.close()
	return nil
}

func (r *rest) Finish(change *table.CheckpointChange) []table.Note {
	r.progress.addTo(change)
	return r.notes
}
