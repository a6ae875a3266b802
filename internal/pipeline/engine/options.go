package engine

import (
	"cmp"
	"runtime"
	"time"

	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/internal/pipeline/shred"
	"github.com/unnest/unnest/source"
	"github.com/unnest/unnest/table"
)

// The defaults of [Options].
const (
	// A chunk of this size and its rows fit into a core's own cache.
	defaultChunkSize = 512 << 10
	defaultTableName = "data"
)

// highestMaxRecordSize keeps a row's length within 32 bits.
const highestMaxRecordSize = 1 << 30

// Options are the user's options for a run, and some that a user does not set.
type Options struct {
	table.RunOptions
	// NeedsKey makes a record without a key a bad one, as a merge requires.
	NeedsKey bool
	// RejectsUsedUp says that Rejects is nil only because no more are allowed.
	RejectsUsedUp bool
	// RejectsLarge makes a record that is larger than the limit a bad one, where its end
	// is certain. A feed must get past that, while a batch run refuses it at once.
	RejectsLarge bool `json:"-"`
	// Screen, if set, picks records by their number. One thread then reads them all.
	Screen *shred.Screen `json:"-"`
	// Guards, if set, make a record a bad one where its stored column must not drift.
	Guards shred.Guards `json:"-"`
	// ChunkSize is about the number of bytes in one task. Tests make it tiny.
	ChunkSize int

	// findsBroken is set by [ReadAroundBroken].
	findsBroken bool
}

// Complete checks the options and fills in their defaults. A second call
// changes nothing.
func (o *Options) Complete(inputs []source.Input) error {
	switch {
	case o.Threads < 0 || o.Memory < 0 || o.MaxRejects < 0:
		return table.Usagef("threads, memory and the limit on rejects cannot be negative")
	case o.MaxColumns < 0 || o.MaxColumns > profile.MostColumns:
		return table.Usagef("the limit on columns must be from 1 to %d", profile.MostColumns)
	case o.MaxRecordSize < 0 || o.MaxRecordSize > highestMaxRecordSize:
		return table.Usagef("the limit on a record's size must be from 1 byte to 1 GiB")
	}
	if o.Table == "" && len(inputs) > 0 {
		o.Table = inputs[0].Table
	}
	if o.Now.IsZero() {
		o.Now = time.Now()
	}
	if o.Threads == 0 {
		o.Threads = runtime.GOMAXPROCS(0)
	}
	if o.Screen != nil {
		o.Threads = 1
	}
	o.Table = cmp.Or(o.Table, defaultTableName)
	o.Memory = cmp.Or(o.Memory, DefaultMemory())
	o.MaxRecordSize = cmp.Or(o.MaxRecordSize, DefaultMaxRecordSize())
	o.MaxColumns = cmp.Or(o.MaxColumns, profile.DefaultMaxColumns)
	o.ChunkSize = cmp.Or(o.ChunkSize, defaultChunkSize)
	return nil
}
