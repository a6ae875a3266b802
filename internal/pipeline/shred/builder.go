package shred

import (
	"github.com/unnest/unnest/internal/data/columnar"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/data/unwrap"
	"github.com/unnest/unnest/internal/pipeline/cut"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/internal/pipeline/report"
	"github.com/unnest/unnest/source"
)

// Output takes what a builder makes. It must copy the bytes.
type Output interface {
	// Rows takes the next rows of a table. Those of a child table or a tree each start with [Links].
	Rows(t *profile.Table, data []byte, rows int) error
	// Sighted tells what a path has held, before the first rows that show it.
	Sighted(s profile.Sighting)
	// Rejects takes the next lines of the rejects file.
	Rejects(lines []byte, count int) error
}

// BlockOutput is an [Output] that has a use for columns as they are.
type BlockOutput interface {
	// TakesPacked reports whether the next rows of t may have packed columns.
	TakesPacked(t *profile.Table) bool
	// BlockRows takes the place of Rows for those of a large block of columns.
	BlockRows(t *profile.Table, data []byte, rows int, b BlockPart) error
}

// BlockPart tells of some rows that come from a large block of columns.
type BlockPart struct {
	// Weight is about their size with all cells. Unlike their real size, it does not
	// depend on which columns the builder has happened to know.
	Weight int
	// Packed counts the bytes after them that hold columns; see [columnar.Pack].
	Packed int
}

// Links is the size of the two numbers that a child's row starts with: those of
// its parent and its root among their tables' rows of the same task.
const Links = 8

// Task is one turn of a builder: a chunk, or the chunks of one block.
type Task struct {
	// Order is [profile.Order.Chunk].
	Order uint64
	// File names the input, and Now is the time of the run, for constants.
	File, Now string
	// Partition lists the folders that the input lies in.
	Partition []source.Folder
	// Block is where the text was rendered from, if it was.
	Block source.Block
	// Typed says that the source marks its dates, so that no text is taken for
	// one. Untyped says that it has only text, as CSV does.
	Typed, Untyped bool
	// ManyRoots says that its messages name more than one table.
	ManyRoots bool
	// Rejects sends bad records to the output instead of failing. With RejectsLarge,
	// one that is larger than MaxRecord is such a bad one.
	Rejects, RejectsLarge bool
	// Screen may be nil.
	Screen *Screen
	// NeedsKey makes a record without a key a bad one.
	NeedsKey bool
	// Guards may be nil. They must be the same in all tasks of a builder.
	Guards Guards
	// MaxRecord is the size in bytes of the largest record.
	MaxRecord int64
	Output    Output
}

// Builder turns records into rows on one goroutine. For each task, call
// [Builder.Start], then [Builder.Read] or [Builder.ReadColumns], and then
// [Builder.Finish]. After an error the builder is of no more use.
type Builder struct {
	parser  parser
	records recordParser
	chunks  chunkReader
	columns columnReader

	task    Task
	profile *profile.Profile
	// directRows counts the committed rows that are still in the cell writer.
	directRows int
	// buffered is the size of the other committed rows that are not yet handed over.
	buffered int
	rejects  rejectLines
}

// New returns a builder that adds to p.
func New(p *profile.Profile) *Builder {
	b := &Builder{profile: p}
	b.parser.init(p, b.mayAddPath)
	b.parser.records = &b.records
	b.chunks = chunkReader{builder: b, in: &b.parser.in}
	b.columns = columnReader{builder: b, parser: &b.parser}
	b.records = recordParser{
		builder:   b,
		parser:    &b.parser,
		plan:      p.Plan,
		chunk:     &b.chunks.open,
		columns:   &b.columns,
		additions: additions{parser: &b.parser, plan: p.Plan, chunk: &b.chunks.open},
		rewriter:  rewriter{plan: p.Plan, unwrapper: unwrap.Unwrapper{Kind: p.Plan.Unwrap}},
	}
	return b
}

// givesOneRow reports whether each record is one row of one root table.
func givesOneRow(p *plan.Plan) bool {
	return !p.Explodes && !p.HasTrees && !p.KeepsOutside && p.SplitBy == nil && p.Step == nil
}

// mayAddPath reports whether the text at hand may make a new node. Text that
// turns out to be no JSON must make none, as the limits on paths would end the run.
func (b *Builder) mayAddPath() bool {
	if b.parser.attempting {
		return false
	}
	return !b.task.Rejects || b.chunks.lineIsValid()
}

// Start begins a task.
func (b *Builder) Start(t Task) {
	if t.Order < b.task.Order {
		// What is first seen here may be earlier than what the builder knows.
		b.Forget()
	}
	b.task = t
	b.records.direct = givesOneRow(b.profile.Plan) && !t.ManyRoots
	b.parser.nodes.chooseTopic("")
	b.parser.in.Marks = t.Block != nil
	b.parser.nodes.guards = t.Guards
	b.parser.out.start(&t)
	b.records.additions.start(&t)
	b.records.rewriter.declared = false
}

// Forget makes every path new to the builder again. It keeps the predicted keys.
func (b *Builder) Forget() { b.parser.out.journal.forget() }

// Read parses the records of a chunk.
func (b *Builder) Read(c *cut.Chunk) error { return b.chunks.read(c) }

// ReadColumns takes a block's records from its columns for as long as nothing is
// out of the ordinary. It returns how many it took and whether those were all.
// The caller renders the rest, and passes them to [Builder.Read].
func (b *Builder) ReadColumns(block columnar.Block) (taken int, all bool, err error) {
	return b.columns.read(block)
}

// Finish ends a task that did not fail, and hands over what is left of it.
func (b *Builder) Finish() error {
	if err := b.flush(); err != nil {
		return err
	}
	b.addTotals()
	// The builder outlives the task, and must not keep its input in memory.
	b.task = Task{Order: b.task.Order}
	b.chunks.open.Chunk = nil
	b.records.message.Message = nil
	b.records.message.standsIn = false
	b.parser.in.Text = scan.Text{}
	return nil
}

// addTotals moves the task's counts to the profile.
func (b *Builder) addTotals() {
	b.profile.Lock()
	defer b.profile.Unlock()
	out := &b.parser.out
	for _, t := range out.rows.touched {
		t.shared.Rows += int64(t.rows)
		t.rows = 0
		t.touched = false
	}
	out.rows.touched = out.rows.touched[:0]

	for i, matched := range b.parser.matched {
		b.profile.Matched[i] = b.profile.Matched[i] || matched
	}
	clear(b.parser.matched)

	b.profile.Counts.Add(out.counts)
	out.counts = report.Counts{}
}
