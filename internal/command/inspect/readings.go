package inspect

import (
	"context"
	"errors"

	"github.com/unnest/unnest/internal/config"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/table"
)

// Some options change what a run sees of the text, and so must be settled before
// the tree is made. Plain JSON is read once. Anything else is read again under
// each option that may suit it.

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
	r, err := readAll(ctx, inputs, o)
	_, isMalformed := errors.AsType[*table.RecordError](err)
	mostlyRejected := err == nil && r.tree.rejected > r.tree.root.seen
	if isMalformed || mostlyRejected {
		if mended := mendedReading(ctx, inputs, o); mended != nil {
			r, err = mended, nil
		}
	}
	if err != nil {
		return nil, err
	}

	kind := r.tree.wrapperKind()
	if kind == "" || o.Spec.Unwrap != "" || len(o.Stored) > 0 {
		return r, nil
	}
	wrappers := Finding{Kind: "wrappers", Message: "values in wrappers that name their types", settings: []config.Setting{flag("unwrap", kind)}}
	if o.hasSettled(wrappers.settings) {
		return r, nil
	}
	return r.again(ctx, inputs, wrappers)
}

// mendedReading returns the first reading under one of the mendings that is sound, or nil.
func mendedReading(ctx context.Context, inputs []source.Input, o Options) *reading {
	strict := reading{options: o}
	for _, mending := range mendings {
		hasPrefix := mending.Kind == "line_prefix"
		// A prefix would be a new column in every row of a stored table.
		if o.hasSettled(mending.settings) || hasPrefix && (o.Spec.LinePrefix != "" || len(o.Stored) > 0) {
			continue
		}
		r, err := strict.again(ctx, inputs, mending)
		sound := err == nil && !r.replacedBytes && r.tree.rejected < r.tree.root.seen
		if sound && (!hasPrefix || r.tree.isLog()) {
			return r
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

// again reads the inputs once more, with the flags of one more finding.
func (r *reading) again(ctx context.Context, inputs []source.Input, finding Finding) (_ *reading, err error) {
	o := r.options
	o.Spec, err = o.Spec.With(finding.settings)
	if err != nil {
		return nil, err
	}
	next, err := readAll(ctx, inputs, o)
	if err != nil {
		return nil, err
	}
	finding.Flags = Arguments(finding.settings)
	next.findings = append(next.findings, r.findings...)
	next.findings = append(next.findings, finding)
	return next, nil
}
