package unnest

import (
	"cmp"
	"context"
	"io"
	"time"

	"github.com/unnest/unnest/feed"
	"github.com/unnest/unnest/internal/command/live"
	"github.com/unnest/unnest/internal/govalue"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/spec"
	"github.com/unnest/unnest/table"
)

// LiveOptions are the settings of [Normalizer.Live]. Zero values are the defaults.
type LiveOptions struct {
	// RunOptions hold for each tick, but MaxRejects counts over the whole feed.
	RunOptions
	// Every is the time between ticks; a second by default.
	Every time.Duration
	// Stop, once closed, ends the feed after its complete records are written.
	// A cancelled context ends it at once, without them.
	Stop <-chan struct{}
	// First, if set, takes the first rows in place of the feed's sink. It is for
	// a sink that replaces what the destination holds, or fails if it holds any.
	First Sink
	// Spool keeps the records of a reader or an input on disk until they are
	// committed. Without a folder they wait in memory. A [feed.Feed] has its own.
	Spool feed.Spool
	// MaxWait is the longest wait for a destination that is away; no limit by default.
	MaxWait time.Duration
	// Notify, if set, is called with each note when it first comes up, and at the
	// end with each whose count has changed since. It is also told of each wait for
	// the destination or a broker. Calls may come from any goroutine, one at a time.
	Notify func(table.Note)
	// Monitor, if set, tells how the run is doing.
	Monitor *Monitor
}

// Monitor tells any goroutine what one call of [Normalizer.Live] has committed, and how
// far its feed is behind. Its zero value is ready:
//
//	progress, status := monitor.Read()
type Monitor = live.Monitor

// Files is a live feed of files that appear, grow and are rotated. Where the sink keeps
// a checkpoint, each record is loaded once, as under [RunOptions.OnlyNew].
type Files struct {
	// Names are files, directories and globs, as paths or URLs. They need not exist yet.
	Names []string
	// Options say how they are found and read.
	Options source.Options
}

// Live follows a [feed.Feed], [Files], or JSON text as an [io.Reader] or one [Input], and at
// each tick appends the records that have become complete to sink. That must be
// a database or a directory of parts that appends or merges, or a [LiveStream].
// While a database or a directory is away, Live waits and tries again.
//
// The report adds up the ticks, and comes with an error too once the feed has
// started. The records before a bad one are written; to find those, and to try a
// tick again, custom steps may see them more than once. A read of the text may be
// waiting when Live returns.
func (n *Normalizer) Live(ctx context.Context, from any, sink Sink, o LiveOptions) (*Report, error) {
	options := live.Options{
		RunOptions: o.RunOptions,
		Plan:       n.plan,
		Sink:       sink,
		First:      o.First,
		Every:      cmp.Or(o.Every, time.Second),
		MaxWait:    o.MaxWait,
		Stop:       o.Stop,
		Notify:     o.Notify,
		Monitor:    o.Monitor,
	}
	var followed feed.Feed
	switch from := from.(type) {
	case feed.Feed:
		followed = from
	case Files:
		if len(from.Names) == 0 {
			return nil, table.Usagef("there are no files to follow")
		}
		followed = live.NewFiles(from.Names, from.Options, options)
	default:
		input, err := liveInput(from)
		if err != nil {
			return nil, err
		}
		options.Table = cmp.Or(o.Table, input.Table)
		followed = live.NewPipe(input, options, o.Spool)
	}
	if err := n.checkLive(sink, o); err != nil {
		return nil, err
	}
	return live.Run(ctx, followed, options)
}

// liveInput returns the one input of JSON text that from stands for.
func liveInput(from any) (Input, error) {
	inputs, err := govalue.Inputs(from, false)
	switch {
	case err != nil:
		return Input{}, err
	case len(inputs) != 1:
		return Input{}, table.Usagef("a live feed is one input, not %d", len(inputs))
	case inputs[0].Text == nil:
		return Input{}, table.Usagef("%s: a live feed must be JSON text", inputs[0].Name)
	}
	return inputs[0], nil
}

func (n *Normalizer) checkLive(sink Sink, o LiveOptions) error {
	switch {
	case n.spec.DropNAColumns:
		return table.Usagef("drop_na_columns needs all the data, which a live feed never has")
	case o.OnlyNew:
		return table.Usagef("option `only_new` is for a run that ends, and not for a live feed")
	case o.Every < 0:
		return table.Usagef("the time between ticks cannot be negative")
	case o.Spool.Max < 0:
		return table.Usagef("the size of the spool cannot be negative")
	}
	if stream, ok := sink.(*live.Stream); ok {
		return stream.Check(n.spec.Schema != nil && n.spec.Conform != spec.ConformExtend)
	}
	return nil
}

// LiveStream returns a sink for one call of [Normalizer.Live] that writes to w.
// format is text.NDJSON, or text.CSV where a schema settles the columns.
func LiveStream(w io.Writer, format table.Format) Sink { return live.NewStream(w, format) }
