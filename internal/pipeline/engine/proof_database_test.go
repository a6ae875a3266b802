package engine_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/ncruces/go-sqlite3"

	"github.com/unnest/unnest/internal/testkit/testenv"
	"github.com/unnest/unnest/sink"
	"github.com/unnest/unnest/sink/delta"
	"github.com/unnest/unnest/sink/postgres"
	"github.com/unnest/unnest/sink/sqlite"
	"github.com/unnest/unnest/table"
)

// database is a real destination, and a way to read it that owes nothing to unnest.
type database interface {
	// empty removes all tables.
	empty() error
	// appender returns a sink that appends.
	appender() table.Sink
	// rows returns the cells of a table as text, with nil for null.
	rows(t *table.Table) ([][]*string, error)
}

func onEachDatabase(t *testing.T, test func(*testing.T, database)) {
	t.Run("sqlite", func(t *testing.T) { test(t, &sqliteFile{folder: t.TempDir()}) })
	t.Run("delta", func(t *testing.T) { test(t, &deltaLake{folder: t.TempDir(), reader: testenv.Delta(t)}) })
	t.Run("postgres", func(t *testing.T) {
		url := testenv.Postgres(t)
		conn, err := pgx.Connect(t.Context(), url)
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close(t.Context())
		test(t, &postgresDatabase{url: url, conn: conn})
	})
}

func quoted(name string) string { return pgx.Identifier{name}.Sanitize() }

type sqliteFile struct {
	folder string
	// number is that of the file in use.
	number int
}

func (s *sqliteFile) path() string { return filepath.Join(s.folder, fmt.Sprint(s.number, ".sqlite")) }

func (s *sqliteFile) empty() error {
	s.number++
	return nil
}

func (s *sqliteFile) appender() table.Sink { return sqlite.New(s.path(), sink.Append) }

func (s *sqliteFile) rows(t *table.Table) (rows [][]*string, err error) {
	conn, err := sqlite3.Open(s.path())
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	list := "1"
	for _, c := range t.Columns {
		list += ", " + quoted(c.Name)
	}
	statement, _, err := conn.Prepare("SELECT " + list + " FROM " + quoted(t.Name))
	if err != nil {
		return nil, err
	}
	for statement.Step() {
		cells := make([]*string, len(t.Columns))
		for i, c := range t.Columns {
			switch class := statement.ColumnType(i + 1); {
			case class == sqlite3.NULL:
			case class == sqlite3.FLOAT:
				cells[i] = new(strconv.FormatFloat(statement.ColumnFloat(i+1), 'g', -1, 64))
			case c.Type.Kind == table.Bool:
				cells[i] = new(strconv.FormatBool(statement.ColumnBool(i + 1)))
			default:
				cells[i] = new(statement.ColumnText(i + 1))
			}
		}
		rows = append(rows, cells)
	}
	return rows, errors.Join(statement.Err(), statement.Close())
}

type postgresDatabase struct {
	url  string
	conn *pgx.Conn
}

func (p *postgresDatabase) empty() error {
	_, err := p.conn.Exec(context.Background(), "DROP SCHEMA public CASCADE; CREATE SCHEMA public; SET TimeZone = 'UTC'")
	return err
}

func (p *postgresDatabase) appender() table.Sink { return postgres.New(p.url, sink.Append) }

func (p *postgresDatabase) rows(t *table.Table) ([][]*string, error) {
	var list []string
	for _, c := range t.Columns {
		if c.Type.Kind == table.Timestamp || c.Type.Kind == table.TimestampTZ {
			list = append(list, "to_json("+quoted(c.Name)+") #>> '{}'")
		} else {
			list = append(list, quoted(c.Name)+"::text")
		}
	}
	sql := "SELECT ARRAY[" + strings.Join(list, ", ") + "]::text[] FROM " + quoted(t.Name)
	result, err := p.conn.Query(context.Background(), sql, pgx.QueryExecModeExec)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(result, pgx.RowTo[[]*string])
}

type deltaLake struct {
	folder string
	// number is that of the directory in use.
	number int
	reader *testenv.DeltaReader
}

func (d *deltaLake) path() string { return filepath.Join(d.folder, strconv.Itoa(d.number)) }

func (d *deltaLake) empty() error {
	d.number++
	return nil
}

func (d *deltaLake) appender() table.Sink {
	return delta.New(sink.Local(d.path()), sink.Append, delta.Options{})
}

func (d *deltaLake) rows(t *table.Table) ([][]*string, error) {
	var list []string
	for _, c := range t.Columns {
		list = append(list, quoted(c.Name))
	}
	// The last item gives a row to a table without columns too.
	return d.reader.Ask(d.path(), "SELECT "+strings.Join(append(list, "1"), ", ")+" FROM "+quoted(t.Name))
}
