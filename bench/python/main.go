// Command python times the Python package against pandas, Polars and Interloper, with
// the encoding and the way back included. Run it in the folder bench:
//
//	go run ./python [-records N] [-mib N] [-runs N]
//
// It needs python3 with pandas, Polars and PyArrow. The row for Interloper is left
// out unless that can be imported too.
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/unnest/unnest/bench/shape"
)

func main() {
	log.SetFlags(0)
	records := flag.Int("records", 200_000, "time `N` dicts")
	mib := flag.Int64("mib", 400, "time a file of `N` MiB")
	runs := flag.Int("runs", 5, "take the best of `N` runs")
	flag.Parse()
	if err := compare(context.Background(), *records, *mib, *runs); err != nil {
		log.Fatal("python: ", err)
	}
}

func compare(ctx context.Context, records int, mib int64, runs int) error {
	folder, err := os.MkdirTemp("", "unnest-python")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	dicts, file, unnest := filepath.Join(folder, "dicts.ndjson"), filepath.Join(folder, "file.ndjson"), filepath.Join(folder, "unnest")
	err = errors.Join(
		write(dicts, shape.Size{Records: records}),
		write(file, shape.Size{Bytes: mib << 20}),
		command(ctx, "go", "build", "-C", "..", "-o", unnest, "./cmd/unnest").Run())
	if err != nil {
		return err
	}
	python := command(ctx, "python3", "-B", "python/compare.py", dicts, file, strconv.Itoa(runs))
	path := append([]string{"../python/src", "peers"}, filepath.SplitList(os.Getenv("PYTHONPATH"))...)
	python.Env = append(os.Environ(), "UNNEST_BINARY="+unnest, "PYTHONPATH="+strings.Join(path, string(os.PathListSeparator)))
	return python.Run()
}

func command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	return cmd
}

func write(name string, size shape.Size) error {
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	return errors.Join(shape.NewRecord().Write(file, shape.Narrow, shape.Lines, size), file.Close())
}
