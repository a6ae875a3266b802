// Package inspect tells what is in some data, and which flags would suit it.
//
// It sums up the values at each path in a tree of nodes. The records
//
//	{"id": 1, "tags": ["a", "b"]} {"id": 2}
//
// give the nodes id, tags and tags[], which have seen 2, 1 and 2 values. Unlike
// the profile of a run, the tree is made before any rule is known, so it stays
// small by folding: the members of an object with too many keys become one node, *.
//
// The text is cut by the cutter of a run, and its parser judges whatever is not plainly
// sound, so both agree on the records and the faults. Each chunk is a task. Tasks are
// examined on all cores, each into a small tree of its own, and merged in the order of
// the input. The result therefore does not depend on the number of cores.
//
// An adviser then looks for signs in the whole tree, and chooses the flags that
// suit it and the destination. The flag --auto applies that same advice.
package inspect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/data/untyped"
	"github.com/unnest/unnest/internal/data/unwrap"
	"github.com/unnest/unnest/internal/pipeline/engine"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/spec"
	"github.com/unnest/unnest/table"
)

// defaultChunkSize makes the cost of merging a chunk's tree small beside that of making it.
const defaultChunkSize = 2 << 20

// Options says how to read. Zero values are the defaults.
type Options struct {
	Around
	// Rejects passes over the records that a run would set aside.
	Rejects bool
	// Taken is set for a run that loads only what is new, to what its destination holds.
	Taken *table.Stored
	// Sample is about the most bytes to read, or 0 to read all.
	Sample  int64
	Threads int
	// MaxToken is the most bytes in one string or number.
	MaxToken int64
	// ChunkSize is about the number of bytes in one task. Tests make it tiny.
	ChunkSize int
}

// Inspect reads the inputs, and may have to open them more than once.
func Inspect(ctx context.Context, inputs []source.Input, o Options) (*Report, error) {
	o.MaxToken = cmp.Or(o.MaxToken, engine.DefaultMaxRecordSize())
	o.ChunkSize = cmp.Or(o.ChunkSize, defaultChunkSize)
	r, err := bestReading(ctx, inputs, o)
	if err != nil {
		return nil, err
	}
	given, err := plan.Compile(r.options.Spec, plan.Hooks{})
	if err != nil {
		return nil, err
	}

	// The rows of CSV or Parquet are always the records themselves.
	mayWrap := !slices.ContainsFunc(inputs, func(in source.Input) bool { return in.Blocks != nil })
	found := advise(r, given, mayWrap)
	for _, in := range inputs {
		found.Notes = table.AddNotes(found.Notes, in.Notes...)
	}
	for _, n := range r.folders.root.members {
		if r.tree.root.byKey[n.step.Key] == nil {
			found.Paths = append(found.Paths, n.describe())
		}
	}
	return found, nil
}

// readAll makes one pass over the inputs.
func readAll(ctx context.Context, inputs []source.Input, o Options) (*reading, error) {
	// Of the options, the cutter needs only those that mend the text.
	mending := spec.Default()
	mending.Lenient = o.Spec.Lenient
	mending.LinePrefix = o.Spec.LinePrefix
	p, err := plan.Compile(mending, plan.Hooks{})
	if err != nil {
		return nil, err
	}
	all, err := o.newParts(ctx, inputs)
	if err != nil {
		return nil, err
	}
	inputs, each := o.sampled(all)
	r := &reader{Options: o, plan: p, all: o.newWalker(), mostBytes: each, endsAtWrappers: o.mayUnwrap()}
	result := &reading{options: o, tree: r.all.tree, folders: newTree(false)}
	tell := func(in source.Input, has contents) {
		result.kinds.add(in.Name, has, result.tree.root)
		addFolders(result.folders, in.Partition, has.records)
	}
	queue := &inputQueue{reader: r, inputs: inputs, tell: tell}
	if err := queue.readAll(ctx); err != nil && !errors.Is(err, errWrappers) {
		return nil, err
	}
	result.replacedBytes = r.replacedBytes
	result.isSample = r.leftSome || len(inputs) < len(all)
	return result, nil
}

// newWalker returns a walker with an empty tree.
func (o *Options) newWalker() *walker {
	return &walker{tree: newTree(o.WantsKey), unwrapper: unwrap.Unwrapper{Kind: unwrap.Named(o.Spec.Unwrap)}}
}

// addFolders adds the partition folders of an input, which give a column to each
// of its records. They have a tree of their own, so that they are never taken for
// a sign of what the documents are like.
func addFolders(t *tree, partition []source.Folder, records int64) {
	if records == 0 {
		return
	}
	t.root.objects += records
	for _, folder := range partition {
		value := []byte(strings.ToValidUTF8(folder.Value, "\uFFFD"))
		sum := tally{seen: records, cell: true}
		switch {
		case len(value) == 0:
			sum.nulls = records
		case untyped.IsBare(value):
			sum.addBare(scan.Of(scan.Terminate(value)), 0)
		default:
			sum.addText(value, literal.ClassifyText(value))
		}
		t.member(t.root, []byte(strings.ToValidUTF8(folder.Name, "\uFFFD"))).add(sum)
	}
}

// named makes sure that an error says which input it is about.
func named(name string, err error) error {
	if strings.Contains(err.Error(), name) {
		return err
	}
	return fmt.Errorf("%s: %w", name, err)
}
