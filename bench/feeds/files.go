package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// files times --follow on a log that is there already and on one that grows, beside a batch run.
func (b *bench) files(ctx context.Context) error {
	lines := readingLines()
	copies := max(1, b.messages/distinctLines)
	messages := copies * distinctLines
	name := filepath.Join(b.folder, "log.ndjson")
	defer os.Remove(name)
	write := func(pause time.Duration) error {
		file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		for i := 0; i < copies && err == nil; i++ {
			_, err = file.Write(lines)
			time.Sleep(pause)
		}
		return errors.Join(err, file.Close())
	}
	follow := func(to string) (result, error) {
		feed := b.newFeed(ctx, b.program, to, name, "--follow", "--every", "100ms", "--quiet=false", "--status", "10ms")
		watcher := &statusWatcher{count: fmt.Appendf(nil, " %d records", messages), hasAll: make(chan struct{})}
		feed.Stderr = watcher
		return feed.measure(messages, watcher.hasAll)
	}

	for _, to := range b.destinations {
		if err := errors.Join(os.WriteFile(name, nil, 0o600), write(0)); err != nil {
			return err
		}
		batch, err := b.newFeed(ctx, b.program, to, name, "--live=false").measure(messages, nil)
		if err != nil {
			return err
		}
		backlog, err := follow(to)
		if err != nil {
			return err
		}

		// The log now grows at half the speed at which it can be loaded.
		if err := os.Truncate(name, 0); err != nil {
			return err
		}
		written := make(chan error, 1)
		go func() { written <- write(2 * backlog.wall / time.Duration(copies)) }()
		growing, err := follow(to)
		if err := errors.Join(err, <-written); err != nil {
			return err
		}
		fmt.Printf("a file to %s\n  batch:   %s\n  backlog: %s\n  growing: %s\n", to, batch, backlog, growing)
	}
	return nil
}

// statusWatcher closes hasAll once a status line has a count, and passes errors on.
type statusWatcher struct {
	count  []byte
	hasAll chan struct{}
	closed bool
}

func (w *statusWatcher) Write(text []byte) (int, error) {
	if bytes.Contains(text, []byte("unnest:")) {
		return os.Stderr.Write(text)
	}
	if !w.closed && bytes.Contains(bytes.ReplaceAll(text, []byte(","), nil), w.count) {
		w.closed = true
		close(w.hasAll)
	}
	return len(text), nil
}
