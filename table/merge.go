package table

import "iter"

// Merge tells a sink which records a run has for one root table, before it gets
// their rows. Every sink that merges follows the same rules:
//
//   - Of the records with one key, the one with the highest version wins, and of
//     those the latest. The stored record takes part and is the earliest. Its
//     version is the highest in its rows, or the one that it was deleted with.
//   - The rows of a winner replace all stored rows with its key, and all their
//     descendants. The rows of a loser are left out, with their descendants.
//   - A winner without rows is a deletion. If it has a version, the sink keeps
//     that under its Identity, until another record with the key wins.
type Merge struct {
	// Path is that of the root table. Where the run has only deletions for it,
	// Begin may not have announced the table, and it need not exist.
	Path string
	// Key holds the columns of the key. It is empty if the table lacks any of
	// them, and then no record has rows.
	Key []Column
	// Versioned is set where records have versions. Newest is their column, or the
	// zero Column while the table has none with values.
	Versioned bool
	Newest    Column
	// Spelling names the text column of Newest, if it has one. Beside a value, that has
	// the spelling of a time which is finer, and is then the version of the stored row.
	Spelling string
	// TempDir is the run's folder for scratch files; empty for the system's.
	TempDir string
	// Records yields the records in the order of the input, and ends at an error.
	// Each is valid until the next. It can be ranged over only once.
	Records iter.Seq2[*Record, error]
}

// Record is what a merge replaces as a whole. That is a record of the input or,
// where the key lies inside an exploded item, that item.
type Record struct {
	// Identity is equal for equal keys, also after their columns have changed type.
	Identity string
	// Key has a cell for each column of [Merge.Key]. In a deletion one may be null,
	// if its column cannot hold the value. No stored row has such a key.
	Key []Cell
	// Version is null where the record has none. [Merge.Rank] compares versions.
	Version Cell
	// Rows counts its rows in the root table, which follow those of the record before.
	// Partitions change that order, and the Positions of each [Batch] then tell it.
	Rows int64
}

// RepeatedKeys returns the notes of a merge in which so many records had the key of
// another in the input, and lost to it.
func RepeatedKeys(count int64) []Note {
	if count == 0 {
		return nil
	}
	return []Note{Counted("duplicate_key", "records left out for a later or newer one with their key in the input", count)}
}

// Merged counts what became of the records of a merge. Each is counted once.
type Merged struct {
	// Inserted counts the records with a new key, and Updated those that have
	// replaced a stored record, even if with the same values.
	Inserted int64 `json:"inserted"`
	Updated  int64 `json:"updated"`
	// Stale counts those that have lost to another with their key, stored or new.
	Stale int64 `json:"stale"`
	// Deleted counts the deletions that have won, even if their key had no rows.
	Deleted int64 `json:"deleted"`
}

// Add adds more to m.
func (m *Merged) Add(more Merged) {
	m.Inserted += more.Inserted
	m.Updated += more.Updated
	m.Stale += more.Stale
	m.Deleted += more.Deleted
}
