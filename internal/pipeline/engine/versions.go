package engine

import (
	"iter"

	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/pipeline/drift"
	"github.com/unnest/unnest/internal/pipeline/report"
	"github.com/unnest/unnest/table"
)

// quotedVersions counts the versions of a merge that are numbers in a string column.
// They compare as text, so an old record may win without any sign of it.
type quotedVersions struct {
	count int64
	first string
}

// watch returns the records of m, and counts their versions on the way.
func (q *quotedVersions) watch(m *table.Merge, records iter.Seq2[*table.Record, error]) iter.Seq2[*table.Record, error] {
	if m.Newest.Type.Kind != table.String || m.Newest.Declared {
		return records
	}
	return func(yield func(*table.Record, error) bool) {
		for record, err := range records {
			if err == nil {
				q.add(record.Version)
			}
			if !yield(record, err) {
				return
			}
		}
	}
}

func (q *quotedVersions) add(version table.Cell) {
	if version.IsNull() || !literal.IsNumber(version.Text) {
		return
	}
	if q.count == 0 {
		q.first = drift.Spell(version)
	}
	q.count++
}

// notes returns a note for the column of that name, if anything was counted.
func (q *quotedVersions) notes(column string) []table.Note {
	if q.count == 0 {
		return nil
	}
	subject := report.Printable("numbers in the string column " + column + `, which compare as text, so that "10" is older than "9"`)
	note := table.Counted("versions_as_text", subject, q.count).WithFirst(q.first)
	return []table.Note{note.WithAdvice("declare the column's type with option `types`")}
}
