package delta

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/unnest/unnest/internal/data/columnar"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/deltalog"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/source/internal/value"
	"github.com/unnest/unnest/source/parquet"
)

// file is the blocks of one data file, as records of its table.
type file struct {
	// template comes first, in place of the one that the Parquet file has.
	template source.Block
	// blocks and closer are nil for a table without files.
	blocks source.Blocks
	closer io.Closer
	// partition has the members that each record gets.
	partition []member
}

// member is a partition column with a value that is not null, as terminated JSON.
type member struct {
	name  string
	value []byte
}

func open(ctx context.Context, f *source.File) (source.Blocks, error) {
	logged := f.Object().Logged
	if logged == nil {
		return nil, fmt.Errorf("%s is no part of a Delta Lake table; name a folder that has a _delta_log", f.Name())
	}
	schema, err := deltalog.ParseSchema(logged.Table.Schema)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", logged.Table.Name, err)
	}
	result := &file{template: templateOf(schema)}
	if logged.NoRows {
		return result, nil
	}

	selection := parquet.Selection{TempDir: f.TempDir(), OnlyInstants: !strings.Contains(logged.Table.Schema, `"timestamp_ntz"`)}
	for _, field := range schema {
		text, isPartition := logged.Partition[field.Name]
		if !isPartition {
			selection.Members = append(selection.Members, field.Name)
			continue
		}
		rendered, err := renderPartition(&field, text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", f.Name(), err)
		}
		if rendered != nil {
			result.partition = append(result.partition, member{field.Name, scan.Terminate(rendered)})
		}
	}
	return result, result.start(ctx, f, selection)
}

// start opens the Parquet file, and passes over its own template.
func (r *file) start(ctx context.Context, f *source.File, selection parquet.Selection) error {
	content, err := f.Bytes(ctx)
	if err != nil {
		return err
	}
	section, closer, err := f.Random(ctx, content, nil)
	if err != nil {
		return err
	}
	r.blocks, err = parquet.ReadMembers(f.Name(), section, selection)
	if err == nil {
		_, err = r.blocks.Next()
	}
	if err != nil {
		return errors.Join(err, closer.Close())
	}
	r.closer = closer
	return nil
}

func (r *file) Next() (source.Block, error) {
	if template := r.template; template != nil {
		r.template = nil
		return template, nil
	}
	if r.blocks == nil {
		return nil, io.EOF
	}
	block, err := r.blocks.Next()
	rows, ok := block.(parquetBlock)
	if !ok || len(r.partition) == 0 {
		return block, err
	}
	return partitionBlock{parquetBlock: rows, partition: r.partition}, nil
}

func (r *file) Close() error {
	if r.blocks == nil {
		return nil
	}
	return errors.Join(r.blocks.Close(), r.closer.Close())
}

// parquetBlock is what the blocks with rows of a Parquet file can do.
type parquetBlock interface {
	source.Block
	columnar.Block
	Release()
}

// partitionBlock adds the values of a partition to each record of a block.
type partitionBlock struct {
	parquetBlock
	partition []member
}

func (b partitionBlock) Render(out *source.Records) error {
	var own source.Records
	if err := b.parquetBlock.Render(&own); err != nil {
		return err
	}
	var members []byte
	for _, m := range b.partition {
		members = append(members, value.Key(m.name)...)
		members = append(append(members, m.value...), ',')
	}
	for line := range bytes.Lines(own.Text) {
		// The members go in before the closing brace.
		out.Text = append(out.Text, line[:len(line)-len("}\n")]...)
		if len(line) > len("{}\n") {
			out.Text = append(out.Text, ',')
		}
		out.Text = append(value.End(append(out.Text, members...), '}'), '\n')
	}
	out.Typed = true
	return nil
}

func (b partitionBlock) Columns() (rows int, columns []columnar.Column) {
	rows, columns = b.parquetBlock.Columns()
	if len(columns) == 0 {
		return rows, nil
	}
	all := new(columnar.Room).AllRows(rows)
	for _, m := range b.partition {
		load := func(room *columnar.Room) (columnar.Values, error) {
			return room.Render(all, func(dst []byte, _ int) []byte { return append(dst, m.value...) }), nil
		}
		columns = append(columns, columnar.Column{Path: []string{m.name}, MemberRows: all, Load: load})
	}
	return rows, columns
}
