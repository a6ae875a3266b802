//go:build linux

// Command deltamerge merges 10,000 records with children into a Delta table that was
// loaded day by day, and counts the files that this rewrites. The goal is only those
// that hold its keys, in 256 MiB. Run it in the folder bench:
//
//	go run ./deltamerge [-days N] [-records N] [-unnest FILE]
package main

import (
	"bufio"
	"bytes"
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

const merged = 10_000

func main() {
	log.SetFlags(0)
	days := flag.Int("days", 8, "load the table in `N` runs")
	records := flag.Int("records", 250_000, "give each of those `N` records")
	program := flag.String("unnest", "", "use the command in `FILE`, and build none")
	flag.Parse()
	if err := measure(context.Background(), *program, *days, *records); err != nil {
		log.Fatal("deltamerge: ", err)
	}
}

// lake is a folder with the tables orders and orders__lines.
type lake struct{ program, folder string }

func measure(ctx context.Context, program string, days, records int) error {
	scratch, err := os.MkdirTemp("", "unnest-deltamerge")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	l := lake{program: program, folder: filepath.Join(scratch, "lake")}
	if program == "" {
		l.program = filepath.Join(scratch, "unnest")
		if out, err := exec.CommandContext(ctx, "go", "build", "-C", "..", "-o", l.program, "./cmd/unnest").CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, out)
		}
	}
	for day := range days {
		if _, _, err := l.load(ctx, "append", records, func(i int) int { return day*records + i }); err != nil {
			return err
		}
	}

	stored := days * records
	for _, c := range []struct {
		name string
		key  func(i int) int
	}{
		{"keys of the first day", func(int) int { return rand.IntN(records) }},
		{"new keys", func(i int) int { return stored + i }},
		{"keys of all days", func(int) int { return rand.IntN(stored) }},
	} {
		before := l.countActions()
		took, peak, err := l.load(ctx, "merge", merged, c.key)
		if err != nil {
			return err
		}
		rewritten := l.countActions().removed - before.removed
		fmt.Printf("%s, into %d: rewrote %d of %d files, %.2f s, %d MiB\n", c.name, stored, rewritten, before.added-before.removed, took.Seconds(), peak>>20)
	}
	return nil
}

// load runs the command on so many records, and returns its time and its peak memory.
func (l lake) load(ctx context.Context, mode string, count int, key func(i int) int) (time.Duration, int64, error) {
	cmd := exec.CommandContext(ctx, l.program, "--quiet", "--arrays", "tables", "--key", "id",
		"--table", "orders", "--to", "delta", "--if-exists", mode, "-o", l.folder)
	cmd.Stdin = orders(count, key)
	cmd.Stderr = os.Stderr
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return 0, 0, err
	}
	return time.Since(start), cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10, nil
}

type actions struct{ added, removed int }

// countActions counts the files that all commits have added and removed.
func (l lake) countActions() (sum actions) {
	commits, _ := filepath.Glob(filepath.Join(l.folder, "*", "_delta_log", "*.json"))
	for _, name := range commits {
		text, _ := os.ReadFile(name) // The glob has just found it.
		sum.added += bytes.Count(text, []byte(`{"add":`))
		sum.removed += bytes.Count(text, []byte(`{"remove":`))
	}
	return sum
}

// orders returns so many records as NDJSON, each with two children.
func orders(count int, key func(i int) int) io.Reader {
	const format = `{"id":%d,"total":%d.5,"state":"open","lines":[{"sku":"a%d","count":1},{"sku":"b","count":2}]}` + "\n"
	reader, writer := io.Pipe()
	go func() {
		buffered := bufio.NewWriter(writer)
		for i := range count {
			fmt.Fprintf(buffered, format, key(i), rand.IntN(1000), rand.IntN(5000))
		}
		writer.CloseWithError(buffered.Flush())
	}()
	return reader
}
