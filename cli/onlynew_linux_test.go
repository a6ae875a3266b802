package cli

import (
	"os"
	"syscall"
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

func TestOnlyNewRefusesAnArchiveFromAPipe(t *testing.T) {
	enter(t)
	equal(t, syscall.Mkfifo("export", 0o600), nil)
	archive := zipped(t, texts{"a.ndjson": ns(1)})
	written := make(chan error)
	go func() { written <- os.WriteFile("export", []byte(archive), 0o600) }()
	run(t, "export --only-new --table t -o t.sqlite", 2, "export is a stream")
	equal(t, <-written, nil)
}
