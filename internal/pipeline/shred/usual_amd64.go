//go:build !purego

package shred

import (
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/table"
)

var hasUsualLoop = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2

// Constants for the assembly.
//
//nolint:unused // Read through go_asm.h.
const (
	// These are offsets in a parser. A [scan.Text] is a pointer.
	textAt  = unsafe.Offsetof(parser{}.in) + unsafe.Offsetof(cursor{}.Scanner) + unsafe.Offsetof(scan.Scanner{}.Text)
	cellsAt = unsafe.Offsetof(parser{}.out) + unsafe.Offsetof(valueWriter{}.transaction) + unsafe.Offsetof(transaction{}.cells)
	timesAt = unsafe.Offsetof(parser{}.out) + unsafe.Offsetof(valueWriter{}.times)

	cellHead   = row.Head
	longCell   = row.Long
	safeDigits = literal.SafeDigits

	classBool      = int(literal.Bool)
	classInt       = int(literal.Int)
	classFraction  = int(literal.Fraction)
	classText      = int(literal.Text)
	classDate      = int(literal.Date)
	classLocalTime = int(literal.LocalTime)
	classUTCTime   = int(literal.UTCTime)

	boolBits   = int(table.TagBool) << row.TagShift
	numberBits = int(table.TagNumber) << row.TagShift
	plainBits  = int(table.TagPlain) << row.TagShift
)

// usualLoop is [parser.usualRun] once that has made its checks.
//
//go:noescape
func usualLoop(p *parser, member *node, pos int, serial uint64) (last *node, end int)
