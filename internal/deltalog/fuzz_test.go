package deltalog

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/unnest/unnest/sink"
	"github.com/unnest/unnest/table"
)

// The log's behaviour is tested through the sink and the source, against deltalake.
// These tests give it what no writer should have written.

const firstCommit = `{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}
{"metaData":{"id":"1","format":{"provider":"parquet"},"partitionColumns":["p"],"configuration":{"delta.checkpointInterval":"1"},` +
	`"schemaString":"{\"type\":\"struct\",\"fields\":[{\"name\":\"p\",\"type\":\"timestamp\",\"nullable\":true,\"metadata\":{}},` +
	`{\"name\":\"n\",\"type\":\"decimal(5,2)\",\"nullable\":true,\"metadata\":{}}]}"}}
{"add":{"path":"p=1/a%20b.parquet","partitionValues":{"p":"2031-03-01 10:00:00"},"size":1,"modificationTime":1,"dataChange":true,` +
	`"stats":"{\"numRecords\":1,\"minValues\":{\"n\":1.5},\"maxValues\":{\"n\":2}}"}}
{"remove":{"path":"old.parquet","deletionTimestamp":4000000000000,"dataChange":true}}
{"txn":{"appId":"a","version":3}}
`

// newLog returns a log that has those files, by their names in the store.
func newLog(t testing.TB, files map[string][]byte) Log {
	folder := t.TempDir()
	if err := os.Mkdir(filepath.Join(folder, "_delta_log"), 0o700); err != nil {
		t.Fatal(err)
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(folder, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Log{Store: sink.Local(folder)}
}

// useAll asks of a snapshot all that a run would. Any of it may fail, but none may panic.
func useAll(s *Snapshot) {
	_ = s.CheckWritable()
	s.Protocol.For(s.Schema)
	s.FileRetention()
	for _, file := range s.Files() {
		file.Name()
		file.Rows()
		for _, field := range s.Schema {
			if valueType, ok := field.ValueType(); ok {
				c := table.Column{Name: field.Name, Type: valueType}
				ParseStats(file.Stats).Bounds(c)
				_, _ = PartitionValue(c, file.PartitionValues[c.Name])
			}
		}
	}
}

// addDamaged seeds a fuzz test with some content, and with copies that have one byte replaced.
func addDamaged(f *testing.F, content []byte, replacement byte) {
	const copies = 300
	f.Add(content)
	for at := 0; at < len(content); at += 1 + len(content)/copies {
		damaged := slices.Clone(content)
		damaged[at] = replacement
		f.Add(damaged)
	}
}

// FuzzCommit also checks that a checkpoint keeps the files of whatever could be read.
func FuzzCommit(f *testing.F) {
	addDamaged(f, []byte(firstCommit), '1')
	f.Fuzz(func(t *testing.T, commit []byte) {
		log := newLog(t, map[string][]byte{Log{}.CommitName(0): commit})
		s, err := log.Read(t.Context())
		if err != nil {
			return
		}
		useAll(s)
		files := len(s.Files())
		if s.writeCheckpoint(t.Context(), time.Now(), 0, func(*Remove) {}) != nil {
			return
		}
		again, err := log.Read(t.Context())
		if err != nil || len(again.Files()) != files {
			t.Fatalf("the checkpoint of %d files gives %v, %v", files, again, err)
		}
	})
}

func FuzzCheckpoint(f *testing.F) {
	log := newLog(f, map[string][]byte{Log{}.CommitName(0): []byte(firstCommit)})
	s, err := log.Read(f.Context())
	if err == nil {
		err = s.writeCheckpoint(f.Context(), time.Now(), 0, func(*Remove) {})
	}
	if err != nil {
		f.Fatal(err)
	}
	checkpoint, err := log.read(f.Context(), log.checkpointName(0))
	if err != nil {
		f.Fatal(err)
	}
	addDamaged(f, checkpoint, 0x7f)
	f.Fuzz(func(t *testing.T, checkpoint []byte) {
		s, err := newLog(t, map[string][]byte{log.checkpointName(0): checkpoint}).Read(t.Context())
		if err != nil {
			return
		}
		useAll(s)
		s.Version++
		_ = s.writeCheckpoint(t.Context(), time.Now(), 0, func(*Remove) {})
	})
}
