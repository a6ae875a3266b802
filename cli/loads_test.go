package cli

import (
	"fmt"
	"math/big"
	"os"
	"slices"
	"testing"
)

// loadCase is an entry of loads.yaml, whose head explains the fields.
type loadCase struct {
	Name, Args string
	Only       []string
	Steps      []loadStep
	Ask        string
	Rows       [][]any
}

// loadStep is either a run on In, or SQL.
type loadStep struct {
	In, Args string
	Exit     int
	Err      []string
	SQL      string
}

// TestLoads runs the examples of repeated loads that lie beside the real data.
// One is run with -run 'TestLoads/another_key_is_refused/sqlite'.
func TestLoads(t *testing.T) {
	for _, c := range readCases[[]loadCase](t, "loads.yaml") {
		t.Run(c.Name, func(t *testing.T) {
			if c.holdsFor("postgres") {
				t.Run("postgres", func(t *testing.T) { c.check(t, newPostgres(t)) })
			}
			if c.holdsFor("sqlite") {
				t.Run("sqlite", func(t *testing.T) { c.check(t, newSQLite(t)) })
			}
			if c.holdsFor("delta") {
				t.Run("delta", func(t *testing.T) { c.check(t, newDelta(t)) })
			}
		})
	}
}

func (c loadCase) holdsFor(destination string) bool {
	return c.Only == nil || slices.Contains(c.Only, destination)
}

func (c loadCase) check(t *testing.T, db testDatabase) {
	enter(t)
	for _, step := range c.Steps {
		if step.SQL != "" {
			db.ask(t, step.SQL)
			continue
		}
		equal(t, os.WriteFile("in.ndjson", []byte(step.In), 0o600), nil)
		run(t, fmt.Sprint("in.ndjson --table t -o ", db.place, " ", c.Args, " ", step.Args), step.Exit, step.Err...)
	}
	got := db.ask(t, c.Ask)
	sameRow := func(got []string, want []any) bool { return slices.EqualFunc(got, want, sameCell) }
	if !slices.EqualFunc(got, c.Rows, sameRow) {
		t.Errorf("%s\ngot  %q\nwant %v", c.Ask, got, c.Rows)
	}
}

// sameCell compares numbers by their value, and all else as text.
func sameCell(got string, want any) bool {
	switch want.(type) {
	case nil:
		return got == nullCell
	case int, float64:
		gotNumber, isNumber := new(big.Rat).SetString(got)
		wantNumber, _ := new(big.Rat).SetString(fmt.Sprint(want))
		return isNumber && gotNumber.Cmp(wantNumber) == 0
	default:
		return got == fmt.Sprint(want)
	}
}
