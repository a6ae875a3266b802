// Package parts is the contract by which several processes fill one directory,
// as the tasks of Spark do. Users have no need of it, so the sinks fulfil it
// without showing it.
//
// One process opens the directory and reserves n parts of each table. Each task
// then writes its own part, perhaps more than once, and the first process commits:
//
//	dir := parts.Of(sink.Parts(store, format, ifExists))
//	order, err := dir.Reserve(ctx, tables, n) // after Open and Lock
//	task, err := dir.Part(order, i)           // in any process, without Open
//	receipt, err := task.Receipt()            // after the task's Commit
//	err = dir.Accept(receipt)                 // once for each part
//	err = dir.Commit(ctx)
package parts

import (
	"context"

	"github.com/unnest/unnest/table"
)

// Directory is a sink whose part files other processes can write. An order and a
// receipt are JSON that only the sink understands.
type Directory interface {
	table.Sink

	// Reserve stands in for Begin, and fails as that does. It sets n parts of each
	// table aside, and returns the order that their writers need. Rows in tables counts
	// the rows of all parts, and Partitions is not needed. No other run can change
	// the directory until Commit or Close.
	Reserve(ctx context.Context, tables []table.Table, n int) (order []byte, err error)

	// Part returns the sink that writes the part with that index, from 0, of each
	// table. It commits no rows, so writing the part again doubles none.
	Part(order []byte, index int) (Part, error)

	// Accept stands in for Write. It takes the receipts of the parts, in their order.
	// Commit fails if any of their files is missing. Close without it removes them.
	Accept(receipt []byte) error
}

// Part is the sink of one task.
type Part interface {
	table.Sink
	// Receipt tells of the files that Commit has stored.
	Receipt() ([]byte, error)
}

// Of returns the whole of a sink that sink.Parts or delta.New made, and panics on any other.
func Of(s table.Sink) Directory { return s.(Directory) }
