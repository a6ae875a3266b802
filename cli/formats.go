package cli

import (
	"github.com/unnest/unnest/s3"
	"github.com/unnest/unnest/sink/arrow"
	"github.com/unnest/unnest/sink/delta"
	"github.com/unnest/unnest/sink/parquet"
	"github.com/unnest/unnest/sink/postgres"
	"github.com/unnest/unnest/sink/sqlite"
	"github.com/unnest/unnest/sink/terminal"
	"github.com/unnest/unnest/sink/text"
	"github.com/unnest/unnest/sink/xlsx"
	"github.com/unnest/unnest/source"
	arrowsource "github.com/unnest/unnest/source/arrow"
	csvsource "github.com/unnest/unnest/source/csv"
	deltasource "github.com/unnest/unnest/source/delta"
	parquetsource "github.com/unnest/unnest/source/parquet"
	"github.com/unnest/unnest/table"
)

// This file lists all that the command can read and write. The flags, their help
// and completions, and the checks of a destination follow from these lists.

// inputFormats returns the formats that are read besides JSON and NDJSON.
func inputFormats(f inputFlags) ([]source.Format, error) {
	formats, err := csvsource.Formats(csvsource.Options{
		Delimiter:     f.delimiter,
		SkipLines:     f.skipLines,
		Headerless:    f.headerless,
		MaxRecordSize: f.maxRecordSize,
	})
	return append(formats, parquetsource.Format(), arrowsource.Format(), deltasource.Format()), err
}

// inputStores returns the store for each scheme that the URL of an input may have.
func (a *app) inputStores() map[string]source.Store {
	return map[string]source.Store{s3.Scheme: a.s3Client()}
}

// The output types that are taken where neither -o nor --to names one.
const (
	toTable   = "table"   // on a terminal
	toCSV     = "csv"     // on a pipe or a device
	toParquet = "parquet" // in a directory
	toNDJSON  = "ndjson"  // for a live feed on standard output
)

// outputTypes holds every value of --to, in the order of the help.
var outputTypes = []outputType{
	{name: toCSV, extensions: []string{".csv"}, text: true, format: csvFormat},
	{name: "tsv", extensions: []string{".tsv"}, text: true, format: tsvFormat},
	{name: toNDJSON, extensions: []string{".ndjson", ".jsonl"}, borrows: ".json", text: true, format: always(text.NDJSON{})},
	{name: "json", extensions: []string{".json"}, text: true, format: always(text.JSON{})},
	{name: "columns", borrows: ".json", text: true, format: always(text.Columns{})},
	{name: toParquet, extensions: []string{".parquet"}, compresses: true, format: parquetFormat},
	{name: "arrow", extensions: []string{".arrow", ".arrows", ".feather", ".ipc"}, format: arrowFormat},
	{name: "xlsx", extensions: []string{".xlsx"}, format: always(xlsx.Format{})},
	{
		name: "sqlite", title: "SQLite", extensions: []string{".sqlite", ".sqlite3", ".db"}, appends: true, open: openSQLite,
		home: inFile, misplaced: "SQLite needs a local file: -o NAME.sqlite",
	},
	{
		name: "postgres", title: "PostgreSQL", schemes: []string{"postgres", "postgresql"}, appends: true, open: openPostgres,
		home: onServer, misplaced: "PostgreSQL is named by a URL: -o postgres://HOST/DATABASE",
	},
	{
		name: "delta", title: "Delta Lake", compresses: true, appends: true, open: openDelta,
		home: inDirectory, misplaced: "Delta tables lie in a directory: -o DIR/ or -o s3://BUCKET/PREFIX/",
	},
	{name: toTable, open: openTerminal, home: onStdout, misplaced: "--to table is for standard output"},
}

// always serves a format that no flag changes.
func always(format table.Format) func(destination) table.Format {
	return func(destination) table.Format { return format }
}

func csvFormat(d destination) table.Format {
	return text.CSV{BareFormulas: d.flags.bareFormulas}
}

func tsvFormat(d destination) table.Format {
	return text.CSV{Tabs: true, BareFormulas: d.flags.bareFormulas}
}

func parquetFormat(d destination) table.Format {
	return parquet.Format{Compression: parquet.Compression(d.flags.compression)}
}

func arrowFormat(d destination) table.Format {
	return arrow.Format{Stream: d.piped || d.extension == ".arrows"}
}

func openSQLite(_ *app, d destination) (table.Sink, error) {
	return sqlite.New(d.place, d.ifExists, sqlite.OnWait(d.onWait)), nil
}

func openPostgres(_ *app, d destination) (table.Sink, error) {
	options := []postgres.Option{postgres.OnWait(d.onWait)}
	if d.flags.jsonb {
		options = append(options, postgres.JSONB())
	}
	return postgres.New(d.place, d.ifExists, options...), nil
}

func openDelta(a *app, d destination) (table.Sink, error) {
	store, err := a.openStore(d.place)
	if err != nil {
		return nil, err
	}
	options := delta.Options{Compression: parquet.Compression(d.flags.compression), Notify: d.onWait}
	return delta.New(store, d.ifExists, options), nil
}

func openTerminal(a *app, _ destination) (table.Sink, error) {
	return terminal.New(a.stdout, terminal.Options{Width: terminalWidth(a.stdout.to), Color: wantsColor(a.stdout.to)}), nil
}
