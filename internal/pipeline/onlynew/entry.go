package onlynew

import (
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/unnest/unnest/internal/data/framing"
	"github.com/unnest/unnest/source"
)

// The keys of the checkpoint are one of these and the place of a file, which is
// its URL or its absolute path without links.
const (
	// filePrefix is for the entry of the file that is, or last was, at the place.
	filePrefix = "file:"
	// formerPrefix is for the entry of the file that this one has replaced. It may
	// yet turn up under another name, as a rotated log does.
	formerPrefix = "former:"
	// followedPrefix is for a name that has been followed. Its entry is 1.
	followedPrefix = "followed:"
	// rotatedPrefix is for a file that had been rotated before it was first followed. Its
	// entry is the time of the last of those rotated files, in nanoseconds since 1970.
	rotatedPrefix = "rotated:"
)

func isOwnKey(key string) bool {
	return strings.HasPrefix(key, filePrefix) || strings.HasPrefix(key, formerPrefix)
}

func placeOf(key string) string {
	_, place, _ := strings.Cut(key, ":")
	return place
}

// entry is what the destination remembers of one file. It is a stored format: its
// fields in this order, with spaces between them.
type entry struct {
	// size and version are those of the listing. A file that has grown since is
	// looked at again, and that finds whatever is left.
	size    int64
	version string
	// identity stays with a local file when it is renamed. It may be unknown.
	identity string
	taken    part
	// lines counts the line breaks in the part that was taken, and framing is what
	// the start of JSON text has shown.
	lines   int64
	framing framing.Kind
	waiting waiting
}

// part is the start of a content.
type part struct {
	size     int64
	checksum string
}

// unknown stands for a version, an identity or a checksum that there is none of.
const unknown = "-"

// waiting tells of what follows the part that was taken.
type waiting struct {
	line   int64
	reason reason
}

type reason int

const (
	nothingWaits reason = iota
	// unfinished is a line that lacks its end.
	unfinished
	// packedCutOff is the rest of compressed data.
	packedCutOff
	// stillOpen is a line that lacks its end, and may be complete once its writer has
	// closed the file. That changes neither the size nor the version.
	stillOpen
)

const entryFormat = "%d %s %s %d %s %d %d %d %d"

func (e entry) String() string {
	return fmt.Sprintf(entryFormat, e.size, url.QueryEscape(e.version), e.identity,
		e.taken.size, e.taken.checksum, e.lines, e.framing, e.waiting.line, e.waiting.reason)
}

func parseEntry(key, value string) (entry, error) {
	var e entry
	_, err := fmt.Sscanf(value, entryFormat, &e.size, &e.version, &e.identity,
		&e.taken.size, &e.taken.checksum, &e.lines, &e.framing, &e.waiting.line, &e.waiting.reason)
	if err == nil {
		e.version, err = url.QueryUnescape(e.version)
	}
	if err != nil {
		return entry{}, errDamaged(placeOf(key), err)
	}
	return e, nil
}

var errDamagedEntry = errors.New("damaged")

func errDamaged(place string, cause error) error {
	return fmt.Errorf("the checkpoint's entry for %s is %w: %w", place, errDamagedEntry, cause)
}

// isCurrent reports whether a stored entry has the size and version of an object.
// It and [isFinished] spare the many files that are known a parse of their entries.
func isCurrent(stored string, object source.Object) bool {
	size, rest, _ := strings.Cut(stored, " ")
	version, _, _ := strings.Cut(rest, " ")
	var digits [20]byte
	return size == string(strconv.AppendInt(digits[:0], object.Size, 10)) && version == url.QueryEscape(object.Version)
}

// isFinished reports whether a stored entry says that nothing waits.
func isFinished(stored string) bool { return strings.HasSuffix(stored, " 0 0") }
