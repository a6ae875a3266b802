package engine_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/unnest/unnest/internal/pipeline/engine"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/testkit/oracle"
	"github.com/unnest/unnest/sink"
	"github.com/unnest/unnest/sink/parquet"
	"github.com/unnest/unnest/sink/text"
	"github.com/unnest/unnest/source"
	parquetsource "github.com/unnest/unnest/source/parquet"
	"github.com/unnest/unnest/spec"
	"github.com/unnest/unnest/table"
)

// waiting is a sink that gets no rows until all have been read.
type waiting struct{ table.Sink }

func (w waiting) Limits() table.Limits {
	limits := w.Sink.Limits()
	limits.Streams = false
	return limits
}

// parquetAsText returns the types and the rows of each Parquet file below a folder.
func parquetAsText(dir string) (string, error) {
	var out strings.Builder
	err := filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() || filepath.Ext(path) != ".parquet" {
			return err
		}
		inputs, err := source.Options{Formats: []source.Format{parquetsource.Format()}}.Inputs(context.Background(), path)
		if err != nil {
			return err
		}
		s := spec.Default()
		s.FlattenMaxLevel = 0
		p, err := plan.Compile(s, plan.Hooks{})
		if err != nil {
			return err
		}
		fmt.Fprintln(&out, strings.TrimPrefix(path, dir))
		report, err := engine.Run(context.Background(), engine.NewDataset(p), inputs, sink.Stream(&out, text.NDJSON{}), engine.Options{})
		if err != nil {
			return err
		}
		for _, c := range report.Tables[0].Columns {
			fmt.Fprintln(&out, c.Name, c.Type)
		}
		return nil
	})
	return out.String(), err
}

// loadParquet appends each part to a directory, and returns the reports and the files as text.
func loadParquet(p *plan.Plan, parts []string, how settings, dir string, wrap func(table.Sink) table.Sink) string {
	var out strings.Builder
	for _, part := range parts {
		mode := sink.Append
		if len(parts) == 1 {
			mode = sink.Fail
		}
		to := wrap(sink.Dir(sink.Local(dir), parquet.Format{}, mode))
		report, err := engine.Run(context.Background(), engine.NewDataset(p), how.inputs([]string{part}), to, how.Options)
		if err != nil {
			return strings.ReplaceAll(err.Error(), dir, "")
		}
		_ = json.NewEncoder(&out).Encode(report)
	}
	files, err := parquetAsText(dir)
	return fmt.Sprintln(out.String(), files, err)
}

// declareSome gives types to a few of the paths of some records, which may not suit them.
func (c chooser) declareSome(records []*oracle.Value, s *spec.Spec) {
	for range c(3) {
		kind := oneOf(c, table.String, table.JSON, table.Float64, table.Decimal, table.Bytes, table.TimestampTZ)
		column := spec.Column{Name: "." + c.pathTo(records, anything).path.String(), Type: table.Type{Kind: kind}}
		if kind == table.Decimal {
			column.Type.Precision, column.Type.Scale = oneOf(c, 9, 18, 38), 2
		}
		s.Types = append(s.Types, column)
	}
}

func TestDraftsChangeNoTable(t *testing.T) {
	base := t.TempDir()
	check(t, func(t *rapid.T, c chooser) {
		if !c.oneIn(3) {
			return // Each case syncs some files, so a third of the usual number must do.
		}
		var records []*oracle.Value
		for range 1 + c(3) {
			// Each batch of a draft may bring other types, so records repeat to fill row groups.
			records = append(records, slices.Repeat(c.driftingRecords(), oneOf(c, 1, 1, 20))...)
		}
		s := c.rules(records)
		if c.oneIn(3) {
			s.Key = []string{"." + c.pathTo(records, outsideLists).path.String()}
		}
		c.declareSome(records, &s)
		p, err := plan.Compile(s, plan.Hooks{})
		if err != nil {
			t.Skip("the rules contradict each other")
		}
		parts := []string{""}
		for _, r := range records {
			if len(parts) < 3 && c.oneIn(3*len(records)) {
				parts = append(parts, "")
			}
			parts[len(parts)-1] += style{comma: ",", colon: ":"}.write(r, 0) + "\n"
		}

		how := c.settings()
		how.lines = true
		how.Table = rootName
		how.ChunkSize = oneOf(c, 1, 64, 300)
		how.Memory = oneOf(c, int64(1), 1, 20000)
		how.CountNulls = true
		how.Rejects = io.Discard
		dir, err := os.MkdirTemp(base, "")
		if err != nil {
			t.Fatal(err)
		}
		defer os.RemoveAll(dir)
		want := loadParquet(p, parts, how, filepath.Join(dir, "kept"), func(s table.Sink) table.Sink { return waiting{s} })
		got := loadParquet(p, parts, how, filepath.Join(dir, "drafted"), func(s table.Sink) table.Sink { return s })
		if got != want {
			t.Fatalf("with drafts:\n%s\nwithout:\n%s\nparts: %#q\nspec: %s\n%s", got, want, parts, changes(s), how)
		}
	})
}

func TestStreamsChangeNoTable(t *testing.T) {
	check(t, func(t *rapid.T, c chooser) {
		records := slices.Concat(c.driftingRecords(), c.driftingRecords())
		s := c.rules(records)
		s.Schema = &spec.Schema{}
		s.Conform = oneOf(c, spec.ConformAuto, spec.ConformReconcile, spec.ConformStrict, spec.ConformExtend)
		for _, name := range []string{"a", "d", "b_a", "_key"}[:1+c(4)] {
			s.Schema.Columns = append(s.Schema.Columns, spec.Column{Name: name, Type: table.Type{Kind: oneOf(c, table.JSON, table.String)}})
		}
		if c.oneIn(4) {
			c.declareSome(records, &s)
		}
		if c.oneIn(4) {
			records = c.wrap(records, &s)
		}
		p, err := plan.Compile(s, plan.Hooks{})
		if err != nil {
			t.Skip("the rules contradict each other")
		}
		texts, lines := c.layOut(records, s.Records == "")
		how := c.settings()
		how.lines = lines
		how.CountNulls = c.oneIn(2)
		how.Rejects = io.Discard
		run := func(wrap func(table.Sink) table.Sink) string {
			var out bytes.Buffer
			report, err := engine.Run(context.Background(), engine.NewDataset(p), how.inputs(texts), wrap(sink.Stream(&out, text.CSV{})), how.Options)
			if err != nil {
				return err.Error()
			}
			_ = json.NewEncoder(&out).Encode(report)
			return out.String()
		}
		want := run(func(s table.Sink) table.Sink { return waiting{s} })
		got := run(func(s table.Sink) table.Sink { return s })
		if got != want {
			t.Fatalf("as a stream:\n%s\nat the end:\n%s\ntexts: %#q\nspec: %s\n%s", got, want, texts, changes(s), how)
		}
	})
}
