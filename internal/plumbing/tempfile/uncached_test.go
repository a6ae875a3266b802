//go:build unix

package tempfile

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

func randomBytes(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // It never fails.
	return data
}

func TestLargeOutputsHoldAllTheirBytes(t *testing.T) {
	const many = uncachedFrom + 2*blocksPerFile*blockSize
	data := randomBytes(many + 1)
	r := rand.New(rand.NewPCG(1, 2))
	onEachSystem(t, func(t *testing.T, open opener) {
		for _, size := range []int{uncachedFrom - 1, uncachedFrom, uncachedFrom + 1, many, many + 1} {
			// Only one of the two can pass the cache.
			folder := t.TempDir()
			outputs := []*Output{written(t, open, filepath.Join(folder, "a"), ""), written(t, open, filepath.Join(folder, "b"), "")}
			for rest := data[:size]; len(rest) > 0; {
				n := min(len(rest), 1+r.IntN(1<<r.IntN(24)))
				for _, out := range outputs {
					_, err := out.Write(rest[:n])
					check(t, err)
				}
				rest = rest[n:]
			}
			for _, out := range outputs {
				check(t, out.Commit())
				got, err := os.ReadFile(out.path)
				check(t, err)
				if !bytes.Equal(got, data[:size]) {
					t.Errorf("%s differs from the %d bytes that were written", out.path, size)
				}
			}
		}
	})
}

func TestLargeOutputCanBeReadAndAdopted(t *testing.T) {
	data := randomBytes(uncachedFrom + blockSize + 100)
	path := filepath.Join(t.TempDir(), "f")
	draft := written(t, openNameless, path, string(data))
	check(t, draft.Flush())
	got, err := io.ReadAll(io.NewSectionReader(draft.Content(), 0, draft.Size()))
	check(t, err)
	if !bytes.Equal(got, data) {
		t.Error("the content differs from what was written")
	}

	out := written(t, openNameless, path, "")
	if !out.Adopt(draft) {
		t.Fatal("the draft was not adopted")
	}
	_, err = io.WriteString(out, "end")
	check(t, err)
	check(t, out.Commit())
	got, err = os.ReadFile(path)
	check(t, err)
	if !bytes.Equal(got, append(data, "end"...)) {
		t.Error("the file differs from what was written")
	}
}

func TestFailureBehindALargeOutputIsKept(t *testing.T) {
	folder := t.TempDir()
	out := written(t, openNameless, filepath.Join(folder, "f"), string(randomBytes(uncachedFrom)))
	check(t, out.file.Close())
	if out.uncached != nil {
		check(t, out.uncached.straight.Close())
	}
	_, writeErr := out.Write(randomBytes(blockSize))
	if err := out.Flush(); !errors.Is(errors.Join(writeErr, err), os.ErrClosed) {
		t.Errorf("the write gives %v and then %v, want %v", writeErr, err, os.ErrClosed)
	}
	if out.Commit() == nil {
		t.Error("the commit succeeds")
	}
	wantDir(t, folder, "")
}
