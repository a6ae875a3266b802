package cli

import (
	"os"
	"testing"
)

func TestOnlyNewWaitsForAWriterThatPausesInTheLastCell(t *testing.T) {
	l := newLoader(t, newSQLite(t), "a.csv")
	writer, err := os.Create("a.csv")
	equal(t, err, nil)
	write := func(text string) {
		_, err := writer.WriteString(text)
		equal(t, err, nil)
		l.age("a.csv")
	}
	write("s,n\na,1\nb,2")
	l.load("1", unfinished)
	write("3")
	l.load("1", nothingNew, unfinished)
	equal(t, writer.Close(), nil)
	l.load("1 23")
	l.load("1 23", nothingNew)
}
