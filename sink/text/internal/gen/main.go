// Command gen writes the AVX2 form of the CSV encoder. It is a module of its
// own so that users of unnest do not depend on avo.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/table"
)

// vector is the size of an AVX2 register in bytes.
const vector = 32

// kernel holds the values that live from one row to the next.
//
// Rows are written cell by cell for as long as those come in the order of their
// columns; see ordered.go. From the first that does not, each is sorted; see sorted.go.
//
// A field is written at out+column, and out advances only by the length of the
// text, which leaves one byte for each delimiter. Every copy is followed by a
// whole vector of delimiters, so that empty fields cost no work.
type kernel struct {
	// next points to the next row of the input, and out into the output.
	next, out Register
	// These vectors hold one byte 32 times.
	delimiter, quote, lf, cr, zero Register
	// rowStart and rowOut are the values of next and out at the start of the row,
	// and dataEnd and outEnd their limits. They are on the stack because all
	// registers are taken.
	rowStart, rowOut, dataEnd, outEnd Mem
}

func main() {
	ConstraintExpr("!purego")
	TEXT("csvRows", NOSPLIT, "func(dst, data []byte, slots []int32, tags []byte, spans []struct{ start, end int }, delimiter byte, formulaStarts *[256]bool) (read, written int)")
	Doc("csvRows encodes rows of data into dst. It stops before a row that may not fit,",
		"may hold a formula or is malformed. The caller must clear tags afterwards.",
		"It reads up to 64 bytes past data and writes up to 128 past dst.")
	Pragma("noescape")

	k := newKernel()
	k.orderedRows()
	k.sortedRows()

	Label("stop")
	returnOffset("data", k.rowStart, "read")
	returnOffset("dst", k.rowOut, "written")
	VZEROUPPER()
	RET()
	Generate()
}

func newKernel() *kernel {
	k := &kernel{
		next:      base("data"),
		out:       base("dst"),
		delimiter: broadcast(Load(Param("delimiter"), GP32())),
		quote:     constant('"'),
		lf:        constant('\n'),
		cr:        constant('\r'),
		zero:      constant(0),
		rowStart:  AllocLocal(8),
		rowOut:    AllocLocal(8),
		dataEnd:   AllocLocal(8),
		outEnd:    AllocLocal(8),
	}
	end := length("data")
	ADDQ(k.next, end)
	MOVQ(end, k.dataEnd)
	// The limit of the output leaves room for the delimiters of one row.
	end = length("dst")
	ADDQ(k.out, end)
	SUBQ(length("spans"), end)
	MOVQ(end, k.outEnd)
	return k
}

// startRow notes the place to return if this row has to be left to Go, and returns
// the place of its first cell.
func (k *kernel) startRow() Register {
	MOVQ(k.next, k.rowStart)
	MOVQ(k.out, k.rowOut)
	CMPQ(k.next, k.dataEnd)
	JAE(LabelRef("stop"))

	Comment("Check that the row fits even if all of it is quotes.")
	at, size, most := GP64(), GP64(), GP64()
	MOVL(Mem{Base: k.next}, size.As32())
	LEAQ(Mem{Base: k.next, Disp: row.Head}, at)
	LEAQ(Mem{Base: at, Index: size, Scale: 1}, k.next)
	CMPQ(k.next, k.dataEnd)
	JA(LabelRef("stop"))
	LEAQ(Mem{Base: k.out, Index: size, Scale: 2}, most)
	CMPQ(most, k.outEnd)
	JA(LabelRef("stop"))
	return at
}

// eachValue goes through the cells from at to the end of the row, and has take emit the code
// for one that has a value and a column. at is then the end of its text.
func (k *kernel) eachValue(prefix string, at Register, take func(start, tag, column GPVirtual)) {
	slots := base("slots")
	head, size, tag, start, column := GP64(), GP64(), GP64(), GP64(), GP64()
	more := LabelRef(prefix + "more_cells")
	JMP(more)

	Label(prefix + "long_cell")
	MOVL(Mem{Base: start}, size.As32())
	ADDQ(U8(row.Head), start)
	JMP(LabelRef(prefix + "sized"))

	Label(prefix + "cell")
	MOVL(Mem{Base: at}, head.As32())
	LEAQ(Mem{Base: at, Disp: row.Head}, start)
	MOVL(head.As32(), size.As32())
	ANDL(U32(row.Long), size.As32())
	CMPL(size.As32(), U32(row.Long))
	JE(LabelRef(prefix + "long_cell"))
	Label(prefix + "sized")
	LEAQ(Mem{Base: start, Index: size, Scale: 1}, at)
	RORXL(U8(row.TagShift), head.As32(), tag.As32())
	SHRL(U8(row.SlotShift), head.As32())
	CMPQ(head, address(Param("slots").Len()))
	JAE(LabelRef("stop"))
	MOVL(Mem{Base: slots, Index: head, Scale: 4}, column.As32())
	CMPQ(column, columnCount()) // The comparison is unsigned, so it skips column -1.
	JAE(more)
	const tagMask = 1<<(row.SlotShift-row.TagShift) - 1
	ANDL(U8(tagMask), tag.As32())
	CMPL(tag.As32(), U8(table.TagNull))
	JBE(more)
	take(start, tag, column)

	Label(string(more))
	CMPQ(at, k.next)
	JB(LabelRef(prefix + "cell"))
	JA(LabelRef("stop"))
}

func columnCount() Mem { return address(Param("spans").Len()) }

// endRow ends the line, once all its delimiters are written.
func (k *kernel) endRow() {
	ADDQ(columnCount(), k.out)
	MOVB(U8('\n'), Mem{Base: k.out, Disp: -1}) // It replaces the last delimiter.
}
