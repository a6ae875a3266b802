// Package filemerge carries out a [table.Merge] on tables whose rows lie in files that
// can only be replaced as a whole.
//
// It takes these steps, and holds neither the new nor the stored keys in memory:
//
//  1. The records enter a contest (contest.go). Meanwhile their keys show which files
//     have bounds that could hold one (sieve.go).
//  2. The key columns of those files are read, and the rows that may have a record's
//     key enter the contest too. So do the remembered deletions.
//  3. The contest sorts all of them on disk, and so finds the winner of each key.
//  4. The files that hold replaced rows are rewritten without them, and so are the files
//     that hold their descendants (removal.go).
//  5. The rows of the run are written, without those of the losers. A root row takes
//     over the _id and the user's values of the row that it replaces (heirs.go, edit.go).
package filemerge

import (
	"context"
	"errors"
	"iter"

	"github.com/unnest/unnest/table"
)

// Files is the files of one table, as they were when the merge began. They are
// numbered from 0.
type Files interface {
	Len() int
	// Bounds returns cells that no value of a column in a file is below or above.
	// Either is null where it is not known. Strings are ordered by their bytes.
	Bounds(file int, column table.Column) (low, high table.Cell)
	// Rows yields the rows of a file with a cell for each of columns, always in the
	// same order, and ends at an error. Each row is valid until the next.
	Rows(ctx context.Context, file int, columns []table.Column) iter.Seq2[[]table.Cell, error]
	// Remove takes the rows out of a file whose indexes goes reports. It is called at
	// most once for a file.
	Remove(ctx context.Context, file int, goes func(row int64) bool) error
}

// Stored is a table with its files.
type Stored struct {
	*table.Table
	Files Files
}

// Destination is what a merge of one root works on.
type Destination struct {
	// Root has no Table if there is none, or else the one that Begin announced, if any.
	Root        Stored
	Descendants []Stored
	// Own lists those columns of the root's files that are the user's, as no record fills them.
	Own []table.Column

	// Deleted holds the root's remembered deletions, in [DeletedColumns].
	Deleted Files
	// Remember adds a row to them, which is valid only during the call.
	Remember func(row []table.Cell) error
}

// DeletedColumns returns the columns of the remembered deletions. They are text, so
// that no change of a column's type concerns them.
func DeletedColumns() []table.Column {
	text := table.Type{Kind: table.String}
	return []table.Column{{Name: "identity", Type: text}, {Name: "version", Type: text}}
}

// The indexes of [DeletedColumns].
const (
	identityColumn = iota
	versionColumn
)

// Outcome is what a merge has decided. It must be closed.
type Outcome struct {
	Merged table.Merged
	Notes  []table.Note

	// firstID is the _id that the engine has given the root's first row.
	firstID int64
	own     []table.Column
	// winners has the positions of the root rows that are written.
	winners bitSet
	heirs   *heirs
}

// Close frees the scratch files.
func (o *Outcome) Close() error { return o.heirs.close() }

// merging is the state of one call of [Run].
type merging struct {
	*table.Merge
	Destination
	contest *contest
	outcome *Outcome

	// replaced and forgotten are the root rows and the deletions that have lost.
	replaced, forgotten removal
	// replacedIDs has the _id of each of those rows.
	replacedIDs bitSet
	// ownLost counts the rows whose user's values have no single row to go to.
	ownLost int64
}

// Run takes all steps but the last, for which the outcome has [Outcome.Edit]. After an
// error the destination must not commit.
func Run(ctx context.Context, given *table.Merge, d Destination) (*Outcome, error) {
	o := &Outcome{own: d.Own, heirs: newHeirs(given.TempDir)}
	if d.Root.Table != nil {
		o.firstID = d.Root.LastID + 1
	}
	m := &merging{Merge: given, Destination: d, contest: newContest(given), outcome: o}
	m.replaced.files = d.Root.Files
	m.forgotten.files = d.Deleted

	err := m.findWinners(ctx)
	// The contest gives its memory back before files are written.
	err = errors.Join(err, m.contest.close())
	if err == nil {
		err = m.removeLosers(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, o.Close())
	}
	return o, nil
}

func (m *merging) findWinners(ctx context.Context) error {
	keys := newSieve(m.Root.Files, m.Key)
	if err := m.enterRecords(ctx, keys); err != nil {
		return err
	}
	if err := m.enterStoredRows(ctx, keys.candidates()); err != nil {
		return err
	}
	if m.Versioned {
		if err := m.enterDeletions(ctx); err != nil {
			return err
		}
	}
	return m.decide(ctx)
}

func (m *merging) removeLosers(ctx context.Context) error {
	if err := m.outcome.heirs.finish(); err != nil {
		return err
	}
	if err := m.replaced.carryOut(ctx); err != nil {
		return err
	}
	for _, child := range m.Descendants {
		if err := removeChildren(ctx, child, &m.replacedIDs); err != nil {
			return err
		}
	}
	return m.forgotten.carryOut(ctx)
}
