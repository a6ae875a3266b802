package xlsx

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/unnest/unnest/internal/data/jq"
	"github.com/unnest/unnest/internal/plumbing/shell"
	"github.com/unnest/unnest/table"
)

// useAnotherFormat names destinations that take child tables too, so that it
// works whatever other flags the run has.
const useAnotherFormat = "write another format, such as Parquet (option `output` DIR/ option `to` parquet) or SQLite (option `output` NAME.sqlite)"

// cellTooLong returns the error for text that does not fit a cell. Its advice
// always keeps the data, because the cell may well be all that the user wants.
func cellTooLong(t *table.Table, row int64, index int, text []byte) error {
	column := t.Columns[index]
	place := fmt.Sprintf("table %q, row %d, column %q", t.Name, row, column.Name)
	if len(column.Paths) > 0 && column.Paths[0] != column.Name {
		place += " (at " + strings.Join(column.Paths, ", ") + ")"
	}
	return fmt.Errorf("%s: the cell has %d characters, and Excel takes %d; %s; or let option `auto` choose",
		place, excelLength(text), maxCellLength, adviseOnCell(t, column, text))
}

func adviseOnCell(t *table.Table, column table.Column, text jsontext.Value) string {
	isList, isObject := text.Kind() == '[', text.Kind() == '{'
	if !isList && !isObject {
		return useAnotherFormat
	}
	paths := column.Paths
	canName := len(paths) > 0 && !slices.ContainsFunc(paths, isBeyondRules)

	switch {
	case column.Type.Kind != table.JSON:
		if !canName || !text.IsValid(jsontext.AllowDuplicateNames(true)) {
			return useAnotherFormat
		}
		flags := optionForEach("option `parse`", paths, "")
		if isList {
			flags += " " + optionForEach("rule `child`", paths, "")
		}
		return "the text is JSON: open it with " + flags

	case isObject:
		advice := "it is an object: take away any rule that keeps it whole, and open it with option `flatten_max_level` all"
		if canName {
			advice += ", or give its members a sheet with " + optionForEach("rule `child`", paths, ".*")
		}
		return advice

	case !canName:
		return "it is a list: give each list a sheet with option `arrays` tables"

	default:
		return adviseOnList(t, paths)
	}
}

func adviseOnList(t *table.Table, paths []string) string {
	open := fmt.Sprintf("give its items a sheet with %s, or a row each with %s",
		optionForEach("rule `child`", paths, ""), optionForEach("rule `explode`", paths, ""))

	// A list can be the records only if no other rule has led to it.
	isRoot := t.Parent == "" && t.Path == ""
	if !isRoot || len(paths) > 1 || strings.Contains(paths[0], "[") {
		return "it is a list: " + open
	}
	records := "if it holds the records, read them with " + optionForEach("option `records`", paths, "")
	// A table of one row is most likely a document that wraps its records.
	if t.Rows == 1 {
		return "it is a list: " + records + "; or else " + open
	}
	return "it is a list: " + open + "; or " + records
}

// isBeyondRules reports whether no rule can name a column's path. That is so
// for a carried value and a repeated key, whose marks ($ and #) a rule would
// take for part of a key.
func isBeyondRules(path string) bool {
	parsed, err := jq.Parse(path)
	return err != nil || parsed.String() != path
}

// optionForEach spells a flag once for each path, ready to paste into a shell.
func optionForEach(flag string, paths []string, suffix string) string {
	var words []string
	for _, path := range paths {
		words = append(words, flag, shell.Quote(path+suffix))
	}
	return strings.Join(words, " ")
}
