package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
)

// distinctLines are sent again and again, so that making them takes nothing from the feed.
const distinctLines = 100_000

func readingLines() (lines []byte) {
	for n := range distinctLines {
		lines = append(appendReading(lines, n), '\n')
	}
	return lines
}

// pipe times a feed on standard input, and beside it an earlier build.
func (b *bench) pipe(ctx context.Context) error {
	lines := readingLines()
	measure := func(program, to string) (result, error) {
		copies := make([]io.Reader, max(1, b.messages/distinctLines))
		for i := range copies {
			copies[i] = bytes.NewReader(lines)
		}
		feed := b.newFeed(ctx, program, to)
		feed.Stdin = io.MultiReader(copies...)
		return feed.measure(len(copies)*distinctLines, nil)
	}

	for _, to := range b.destinations {
		now, err := measure(b.program, to)
		if err != nil {
			return err
		}
		fmt.Printf("pipe to %s: %s\n", to, now)
		if b.before == "" {
			continue
		}
		before, err := measure(b.before, to)
		if err != nil {
			return err
		}
		fmt.Printf("  %.0f%% of the build before: %s\n", 100*now.rate()/before.rate(), before)
	}
	return nil
}
