package inspect

import (
	"context"
	"errors"
	"slices"

	"github.com/unnest/unnest/internal/config"
	"github.com/unnest/unnest/internal/data/framing"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/table"
)

// Some options change what a run sees of the text, and so must be settled before
// the tree is made. Plain JSON is read once. Anything else is read again under
// each option that may suit it. A reading ends early once it has met type wrappers.

// prefixColumn is the name that --auto gives to the text before a record.
const prefixColumn = "prefix"

// mendings lists the ways to read text that is not JSON, the mildest first.
var mendings = []Finding{
	{Kind: "lenient", Message: "JSON as people or other languages write it", settings: []config.Setting{flag("lenient", on)}},
	{Kind: "line_prefix", Message: "text before the record on each line", settings: []config.Setting{flag("line-prefix", prefixColumn)}},
	{
		Kind: "line_prefix", Message: "text before the record on each line, which is not strict JSON",
		settings: []config.Setting{flag("line-prefix", prefixColumn), flag("lenient", on)},
	},
}

// reading is the outcome of one pass over the inputs.
type reading struct {
	// options has the user's own, and the flags of findings.
	options  Options
	findings []Finding
	tree     *tree
	kinds    fileKinds
	// folders has the columns from partition folders.
	folders *tree
	// replacedBytes is set if mending has made U+FFFD of bytes that were not UTF-8.
	replacedBytes bool
	// isSample is set if records were left unread that a run will read.
	isSample bool
}

// bestReading reads the inputs in the way that suits them.
func bestReading(ctx context.Context, inputs []source.Input, o Options) (*reading, error) {
	r := &reading{options: o}
	kind := wrappersAtStart(ctx, inputs, o)
	if kind == "" {
		var err error
		r, err = r.sound(ctx, inputs)
		if err != nil || !o.mayUnwrap() {
			return r, err
		}
		kind = r.tree.wrapperKind()
	}
	if kind == "" {
		return r, nil
	}
	wrappers := Finding{Kind: "wrappers", Message: "values in wrappers that name their types", settings: []config.Setting{flag("unwrap", kind)}}
	r, err := r.with(wrappers)
	if err != nil {
		return nil, err
	}
	return r.sound(ctx, inputs)
}

// wrappersAtStart returns the kind of the wrappers in the first few records of a large
// text, or "". Finding them there saves most of a reading.
func wrappersAtStart(ctx context.Context, inputs []source.Input, o Options) string {
	const start = 16 << 10
	if !o.mayUnwrap() || len(inputs) == 0 || inputs[0].Text == nil || inputs[0].Size < 8*start {
		return ""
	}
	o.Taken = nil
	o.Sample = 1
	o.ChunkSize = start
	// Any other framing would first have to be told from the text, which may take megabytes.
	first := inputs[0]
	first.Framing = framing.Values
	r, err := readAll(ctx, []source.Input{first}, o)
	if err != nil {
		return "" // The full reading will meet the fault again.
	}
	return r.tree.wrapperKind()
}

// mayUnwrap reports whether it is still open if wrappers are taken off.
func (o *Options) mayUnwrap() bool {
	return o.Spec.Unwrap == "" && len(o.Stored) == 0 && !slices.Contains(o.Settled, "unwrap")
}

// sound reads the inputs with the options of r, and mends them if they need it.
func (r *reading) sound(ctx context.Context, inputs []source.Input) (*reading, error) {
	next, err := r.read(ctx, inputs)
	if errors.Is(err, scan.ErrFence) {
		return next, err // Its lines would pass for those of a log, and become rows.
	}
	_, isMalformed := errors.AsType[*table.RecordError](err)
	mostlyRejected := err == nil && next.tree.rejected > next.tree.root.seen
	if isMalformed || mostlyRejected {
		if mended := r.mended(ctx, inputs); mended != nil {
			return mended, nil
		}
	}
	return next, err
}

// mended returns the first reading under one of the mendings that is sound, or nil.
func (r *reading) mended(ctx context.Context, inputs []source.Input) *reading {
	o := r.options
	for _, mending := range mendings {
		hasPrefix := mending.Kind == "line_prefix"
		// A prefix would be a new column in every row of a stored table.
		if o.hasSettled(mending.settings) || hasPrefix && (o.Spec.LinePrefix != "" || len(o.Stored) > 0) {
			continue
		}
		next, err := r.with(mending)
		if err == nil {
			next, err = next.read(ctx, inputs)
		}
		sound := err == nil && !next.replacedBytes && next.tree.rejected < next.tree.root.seen
		if sound && (!hasPrefix || next.tree.isLog()) {
			return next
		}
	}
	return nil
}

// isLog reports whether lines that were read with a prefix are a log's. Any text at
// all can be read so, and a file of JSON with one broken line should fail instead.
func (t *tree) isLog() bool {
	prefix := t.root.byKey[prefixColumn]
	var withRecords int64
	for _, m := range t.root.members {
		if m != prefix {
			withRecords = max(withRecords, m.seen)
		}
	}
	return prefix != nil && 4*withRecords >= t.root.seen && 4*prefix.texts >= t.root.seen
}

// with returns a reading that is yet to be made, with the flags of one more finding.
func (r *reading) with(finding Finding) (_ *reading, err error) {
	finding.Flags = Arguments(finding.settings)
	next := &reading{options: r.options, findings: append(slices.Clone(r.findings), finding)}
	next.options.Spec, err = r.options.Spec.With(finding.settings)
	return next, err
}

// read makes a pass over the inputs with the options of r.
func (r *reading) read(ctx context.Context, inputs []source.Input) (*reading, error) {
	next, err := readAll(ctx, inputs, r.options)
	if err != nil {
		return nil, err
	}
	next.findings = r.findings
	return next, nil
}
