package sqlsink

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"hash/maphash"
	"slices"
	"strconv"
	"strings"

	"github.com/unnest/unnest/sink/internal/rowwise"
	"github.com/unnest/unnest/table"
)

// This file decides which records of a merge win. The database sorts them, since
// they need not fit in memory, but only [table.Merge.Rank] compares versions.

// pageSize is how many records or rows are held in memory at once.
const pageSize = 1 << 14

// keyColumn names the column of r for a part of the key.
func keyColumn(i int) string { return "key_" + strconv.Itoa(i) }

// pickWinners fills r with the records that win, and counts the others.
func (m *merging) pickWinners(ctx context.Context) (losers int64, notes []table.Note, err error) {
	hashes, err := m.loadRecords(ctx)
	if err != nil {
		return 0, nil, err
	}
	if err := m.exec(ctx, m.db.Analyze(m.records, nil)); err != nil {
		return 0, nil, err
	}
	total := int64(len(hashes))
	keys := total
	// Ranking takes the database long, and mostly no key comes twice.
	slices.Sort(hashes)
	if len(slices.Compact(hashes)) < len(hashes) {
		keys, err = m.removeRepeats(ctx)
		if err != nil {
			return 0, nil, err
		}
	}
	repeats := total - keys
	outdated, err := m.removeOutdated(ctx, total)
	return repeats + outdated, table.RepeatedKeys(repeats), err
}

// removeRepeats leaves in r the winner for each key, and counts those.
func (m *merging) removeRepeats(ctx context.Context) (keys int64, err error) {
	ranked := fmt.Sprintf("SELECT %s, row_number() OVER (PARTITION BY identity ORDER BY version_rank DESC NULLS LAST, %[1]s DESC) AS nth FROM %s",
		Number, m.records)
	remove := fmt.Sprintf("DELETE FROM %s WHERE %s IN (SELECT %[2]s FROM (%s) AS ranked WHERE nth > 1)", m.records, Number, ranked)
	if err := m.exec(ctx, remove); err != nil {
		return 0, err
	}
	return m.number(ctx, "SELECT count(*) FROM "+m.records)
}

// makeRecords makes r, and describes it.
func (m *merging) makeRecords(ctx context.Context) (*table.Table, error) {
	t := &table.Table{Name: reserved + "_records", Columns: []table.Column{
		columnOf(Number, table.Int64), columnOf("first_row", table.Int64), columnOf("row_count", table.Int64),
		columnOf("identity", table.String), columnOf("version", table.String), columnOf("version_rank", table.Bytes),
	}}
	var columns []ScratchColumn
	for _, c := range t.Columns[1:] {
		columns = append(columns, ScratchColumn{c.Name, m.db.Type(c.Type)})
	}
	key := &table.Table{}
	if m.root != nil {
		key = &table.Table{Name: m.root.Name, Columns: m.Key}
	}
	keyTypes, err := m.db.StoredTypes(ctx, key)
	if err != nil {
		return nil, err
	}
	for i, c := range key.Columns {
		t.Columns = append(t.Columns, table.Column{Name: keyColumn(i), Type: c.Type})
		columns = append(columns, ScratchColumn{keyColumn(i), keyTypes[i]})
	}
	m.records, err = m.db.Scratch(ctx, t.Name, columns)
	return t, err
}

func columnOf(name string, kind table.Kind) table.Column {
	return table.Column{Name: name, Type: table.Type{Kind: kind}}
}

// loadRecords fills r with all records, and returns a hash of the key of each.
func (m *merging) loadRecords(ctx context.Context) (hashes []uint64, err error) {
	t, err := m.makeRecords(ctx)
	if err != nil {
		return nil, err
	}
	w, err := m.db.Load(ctx, m.records, t, false)
	if err != nil {
		return nil, err
	}
	out := rowwise.NewWriter(w.Encoder(), len(t.Columns))
	seed := maphash.MakeSeed()
	if m.root != nil {
		hashes = make([]uint64, 0, m.root.Rows) // Growing by steps would take twice the memory.
	}
	var firstRow int64
	var rank, encodedRank []byte
	for record, err := range m.Records {
		if err != nil {
			return nil, err
		}
		out.AddNumber(int64(len(hashes)))
		out.AddNumber(firstRow)
		out.AddNumber(record.Rows)
		out.Add(table.Cell{Tag: table.TagText, Text: []byte(record.Identity)})
		if record.Version.IsNull() {
			out.Add(table.Cell{}, table.Cell{})
		} else {
			rank = m.Rank(rank[:0], record.Version)
			encodedRank = base64.StdEncoding.AppendEncode(encodedRank[:0], rank)
			out.Add(table.Cell{Tag: table.TagText, Text: record.Version.Text}, table.Cell{Tag: table.TagPlain, Text: encodedRank})
		}
		if m.root != nil {
			out.Add(record.Key...)
		}
		if err := out.EndRow(); err != nil {
			return nil, err
		}
		hashes = append(hashes, maphash.String(seed, record.Identity))
		firstRow += record.Rows
	}
	if err := out.Flush(); err != nil {
		return nil, err
	}
	// What the database has to say of these values, it says again of the rows.
	_, err = w.Close()
	return hashes, err
}

// onPage returns the condition that the number in a column is on the page from start on.
func onPage(column string, start int64) string {
	return fmt.Sprintf("%s BETWEEN %d AND %d", column, start, start+pageSize-1)
}

// removeOutdated removes the records that are older than the stored one with their
// key, and counts them. The records have numbers below total.
func (m *merging) removeOutdated(ctx context.Context, total int64) (removed int64, err error) {
	queries, err := m.rivalQueries(ctx)
	if err != nil {
		return 0, err
	}
	for start := int64(0); start < total; start += pageSize {
		var outdated []string
		for _, query := range queries {
			rivals, err := m.db.Query(ctx, query.sql+" AND "+onPage("r."+Number, start), query.args...)
			if err != nil {
				return 0, err
			}
			outdated = append(outdated, m.losersTo(rivals)...)
		}
		if len(outdated) == 0 {
			continue
		}
		// A record has several rivals if its key has several rows.
		slices.Sort(outdated)
		outdated = slices.Compact(outdated)
		if err := m.exec(ctx, "DELETE FROM "+m.records+" WHERE "+Number+" IN ("+strings.Join(outdated, ", ")+")"); err != nil {
			return 0, err
		}
		removed += int64(len(outdated))
	}
	return removed, nil
}

// rivalQuery finds the versions that records compete with. It ends in a condition.
type rivalQuery struct {
	sql  string
	args []string
}

// selectRivals starts such a query. Its rows have a record's number, whether it
// has a version, that version, and the rival's, which is not null.
func selectRivals(rival string) string {
	return "SELECT r." + Number + ", CASE WHEN r.version IS NULL THEN 0 ELSE 1 END, r.version, " + rival + " FROM "
}

// rivalQueries returns one query for the stored rows and one for the remembered
// deletions, where there can be any with a version.
func (m *merging) rivalQueries(ctx context.Context) ([]rivalQuery, error) {
	if !m.Versioned {
		return nil, nil
	}
	var queries []rivalQuery
	if m.mayMatch() && m.Newest.Name != "" {
		column := "t." + Quote(m.Newest.Name)
		version := m.db.AsText(column, m.Newest.Type)
		if m.Spelling != "" {
			version = "coalesce(t." + Quote(m.Spelling) + ", " + version + ")"
		}
		queries = append(queries, rivalQuery{sql: selectRivals(version) + m.recordsWithStoredRows() + " AND " + column + " IS NOT NULL"})
	}
	_, remembers, err := m.findDeletedTable(ctx)
	if remembers {
		queries = append(queries, m.deletedRivals())
	}
	return queries, err
}

// losersTo returns the numbers of the records that lose in the rows of a [rivalQuery].
func (m *merging) losersTo(rivals [][]string) (numbers []string) {
	rank := func(text string) []byte { return m.Rank(nil, table.Cell{Tag: table.TagText, Text: []byte(text)}) }
	for _, row := range rivals {
		number, hasVersion, version, rival := row[0], row[1] == "1", row[2], row[3]
		if !hasVersion || bytes.Compare(rank(version), rank(rival)) < 0 {
			numbers = append(numbers, number)
		}
	}
	return numbers
}
