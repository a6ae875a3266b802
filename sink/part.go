package sink

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/unnest/unnest/internal/data/manifest"
	"github.com/unnest/unnest/internal/data/parts"
	"github.com/unnest/unnest/table"
)

var _ parts.Directory = (*directory)(nil)

// order is what the writer of a part must know of the run.
type order struct {
	// First is the number of the part with index 0.
	First    int
	IfExists IfExists
}

// Reserve implements [parts.Directory].
func (d *directory) Reserve(ctx context.Context, tables []table.Table, n int) ([]byte, error) {
	first := d.firstPart(n)
	d.run.reserved = nil
	for _, t := range tables {
		span := manifest.Span{First: first, Last: first + n - 1}
		d.run.reserved = append(d.run.reserved, manifest.Series{Table: t.Name, Depth: len(t.PartitionBy), Extension: d.format.Extension(), Span: span})
	}
	if err := d.begin(ctx, tables, func(*table.Table) []string { return nil }); err != nil {
		return nil, err
	}
	if err := d.claim(ctx); err != nil {
		return nil, err
	}
	return json.Marshal(order{First: first, IfExists: d.ifExists})
}

// Accept implements [parts.Directory]. A receipt is a list of names.
func (d *directory) Accept(receipt []byte) error {
	var files []string
	if err := json.Unmarshal(receipt, &files); err != nil {
		return err
	}
	for _, file := range files {
		e := d.run.next.Entry(tableOfFile(file))
		if e == nil {
			return fmt.Errorf("%s is a part of no table of this run", d.store.Locate(file))
		}
		d.addFile(e, file)
	}
	d.run.accepted = append(d.run.accepted, files...)
	return d.checkFolders(files)
}

// Part implements [parts.Directory].
func (d *directory) Part(text []byte, index int) (parts.Part, error) {
	p := &part{uploads: uploads{store: d.store, format: d.format}, index: index}
	return p, json.Unmarshal(text, &p.order)
}

// part is the sink of one of the processes that fill a directory side by side.
type part struct {
	table.Stateless
	uploads
	order order
	index int
}

func (p *part) Limits() table.Limits               { return directoryLimits(p.format) }
func (p *part) Open(context.Context, string) error { return nil }

func (p *part) Begin(_ context.Context, tables []table.Table) error { return checkNames(tables) }

func (p *part) Write(ctx context.Context, t *table.Table) (table.Writer, error) {
	up, err := p.create(ctx, t.Name, partName(t, t.Partition, p.order.First+p.index, p.format))
	if err != nil {
		return nil, err
	}
	// The run's pending list covers the file, so it need not stay open until Commit.
	return writeFile(ctx, p.finishLater(eagerUpload{up}, t), p.format, t, p.order.IfExists)
}

func (p *part) Commit(ctx context.Context) error { return cmp.Or(p.partitions.Wait(), ctx.Err()) }

func (p *part) Receipt() ([]byte, error) {
	var files []string
	for _, file := range p.waiting {
		files = append(files, file.name)
	}
	return json.Marshal(files)
}

func (p *part) Close() error { return p.discard() }
