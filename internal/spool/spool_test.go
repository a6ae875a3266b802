package spool

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/unnest/unnest/feed"
	"github.com/unnest/unnest/table"
)

// testSpool is a spool with the kinds of the notes that it has told.
type testSpool struct {
	*Spool
	t    *testing.T
	told []string
}

func open(t *testing.T, place feed.Spool) *testSpool {
	t.Helper()
	s := &testSpool{t: t}
	var err error
	s.Spool, err = Open(place, "test", func(note table.Note) { s.told = append(s.told, note.Kind) })
	check(t, err)
	t.Cleanup(s.store.close)
	return s
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *testSpool) add(texts ...string) {
	s.t.Helper()
	var frames Frames
	for _, text := range texts {
		frames.Add(nil, []byte(text))
	}
	check(s.t, s.Write(s.t.Context(), &frames))
}

// expect reads a batch, which must have the records wanted.
func (s *testSpool) expect(want ...string) feed.Batch {
	s.t.Helper()
	records, err := s.Read()
	check(s.t, err)
	var got []string
	for _, record := range records {
		got = append(got, string(record.Data))
	}
	if !slices.Equal(got, want) {
		s.t.Fatalf("read %.40q, want %.40q", got, want)
	}
	var batch feed.Batch
	s.Track(&batch, func(count int) Position { return records[count-1].End })
	return batch
}

// checkpointAfter returns what a destination stores with the first records of a batch.
func checkpointAfter(t *testing.T, batch feed.Batch, count int) table.Checkpoint {
	t.Helper()
	change := table.CheckpointChange{Set: map[string]string{}}
	check(t, batch.Position(count, &change))
	return table.Checkpoint{Entries: change.Set}
}

func segmentsIn(dir string) []string {
	paths, _ := filepath.Glob(filepath.Join(dir, "0*"))
	return paths
}

func TestTheStoredPositionSaysWhereToGoOn(t *testing.T) {
	place := feed.Spool{Dir: t.TempDir()}
	s := open(t, place)
	s.add("a", "b", "c")
	stored := checkpointAfter(t, s.expect("a", "b", "c"), 2)
	s.add("d")
	check(t, s.Close()) // It has not heard of the commit.

	s = open(t, place)
	s.add("e")
	check(t, s.Resume(stored))
	s.expect("c", "d", "e")
	check(t, s.Resume(stored)) // That commit has failed.
	batch := s.expect("c", "d", "e")
	stored = checkpointAfter(t, batch, 3)
	check(t, batch.Ack(3))
	if size, count := s.Size(); size != 0 || count != 0 || len(segmentsIn(place.Dir)) != 0 {
		t.Errorf("%d bytes and %d records are left in %v", size, count, segmentsIn(place.Dir))
	}
	check(t, s.Close())

	// The numbers of the segments start again, and the old position must not skip the new ones.
	s = open(t, place)
	for _, text := range []string{"f", "g", "h"} {
		s.add(text)
		s.expect(text)
	}
	check(t, s.Resume(stored))
	s.expect("f", "g", "h")
}

func TestDamageCostsOnlyTheRecordThatItIsIn(t *testing.T) {
	// Each four bytes of this record could be the length of a frame.
	large := strings.Repeat("\x00\x00\x10\x00", 1<<20)
	for name, c := range map[string]struct {
		last   string
		damage func(segment []byte) []byte
		want   []string
	}{
		"cut in a record":       {"third", func(b []byte) []byte { return b[:len(b)-1] }, []string{"first", "second"}},
		"cut in a head":         {"third", func(b []byte) []byte { return b[:len(b)-len("third")-3] }, []string{"first", "second"}},
		"cut in a large record": {large, func(b []byte) []byte { return b[:len(b)-1] }, []string{"first", "second"}},
		"cut in the first":      {"third", func(b []byte) []byte { return b[:5] }, nil},
		"zeros at the end":      {"third", func(b []byte) []byte { return append(b, make([]byte, 4096)...) }, []string{"first", "second", "third"}},
		"a wrong byte":          {"third", func(b []byte) []byte { return bytes.Replace(b, []byte("second"), []byte("secund"), 1) }, []string{"first", "third"}},
		"a wrong length":        {"third", func(b []byte) []byte { return slices.Replace(b, 4, 5, 9) }, []string{"second", "third"}},
	} {
		t.Run(name, func(t *testing.T) {
			place := feed.Spool{Dir: t.TempDir()}
			s := open(t, place)
			s.add("first", "second", c.last)
			check(t, s.Close())
			path := segmentsIn(place.Dir)[0]
			segment, err := os.ReadFile(path)
			check(t, err)
			check(t, os.WriteFile(path, c.damage(segment), 0o600))

			s = open(t, place)
			batch := s.expect(c.want...)
			if len(c.want) > 0 {
				check(t, batch.Ack(len(c.want)))
			}
			s.add("later")
			check(t, s.expect("later").Ack(1))
			if !slices.Equal(s.told, []string{"spool_damaged"}) || len(segmentsIn(place.Dir)) != 0 {
				t.Errorf("it told %v, and has left %v", s.told, segmentsIn(place.Dir))
			}
		})
	}
}

func TestAFullSpoolRegainsRoomAsRowsCommit(t *testing.T) {
	s := open(t, feed.Spool{Dir: t.TempDir(), Max: 100})
	record := strings.Repeat("x", 60)
	s.add(record)
	s.add(record)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if !s.Full() || !errors.Is(s.AwaitRoom(ctx), context.Canceled) || len(s.Urgent()) == 0 {
		t.Fatal("it has room, or does not ask to be read")
	}
	check(t, s.expect(record, record).Ack(1))
	check(t, s.AwaitRoom(t.Context()))
}

func TestSmallRecordsComeInBoundedBatches(t *testing.T) {
	s := open(t, feed.Spool{Dir: t.TempDir()})
	for range 100 {
		s.add(slices.Repeat([]string{"1"}, 1000)...)
	}
	isUrgent := len(s.Urgent()) > 0
	records, err := s.Read()
	check(t, err)
	if !isUrgent || len(records) < 20_000 || len(records) > 40_000 {
		t.Errorf("a batch has %d records; urgent: %v", len(records), isUrgent)
	}
}

func TestAFolderServesOneProcessAndOneKind(t *testing.T) {
	place := feed.Spool{Dir: filepath.Join(t.TempDir(), "spool"), Numbered: true}
	first, second := open(t, place), open(t, place)
	second.add("left")
	if _, err := Open(feed.Spool{Dir: place.Dir}, "test", nil); !errors.Is(err, errLocked) {
		t.Errorf("a spool in use gave %v", err)
	}
	check(t, errors.Join(first.Close(), second.Close()))
	if _, err := Open(place, "other", nil); err == nil || !strings.Contains(err.Error(), "another kind") {
		t.Errorf("a spool of another kind gave %v", err)
	}
	// What the second has left is not forgotten once there is only one process.
	open(t, place).expect("left")
}

// FuzzFrames puts other bytes between two frames, which must both still be found.
func FuzzFrames(f *testing.F) {
	f.Add([]byte("a"), []byte{})
	f.Add([]byte{0}, make([]byte, 30))
	f.Fuzz(func(t *testing.T, record, between []byte) {
		const seed = 0x9e3779b9
		var frames Frames
		frames.Add([]byte("head"), record)
		frames.fillInChecksums(seed)
		segment := slices.Concat(frames.data, between, frames.data)
		found, sound := 0, 0
		damaged := eachRecord(segment, seed, func(got []byte, _ int) {
			sound += frameHead + len(got)
			if bytes.Equal(got, frames.data[frameHead:]) {
				found++
			}
		})
		if found < 2 || sound+damaged != len(segment) {
			t.Errorf("found %d; of %d bytes, %d are sound and %d damaged", found, len(segment), sound, damaged)
		}
	})
}
