package spark

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/unnest/unnest/internal/pipeline/engine"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/table"
)

// FuzzSnapshot checks that any snapshot of a profile is refused or can be laid
// out, and that one that was taken gives the same snapshot again.
func FuzzSnapshot(f *testing.F) {
	var plans []*plan.Plan
	for i, spec := range []string{
		"", "arrays: tables, key: ['n']", "arrays: index, add: {x: z}", "split_by: 'n', paths: {items: explode}",
		"records: items, carry: ['n']", "paths: {'o.*': child, items: {as: pivot, key: sku, value: tags}}",
		"schema: {columns: [{name: 'n', type: int64}]}",
	} {
		plans = append(plans, compile(spec))
		in := source.Input{Text: func(context.Context) (io.ReadCloser, error) {
			return io.NopCloser(strings.NewReader(`{"n":1,"o":{"a":1.5,"A":{}},"items":[{"sku":"a","tags":["x"]}]}`)), nil
		}}
		f.Add(uint8(i), must(json.Marshal(must(summarize(f.Context(), plans[i], []source.Input{in}, engine.Options{})).Profile)))
	}
	var options engine.Options
	equal(f, options.Complete(nil), nil)
	f.Fuzz(func(t *testing.T, choice uint8, text []byte) {
		p, snapshot := plans[int(choice)%len(plans)], &profile.Snapshot{}
		whole := newWhole(p, options, nil)
		if json.Unmarshal(text, snapshot) != nil || whole.add(&summary{Profile: snapshot}) != nil {
			return
		}
		again := newWhole(p, options, nil)
		if err := again.add(&summary{Profile: whole.snapshot()}); err != nil {
			t.Fatal(err)
		}
		equal(t, again.snapshot(), whole.snapshot())
		whole.partsWithSpellings()
		if tables, err := whole.layOut(table.Limits{}, nil, nil); err == nil {
			equal(t, len(whole.report().Tables), len(tables))
		}
	})
}
