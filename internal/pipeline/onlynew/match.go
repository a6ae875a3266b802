package onlynew

import (
	"bufio"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/unnest/unnest/source"
)

// digest sums up the bytes that are written to it. A copy goes on by itself.
type digest struct {
	hasher xxh3.Hasher
	size   int64
}

func (d *digest) Write(p []byte) (int, error) {
	d.size += int64(len(p))
	return d.hasher.Write(p)
}

func (d *digest) part() part {
	sum := d.hasher.Sum128().Bytes()
	return part{size: d.size, checksum: hex.EncodeToString(sum[:])}
}

// match is a stored entry that a file may continue.
type match struct {
	key string
	entry
	// isAll is set where the file has no more content than the entry has taken.
	isAll bool
}

// findMatches compares each file with its own entry, and with those of the files
// that it may have been.
func (s *Selection) findMatches(ctx context.Context) (err error) {
	s.files, err = s.matchAll(ctx, s.files)
	return err
}

// matchAll finds the matches of some files, and returns those that are ready to be read.
func (s *Selection) matchAll(ctx context.Context, files []*file) (ready []*file, _ error) {
	indexOrigins := sync.OnceValues(s.indexOrigins)
	for _, f := range files {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		err := s.match(ctx, f, indexOrigins)
		if errors.Is(err, source.ErrCutOff) {
			// There is no telling yet what it has that is new, so it counts as no input.
			s.noteWaiting(f.Name, waiting{reason: packedCutOff})
			delete(s.listed, f.key)
			continue
		}
		// A follower leaves a fault in the content to the run, which may set the file aside.
		isBroken := f.followed != nil && !f.File.Unreadable() && ctx.Err() == nil && !errors.Is(err, errDamagedEntry)
		if err != nil && !isBroken {
			return nil, err
		}
		slices.Reverse(f.matches)
		f.header, err = findHeader(ctx, f, s.options)
		if err != nil {
			return nil, err
		}
		ready = append(ready, f)
	}
	return ready, nil
}

// match finds the matches of one file, the shortest first.
func (s *Selection) match(ctx context.Context, f *file, indexOrigins func() (origins, error)) error {
	if f.matches != nil {
		return nil // A shortcut has shown that it has only grown.
	}
	origins, err := indexOrigins()
	if err != nil {
		return err
	}
	candidates := origins.of(f)
	if stored, ok := s.entries[f.key]; ok {
		own, err := parseEntry(f.key, stored)
		if err != nil {
			return err
		}
		// Of two matches of one size, the later is preferred.
		candidates = append(candidates, match{key: f.key, entry: own})
	}
	if f.isText() {
		return f.matchText(ctx, candidates)
	}
	return f.matchWhole(ctx, candidates)
}

// matchText finds the matches of a text. It fails with [source.ErrCutOff] for a
// file that is being compressed, and may turn out to be a known one.
func (f *file) matchText(ctx context.Context, candidates []match) (err error) {
	if hasUnpackedTwin(placeOf(f.key)) {
		if _, err := digestOf(ctx, f.File.Bytes); err != nil {
			return err
		}
	}
	f.matches, err = matchesOf(ctx, f.File, candidates)
	return err
}

// matchesOf returns the candidates that the text of a file starts with, the shortest first.
func matchesOf(ctx context.Context, f *source.File, candidates []match) ([]match, error) {
	if len(candidates) == 0 {
		return nil, nil
	}
	text, err := f.Text(ctx)
	if err != nil {
		return nil, err
	}
	defer text.Close()
	reader := bufio.NewReaderSize(cancellable{ctx, text}, bufferSizeFor(f))

	slices.SortStableFunc(candidates, func(a, b match) int { return cmp.Compare(a.taken.size, b.taken.size) })
	var matches []match
	var read digest
	for _, candidate := range candidates {
		_, err := io.CopyN(&read, reader, candidate.taken.size-read.size)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		if read.part() != candidate.taken {
			continue
		}
		_, err = reader.Peek(1)
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, source.ErrCutOff) {
			return nil, err
		}
		candidate.isAll = errors.Is(err, io.EOF)
		matches = append(matches, candidate)
	}
	return matches, nil
}

// matchWhole is matchText for a file that can only be read as a whole.
func (f *file) matchWhole(ctx context.Context, candidates []match) error {
	f.entry.taken = part{checksum: unknown}
	if isRemote(f.Name) {
		return nil // Its version tells of its content, which saves a second download.
	}
	whole, err := digestOf(ctx, f.File.Bytes)
	if err != nil {
		return err
	}
	f.entry.taken = whole
	for _, candidate := range candidates {
		if candidate.taken == f.entry.taken {
			candidate.isAll = true
			f.matches = append(f.matches, candidate)
		}
	}
	return nil
}

// digestOf sums up all the content of a file.
func digestOf(ctx context.Context, open func(context.Context) (io.ReadCloser, error)) (part, error) {
	content, err := open(ctx)
	if err != nil {
		return part{}, err
	}
	defer content.Close()
	var read digest
	_, err = io.Copy(&read, cancellable{ctx, content})
	return read.part(), err
}

// bufferSizeFor keeps small files cheap.
func bufferSizeFor(f *source.File) int {
	const least, most = 4 << 10, 256 << 10
	return int(min(least+f.Object().Size, most))
}

// cancellable is a reader that fails once its context has ended.
type cancellable struct {
	ctx    context.Context //nolint:containedctx // Read takes none.
	reader io.Reader
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.reader.Read(p)
}
