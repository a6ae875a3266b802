//go:build !purego

package shred

import (
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/mark"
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
	marksAt = unsafe.Offsetof(parser{}.in) + unsafe.Offsetof(cursor{}.Scanner) + unsafe.Offsetof(scan.Scanner{}.Marks)
	timesAt = unsafe.Offsetof(parser{}.out) + unsafe.Offsetof(valueWriter{}.times)

	// These are offsets in a node.
	keyWordsAt = unsafe.Offsetof(node{}.predicted) + unsafe.Offsetof(scan.Prediction{}.Words)
	keyMasksAt = unsafe.Offsetof(node{}.predicted) + unsafe.Offsetof(scan.Prediction{}.Masks)
	keySizeAt  = unsafe.Offsetof(node{}.predicted) + unsafe.Offsetof(scan.Prediction{}.Size)
	keyLongAt  = unsafe.Offsetof(node{}.predicted) + unsafe.Offsetof(scan.Prediction{}.Long)

	// itemAt is the offset in a zip cursor of the start of its item.
	itemAt = unsafe.Offsetof(zipCursor{}.entry) + unsafe.Offsetof(scan.Entry{}.Value)

	shortKey      = scan.ShortPrediction
	cellHead      = row.Head
	longCell      = row.Long
	safeDigits    = literal.SafeDigits
	floatDigits   = literal.FloatDigits
	moneyDecimals = literal.MoneyDecimals

	// markedTime is the first three bytes of a time that has its mark.
	markedTime = mark.Byte | mark.Time<<8 | '"'<<16

	classBool      = int(literal.Bool)
	classText      = int(literal.Text)
	classDate      = int(literal.Date)
	classLocalTime = int(literal.LocalTime)
	classUTCTime   = int(literal.UTCTime)

	boolBits   = int(table.TagBool) << row.TagShift
	numberBits = int(table.TagNumber) << row.TagShift
	plainBits  = int(table.TagPlain) << row.TagShift
)

// usualLoop is [parser.usualRun] once that has made its checks or, with lists, [parser.usualItems].
//
//go:noescape
func usualLoop(p *parser, member *node, pos int, serial uint64, lists []zipCursor) (last *node, end, taken int)
