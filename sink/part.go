package sink

import (
	"context"

	"github.com/unnest/unnest/table"
)

// Part implements [parts.Directory].
func (d *directory) Part(n int) table.Sink {
	return &part{uploads: uploads{store: d.store, format: d.format}, ifExists: d.ifExists, n: n}
}

// part is the sink of one of the processes that fill a directory side by side.
type part struct {
	table.Stateless
	uploads
	ifExists IfExists
	n        int
}

func (p *part) Limits() table.Limits               { return directoryLimits(p.format) }
func (p *part) Open(context.Context, string) error { return nil }

func (p *part) Begin(_ context.Context, tables []table.Table) error { return checkNames(tables) }

func (p *part) Write(ctx context.Context, t *table.Table) (table.Writer, error) {
	up, err := p.create(ctx, t.Name, partName(t, t.Partition, p.n, p.format))
	if err != nil {
		return nil, err
	}
	return writeFile(ctx, up, p.format, t, p.ifExists)
}

func (p *part) Commit(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return p.commitWaiting(Upload.Commit)
}

func (p *part) Close() error { return p.discard() }
