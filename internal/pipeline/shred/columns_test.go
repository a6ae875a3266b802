package shred_test

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/go-json-experiment/json"
	"github.com/parquet-go/parquet-go"

	"github.com/unnest/unnest"
	"github.com/unnest/unnest/internal/data/columnar"
	"github.com/unnest/unnest/source"
	fromarrow "github.com/unnest/unnest/source/arrow"
	fromparquet "github.com/unnest/unnest/source/parquet"
	"github.com/unnest/unnest/spec"
)

type reading struct {
	ID   int64  `json:"id"   parquet:"id"`
	Site *site  `json:"site" parquet:"site,optional"`
	Note string `json:"note" parquet:"note"`
}

type site struct {
	Name  *string  `json:"name"  parquet:"name,optional,dict"`
	Level *float64 `json:"level" parquet:"level,optional"`
	Tags  []string `json:"tags"  parquet:"tags,list"`
}

func readings() []reading {
	r := rand.New(rand.NewPCG(7, 8))
	texts := []string{"", "12", "13", "14", "Größe", `{"a":[1]}`, "a \"b\"\n", "2031-04-09", strings.Repeat("long ", 1000)}
	all := make([]reading, 1500)
	for i := range all {
		all[i] = reading{ID: int64(i), Note: texts[r.IntN(len(texts))]}
		if r.IntN(5) > 0 {
			all[i].Site = &site{Tags: texts[:r.IntN(4)]}
			if r.IntN(3) > 0 {
				all[i].Site.Name, all[i].Site.Level = &texts[r.IntN(len(texts)-1)], new(float64(r.IntN(99))/4)
			}
		}
	}
	return all
}

// rendered hides the columns of an input's blocks.
type rendered struct{ source.Blocks }

func (r rendered) Next() (source.Block, error) {
	b, err := r.Blocks.Next()
	return struct{ source.Block }{b}, err
}

// blockCounts counts the blocks that have columns, and those of them that are rendered all the same.
type blockCounts struct{ columnar, rendered atomic.Int64 }

// watched counts the blocks of an input.
type watched struct {
	source.Blocks
	counts *blockCounts
}

func (w watched) Next() (source.Block, error) {
	b, err := w.Blocks.Next()
	if _, ok := b.(columnar.Block); !ok {
		return b, err
	}
	w.counts.columnar.Add(1)
	return watchedBlock{b, w.counts}, nil
}

type watchedBlock struct {
	source.Block
	counts *blockCounts
}

func (b watchedBlock) Columns() (int, []columnar.Column) { return b.Block.(columnar.Block).Columns() }

func (b watchedBlock) Resume(row int) bool { return b.Block.(columnar.Block).Resume(row) }

func (b watchedBlock) Render(records *source.Records) error {
	b.counts.rendered.Add(1)
	return b.Block.Render(records)
}

// wrapped returns in with its blocks passed through wrap.
func wrapped(in source.Input, wrap func(source.Blocks) source.Blocks) source.Input {
	open := in.Blocks
	in.Blocks = func(ctx context.Context) (source.Blocks, error) {
		blocks, err := open(ctx)
		return wrap(blocks), err
	}
	return in
}

func TestColumnsGiveWhatRenderedRecordsGive(t *testing.T) {
	var file bytes.Buffer
	if err := parquet.Write(&file, readings()); err != nil {
		t.Fatal(err)
	}
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "id", Type: arrow.PrimitiveTypes.Int64},
		{Name: "site", Nullable: true, Type: arrow.StructOf(
			arrow.Field{Name: "name", Type: arrow.BinaryTypes.String, Nullable: true},
			arrow.Field{Name: "level", Type: arrow.PrimitiveTypes.Float64, Nullable: true},
			arrow.Field{Name: "tags", Type: arrow.ListOf(arrow.BinaryTypes.String), Nullable: true})},
		{Name: "note", Type: arrow.BinaryTypes.String},
	}, nil)
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, bytes.NewReader(must(json.Marshal(readings()))))
	if err != nil {
		t.Fatal(err)
	}
	inputs := map[string]func() source.Input{
		"parquet": func() source.Input {
			o := source.Options{Formats: []source.Format{fromparquet.Format()}}
			return must(o.Reader("in.parquet", bytes.NewReader(file.Bytes())))
		},
		"arrow": func() source.Input {
			return fromarrow.Batches("in", schema, func(yield func(arrow.RecordBatch, error) bool) { yield(batch, nil) })
		},
	}
	const withBadRecords = "{conform: extend, schema: {columns: [{name: site_name, type: int64}, {name: site_level, type: float64, nullable: false}]}}"
	for text, columnsSuffice := range map[string]bool{
		"{}":                          true,
		"{arrays: tables, key: [id]}": true,
		"{arrays: index}":             true,
		"{parse_json_string: [note]}": true,
		"{paths: {site.tags: explode}, add: {n: x}}":                                        true,
		"{replace_empty_strings: true, paths: {site.tags: join}}":                           true,
		"{arrays: index, parse_json_string: true}":                                          false,
		"{paths: {site: drop}}":                                                             true,
		"{select: [note, id], null: ['12'], parse_json_string: true}":                       true,
		"{select: [site, other]}":                                                           true,
		"{select: [note], conform: extend, schema: {columns: [{name: note, type: int64}]}}": false,
		"{paths: {site.name: drop}}":                                                        false,
		"{flatten_max_level: 0}":                                                            false,
		withBadRecords:                                                                      false,
	} {
		for name, input := range inputs {
			t.Run(name+" "+text, func(t *testing.T) {
				n := must(unnest.FromSpec(must(spec.Read("spec.yaml", []byte(text), "")), nil))
				run := func(in source.Input) (tables []string, report *unnest.Report) {
					var rejects strings.Builder
					result := must(n.NormalizeWith(t.Context(), in, unnest.RunOptions{Rejects: &rejects, CountNulls: true}))
					for _, table := range result.Tables {
						tables = append(tables, fmt.Sprint(table.Maps()))
					}
					return append(tables, rejects.String()), result.Report
				}
				var counts blockCounts
				got, gotReport := run(wrapped(input(), func(b source.Blocks) source.Blocks { return watched{b, &counts} }))
				want, wantReport := run(wrapped(input(), func(b source.Blocks) source.Blocks { return rendered{b} }))
				if all, again := counts.columnar.Load(), counts.rendered.Load(); all == 0 || (again == 0) != columnsSuffice {
					t.Errorf("%d of %d blocks with columns were rendered, but columnsSuffice is %v", again, all, columnsSuffice)
				}
				if !reflect.DeepEqual(got, want) || !reflect.DeepEqual(gotReport, wantReport) || gotReport.Records != 1500 {
					t.Errorf("from columns: %+v\n%.300q\nrendered: %+v\n%.300q", gotReport, got, wantReport, want)
				}
			})
		}
	}
}
