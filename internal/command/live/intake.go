package live

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/unnest/unnest/feed"
	"github.com/unnest/unnest/internal/pipeline/cut"
	"github.com/unnest/unnest/internal/spool"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/table"
)

const (
	readSize = 256 << 10
	// grace is how long a pipe that was told to stop waits for text that is already
	// on its way, and how long one that was cut off waits to be told.
	grace = 200 * time.Millisecond
	// usualLead is how far the intake runs ahead of a destination that is taking rows.
	// A larger lead would gain nothing, and would send all text to the disk.
	usualLead = 3 * feed.BatchBytes
	// stall is the time without a commit after which the intake no longer holds back.
	stall = time.Second
	// hugeStall takes its place after a huge record, beside which memory has no room for another.
	hugeStall = 30 * time.Second
)

// intake moves the records of a stream into a spool, also while a tick is being written.
type intake struct {
	input source.Input
	spool *spool.Spool
	text  *cut.Growing
	// told is closed when the run is told to stop, and stopping when it has stopped the feed.
	told     <-chan struct{}
	stopping chan struct{}
	// done is closed when nothing more will be written, and notes is complete.
	done  chan struct{}
	notes []table.Note
	// committed has a signal after a commit.
	committed chan struct{}
	// spooledHuge is set from a huge record until the intake has held back for it.
	spooledHuge atomic.Bool

	frames spool.Frames
	// unfinished is the size of the record that the last cut has left, and added
	// what has come since.
	unfinished, added int
}

// chunk is the result of one read.
type chunk struct {
	text []byte
	err  error
}

func newIntake(in source.Input, to *spool.Spool, told <-chan struct{}, text *cut.Growing) *intake {
	return &intake{
		input: in, spool: to, text: text, told: told,
		stopping: make(chan struct{}), done: make(chan struct{}), committed: make(chan struct{}, 1),
	}
}

// run goes on until the stream ends, ctx does or the feed is stopped.
func (in *intake) run(ctx context.Context) {
	defer close(in.done)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-in.stopping:
			time.AfterFunc(grace, cancel)
		case <-ctx.Done():
		}
	}()

	chunks := make(chan chunk)
	go in.read(ctx, chunks)
	in.spool.End(in.spoolChunks(ctx, chunks))
}

// stop returns once the last whole record is in the spool.
func (in *intake) stop() {
	close(in.stopping)
	<-in.done
}

// takeNotes returns the notes once, after the intake has ended.
func (in *intake) takeNotes() []table.Note {
	select {
	case <-in.done:
	case <-time.After(grace): // It is the spool that has failed.
		return nil
	}
	notes := in.notes
	in.notes = nil
	return notes
}

// read has a goroutine of its own, as nothing can cut a read short.
func (in *intake) read(ctx context.Context, chunks chan<- chunk) {
	send := func(c chunk) bool {
		select {
		case chunks <- c:
			return c.err == nil
		case <-ctx.Done():
			return false
		}
	}
	text, err := in.input.Text(ctx)
	if err != nil {
		send(chunk{err: err})
		return
	}
	defer text.Close()

	// One buffer is filled while the other is being spooled.
	buffer, spare := make([]byte, readSize), make([]byte, readSize)
	// What an earlier run has left must not hold up the producer either.
	keepsPace := false
	for in.spool.AwaitRoom(ctx) == nil {
		keepsPace = in.holdBack(ctx, keepsPace)
		n, err := text.Read(buffer)
		if !send(chunk{buffer[:n], err}) {
			return
		}
		buffer, spare = spare, buffer
	}
}

// keepPace tells the intake of a commit.
func (in *intake) keepPace() {
	select {
	case in.committed <- struct{}{}:
	default:
	}
}

// holdBack waits for a commit if the intake is well ahead of a destination that
// keeps pace. It reports whether the destination still does.
func (in *intake) holdBack(ctx context.Context, keepsPace bool) bool {
	patience := stall
	if in.spooledHuge.Swap(false) {
		patience, keepsPace = hugeStall, true
	}
	if size, _ := in.spool.Size(); size < usualLead {
		return true
	}
	// After an outage the spool holds far more, and the producer must not wait for
	// all of that. So there is no holding back until the lead is a usual one again.
	if !keepsPace {
		return false
	}
	for {
		select {
		case <-in.committed:
			if size, _ := in.spool.Size(); size < usualLead {
				return true
			}
		case <-time.After(patience):
			return false
		case <-ctx.Done():
			return false
		}
	}
}

// spoolChunks returns why no more records will follow.
func (in *intake) spoolChunks(ctx context.Context, chunks <-chan chunk) error {
	// quiet fires when text that has not been cut has had nothing added for a while.
	var quiet <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return in.endEarly(ctx)
		case <-quiet:
		case c := <-chunks:
			in.text.Add(c.text)
			in.added += len(c.text)
			if c.err != nil {
				return in.end(ctx, c.err)
			}
			// Each cut looks at an unfinished record from its start, so a huge one must
			// have grown by a good part before it is worth another look.
			if in.unfinished > readSize && in.added < in.unfinished/2 {
				quiet = time.After(grace / 4)
				continue
			}
		}
		quiet = nil
		if err := in.spoolPiece(ctx, in.text.Take); err != nil {
			return err
		}
	}
}

// end deals with the end of the stream, which is io.EOF or a failure.
func (in *intake) end(ctx context.Context, reason error) error {
	if err := in.spoolPiece(ctx, in.text.Take); err != nil {
		return err
	}
	failed := reason != io.EOF //nolint:errorlint // Readers never wrap it.
	if (failed || in.unfinished > 0) && in.stopsSoon() {
		return in.endEarly(ctx)
	}
	if failed {
		return fmt.Errorf("%s: %w", in.input.Name, reason)
	}
	return cmp.Or(in.spoolPiece(ctx, in.text.TakeAll), io.EOF)
}

// stopsSoon reports whether the run is about to be told to stop. Ctrl-C reaches
// the producer too, which may be the first to go, in the middle of a record.
func (in *intake) stopsSoon() bool {
	if in.told == nil {
		return false
	}
	select {
	case <-in.told:
		return true
	case <-time.After(grace):
		return false
	}
}

// endEarly ends a feed that was stopped before its stream had ended.
func (in *intake) endEarly(ctx context.Context) error {
	if err := in.spoolPiece(ctx, in.text.TakeLast); err != nil {
		return err
	}
	if size, line := in.text.Unfinished(); size > 0 {
		message := fmt.Sprintf("the feed was stopped inside the record on line %d, whose %d bytes were not written", line, size)
		in.notes = append(in.notes, table.Note{Kind: "unfinished_record", Count: 1, Message: message})
	}
	return io.EOF
}

// spoolPiece spools what take cuts off the text, even if that comes with a fault.
func (in *intake) spoolPiece(ctx context.Context, take func() (cut.Piece, error)) error {
	piece, fault := take()
	in.unfinished, _ = in.text.Unfinished()
	in.added = 0
	isHuge := len(piece.Text) >= hugeText
	if len(piece.Text) > 0 {
		in.frames.Add(pieceHead(piece), piece.Text)
	}
	if isHuge {
		debug.FreeOSMemory() // The piece is no longer needed, and the tick will soon make its own copies.
	}
	err := in.spool.Write(ctx, &in.frames)
	if isHuge {
		in.spooledHuge.Store(true)
		debug.FreeOSMemory()
	}
	return cmp.Or(err, fault)
}
