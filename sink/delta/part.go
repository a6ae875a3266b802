package delta

import (
	"context"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/unnest/unnest/internal/data/parts"
	"github.com/unnest/unnest/internal/deltalog"
	"github.com/unnest/unnest/table"
)

// This file lets other processes write a run's data files. Those count for no reader
// until a commit lists them, so the files of a task that runs twice do no harm.

var _ parts.Directory = (*lake)(nil)

// orderedTable is what the writer of a part must know of a transaction.
type orderedTable struct {
	Table    table.Table
	Schema   deltalog.Schema
	Metadata deltalog.Metadata
}

// receipt has the files of one part, by the names of their tables.
type receipt map[string][]*deltalog.Add

// Reserve implements [parts.Directory].
func (l *lake) Reserve(ctx context.Context, tables []table.Table, _ int) ([]byte, error) {
	if err := l.Begin(ctx, tables); err != nil {
		return nil, err
	}
	var order []orderedTable
	for _, tx := range l.transactions {
		order = append(order, orderedTable{Table: tx.Table, Schema: tx.schema, Metadata: tx.snapshot.Metadata})
	}
	return json.Marshal(order, anyText)
}

// Accept implements [parts.Directory].
func (l *lake) Accept(text []byte) error {
	var files receipt
	if err := json.Unmarshal(text, &files, anyText); err != nil {
		return err
	}
	for name, added := range files {
		tx := l.transaction(name)
		if tx == nil {
			return fmt.Errorf("table %q was not announced", name)
		}
		tx.Added = append(tx.Added, added...)
		for _, file := range tx.namesOf(added) {
			l.files.remember(file)
			l.accepted = append(l.accepted, file)
		}
	}
	return nil
}

// Part implements [parts.Directory].
func (l *lake) Part(text []byte, _ int) (parts.Part, error) {
	var order []orderedTable
	if err := json.Unmarshal(text, &order, anyText); err != nil {
		return nil, err
	}
	own := &lake{store: l.store, options: l.options, now: l.now, run: run{files: &newFiles{store: l.store}}}
	for _, t := range order {
		snapshot := &deltalog.Snapshot{Log: deltalog.Log{Store: l.store, Folder: t.Table.Name}, Metadata: t.Metadata}
		own.transactions = append(own.transactions, &transaction{plan: plan{Table: t.Table}, lake: own, snapshot: snapshot, schema: t.Schema})
	}
	return part{lake: own}, nil
}

// part is the sink of one task. Its transactions only gather files.
type part struct {
	table.Stateless
	lake *lake
}

func (p part) Limits() table.Limits                     { return p.lake.Limits() }
func (part) Open(context.Context, string) error         { return nil }
func (part) Begin(context.Context, []table.Table) error { return nil }
func (p part) Close() error                             { return p.lake.Close() }

func (p part) Write(ctx context.Context, t *table.Table) (table.Writer, error) {
	return p.lake.Write(ctx, t)
}

func (p part) Commit(context.Context) error {
	if err := p.lake.files.wait(); err != nil {
		return err
	}
	p.lake.files.keep()
	return nil
}

func (p part) Receipt() ([]byte, error) {
	files := receipt{}
	for _, tx := range p.lake.transactions {
		files[tx.Table.Name] = tx.Added
	}
	return json.Marshal(files, anyText)
}
