package sqlsink

import (
	"context"
	"crypto/rand"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/unnest/unnest/table"
)

// MarkSQL declares the constraint [Mark].
const MarkSQL = "CONSTRAINT " + Mark + " CHECK (1 = 1)"

// filler is the column of a table that has no other, which SQLite cannot do without.
// It stays null.
var filler = table.Column{Name: reserved, Type: table.Type{Kind: table.String}}

// physical returns t as it is created.
func physical(t *table.Table) *table.Table {
	if len(t.Columns) > 0 {
		return t
	}
	filled := *t
	filled.Columns = []table.Column{filler}
	return &filled
}

// column returns the column of r that the database takes name for, or nil.
func (s *run) column(r *Relation, name string) *RelationColumn {
	name = s.db.Fold(name)
	for i := range r.Columns {
		if s.db.Fold(r.Columns[i].Name) == name {
			return &r.Columns[i]
		}
	}
	return nil
}

func (s *run) definition(c table.Column) string { return Quote(c.Name) + " " + s.db.Type(c.Type) }

// create makes the table of e, as t describes it.
func (s *run) create(ctx context.Context, e *entry, t *table.Table) error {
	e.found = &Relation{Marked: true}
	var definitions, comments []string
	for _, c := range physical(t).Columns {
		has := RelationColumn{Name: c.Name, Type: s.db.Type(c.Type), NotNull: c.NotNull}
		sql := s.definition(c)
		if generated(c, table.ID) {
			id, isKey := s.db.IDType()
			sql = Quote(c.Name) + " " + id
			if isKey {
				has.KeyPlace = 1
			}
		}
		if c.NotNull {
			sql += " NOT NULL"
		}
		e.found.Columns = append(e.found.Columns, has)
		definitions = append(definitions, sql)
		comments = append(comments, s.commentOn(t, c))
	}
	create := "CREATE TABLE " + s.db.Table(t.Name) + " (" + strings.Join(definitions, ", ") + ", " + MarkSQL + ")"
	if t.Parent == "" && len(t.Key) > 0 {
		create += s.db.RoomForUpdates()
	}
	if err := s.exec(ctx, create); err != nil {
		return err
	}
	if err := s.exec(ctx, comments...); err != nil {
		return err
	}

	// The role that owns the first table must be able to load all of them tomorrow.
	first := s.entries[0].found
	if first == nil || first.Owner == "" || first.Unalterable {
		return nil
	}
	return s.db.Give(ctx, t.Name, first.Owner)
}

// commentOn returns the statement that describes c, if any. A column without a
// description keeps the comment that it has, which may be the user's.
func (s *run) commentOn(t *table.Table, c table.Column) string {
	if c.Description == "" {
		return ""
	}
	return s.db.Comment(s.db.Table(t.Name), Quote(c.Name), c.Description)
}

// index makes an index on some expressions over columns, unless an earlier run has.
// A role that may not make one does without, which is only slower.
func (s *run) index(ctx context.Context, e *entry, columns, expressions []string) error {
	if e.found.Unalterable {
		return nil
	}
	prefix := fmt.Sprintf("%s_%08x_", reserved, crc32.ChecksumIEEE([]byte(strings.Join(expressions, ","))))
	if slices.ContainsFunc(e.found.Indexes, func(name string) bool { return strings.HasPrefix(name, prefix) }) {
		return nil
	}
	// The name cannot come from the table's: a renamed table keeps its indexes.
	name := prefix + strings.ToLower(rand.Text()[:12])
	e.found.Indexes = append(e.found.Indexes, name)
	return s.exec(ctx, s.db.Index(name, e.Name, expressions), s.db.Analyze(s.db.Table(e.Name), columns))
}

func (s *run) indexColumn(ctx context.Context, e *entry, name string) error {
	return s.index(ctx, e, []string{Quote(name)}, []string{Quote(name)})
}

func (s *run) indexID(ctx context.Context, e *entry) error {
	id := s.column(e.found, table.ID)
	if !hasIDs(&e.Table) || id == nil || id.KeyPlace == 1 {
		return nil
	}
	return s.indexColumn(ctx, e, table.ID)
}
