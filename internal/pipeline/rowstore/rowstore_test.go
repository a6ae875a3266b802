package rowstore

import (
	"bytes"
	"math/rand/v2"
	"path/filepath"
	"sync"
	"testing"
)

// piece returns bytes that differ from those of every other small number.
func piece(number, size int) []byte { return bytes.Repeat([]byte{byte(number + 1)}, size) }

func put(t *testing.T, s *Store, data []byte) Ref {
	t.Helper()
	ref, err := s.Put(data)
	if err != nil {
		t.Error(err)
	}
	return ref
}

func (s *Store) usage() (memory int, files int) {
	for _, shelf := range s.shelves {
		memory += len(shelf.memory)
		if shelf.file != nil {
			files++
		}
	}
	return memory, files
}

func TestBytesComeBackAndMemoryStaysInBudget(t *testing.T) {
	for name, c := range map[string]struct {
		budget       int64
		pieces, size int
		spills       bool
	}{
		"all in memory":       {budget: 8 << 20, pieces: 50, size: 3000},
		"all in files":        {budget: 0, pieces: 50, size: 3000, spills: true},
		"memory, then files":  {budget: 20 << 10, pieces: 50, size: 3000, spills: true},
		"larger than a block": {budget: 64 << 20, pieces: 1, size: largestBlock + 1, spills: true},
	} {
		t.Run(name, func(t *testing.T) {
			var s Store
			s.Reset(c.budget, t.TempDir())
			defer s.Reset(0, "")
			refs := make([]Ref, c.pieces)
			var group sync.WaitGroup
			for i := range refs {
				group.Go(func() { refs[i] = put(t, &s, piece(i, c.size)) })
			}
			group.Wait()

			for i, ref := range refs {
				got := make([]byte, ref.Size)
				if err := s.Read(got, ref); err != nil || !bytes.Equal(got, piece(i, c.size)) {
					t.Fatalf("piece %d came back changed, or with the error %v", i, err)
				}
			}
			memory, files := s.usage()
			if int64(memory) > c.budget || (files > 0) != c.spills {
				t.Errorf("%d bytes in memory and %d files", memory, files)
			}
		})
	}
}

func TestAFileClosesWithItsLastRelease(t *testing.T) {
	var s Store
	s.Reset(0, t.TempDir())
	defer s.Reset(0, "")
	first, second := put(t, &s, []byte("a")), put(t, &s, []byte("b"))
	s.Release(first)
	if err := s.Read(make([]byte, 1), second); err != nil {
		t.Fatal(err)
	}
	s.Release(second)
	if err := s.Read(make([]byte, 1), second); err == nil {
		t.Error("the file is still open")
	}
}

func TestSmallRunsShareOneBlock(t *testing.T) {
	var s Store
	data := piece(0, smallestBlock)
	allocations := testing.AllocsPerRun(10, func() {
		s.Reset(1<<20, "")
		put(t, &s, data)
	})
	if allocations > 0 {
		t.Errorf("each run allocates %v times", allocations)
	}
}

func TestAMissingFolderIsAnError(t *testing.T) {
	var s Store
	s.Reset(0, filepath.Join(t.TempDir(), "missing"))
	if _, err := s.Put([]byte("a")); err == nil {
		t.Error("the bytes were taken")
	}
}

func TestPackedBytesComeBackAndTakeLittleRoom(t *testing.T) {
	var s Store
	s.Reset(1<<20, t.TempDir())
	defer s.Reset(0, "")
	noise := make([]byte, 50_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	// The second round uses the places of the first again.
	for _, pieces := range [][][]byte{{bytes.Repeat(noise, 40), noise, piece(1, 9<<20)}, {noise, bytes.Repeat(noise, 3)}} {
		var refs []Ref
		for _, data := range pieces {
			ref, err := s.PutPacked(data)
			if err != nil {
				t.Fatal(err)
			}
			refs = append(refs, ref)
		}
		for i, ref := range refs {
			got := make([]byte, ref.Size)
			if err := s.Read(got, ref); err != nil || !bytes.Equal(got, pieces[i]) {
				t.Errorf("piece %d differs, or there was an error: %v", i, err)
			}
			s.Release(ref)
		}
	}
	if _, files := s.usage(); files > 0 || s.total != 0 {
		t.Errorf("%d files were made, and %d bytes are left", files, s.total)
	}
}
