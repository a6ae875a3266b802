package inspect

import (
	"context"
	"slices"

	"github.com/unnest/unnest/internal/pipeline/onlynew"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/source"
)

// Not all of the input is always looked at. A run for what is new would not read
// the rest either, and a run on a cluster has more than one machine can read.

// needAllRecords names the flags that are harmless only if every record agrees with
// them: a word may be a value further on, and a key of a pivot may repeat.
var needAllRecords = []string{"type", "pivot", "null", "decimal-separator"}

// newParts returns what a run would read of the inputs, given what has been taken.
// The result can be read once.
func (o *Options) newParts(ctx context.Context, inputs []source.Input) ([]source.Input, error) {
	if o.Taken == nil {
		return inputs, nil
	}
	if err := onlynew.Check(inputs); err != nil {
		return nil, err
	}
	p, err := plan.Compile(o.Spec, plan.Hooks{})
	if err != nil {
		return nil, err
	}
	selection, err := onlynew.Select(ctx, inputs, *o.Taken, onlynew.Options{Plan: p, Rejects: o.Rejects, MaxRecordSize: o.MaxToken})
	switch {
	case err == nil:
		return selection.Inputs, nil
	case o.Rejects:
		return inputs, nil // A file is broken, which the run may set aside.
	default:
		return nil, err
	}
}

// sampled returns the inputs that a sample is taken from, and how many bytes to read
// of each. They are spread evenly, because files often change from the first to the last.
func (o *Options) sampled(inputs []source.Input) (_ []source.Input, each int64) {
	const mostInputs = 256
	if o.Sample == 0 || len(inputs) == 0 {
		return inputs, 0
	}
	count := min(len(inputs), mostInputs)
	chosen := slices.Clone(inputs[:count])
	for i := 1; i < count; i++ {
		chosen[i] = inputs[i*(len(inputs)-1)/(count-1)]
	}
	return chosen, max(1, o.Sample/int64(count))
}
