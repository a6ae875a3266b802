package source

import (
	"context"

	"github.com/unnest/unnest/table"
)

// Rest is what a destination has not taken yet of an input that keeps its own
// position in the checkpoint, as a Kafka topic does.
type Rest interface {
	// Open is called once, in place of [Input.Blocks].
	Open(ctx context.Context) (Blocks, error)
	// Finish is called once all blocks have been read. It puts into change the entries
	// which say so, if anything has changed, and returns notes for the report.
	Finish(change *table.CheckpointChange) []table.Note
}
