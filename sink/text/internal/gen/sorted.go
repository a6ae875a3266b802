package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// sorter emits the loop that takes cells in any order, in two passes for each row.
type sorter struct {
	*kernel
	// tags and spans point to those of the sorter in Go.
	tags, spans Register
}

func (k *kernel) sortedRows() {
	s := sorter{kernel: k, tags: base("tags"), spans: base("spans")}
	Label("sorted_row")
	s.sortCells(k.startRow())
	s.writeCells()
}

// sortCells notes each cell's tag and span under its column.
func (s sorter) sortCells(at Register) {
	s.eachValue("sorted_", at, func(start, tag, column GPVirtual) {
		MOVB(tag.As8(), Mem{Base: s.tags, Index: column, Scale: 1})
		ADDQ(column, column) // A span takes two words.
		MOVQ(start, Mem{Base: s.spans, Index: column, Scale: 8})
		MOVQ(at, Mem{Base: s.spans, Index: column, Scale: 8, Disp: 8})
	})
}

// writeCells finds the filled columns, 32 at a time, and copies their text.
func (s sorter) writeCells() {
	block, filled, column := GP64(), GP64(), GP64()
	XORL(block.As32(), block.As32())

	Label("block")
	VMOVDQU(s.delimiter, Mem{Base: s.out, Index: block, Scale: 1})
	tags := load(Mem{Base: s.tags, Index: block, Scale: 1})
	VPCMPGTB(s.zero, tags, tags)
	VPMOVMSKB(tags, filled.As32())
	TESTL(filled.As32(), filled.As32())
	JZ(LabelRef("next_block"))

	Label("field")
	c := cell{kernel: s.kernel, prefix: "sorted_", start: GP64(), end: GP64(), src: GP64(), dst: GP64(), column: column}
	TZCNTL(filled.As32(), column.As32())
	ADDQ(block, column)
	LEAQ(Mem{Base: column, Index: column, Scale: 1}, c.end)
	MOVQ(Mem{Base: s.spans, Index: c.end, Scale: 8}, c.start)
	MOVQ(Mem{Base: s.spans, Index: c.end, Scale: 8, Disp: 8}, c.end)
	c.write(Mem{Base: s.tags, Index: column, Scale: 1})
	BLSRL(filled.As32(), filled.As32())
	JNZ(LabelRef("field"))
	VMOVDQU(s.zero, Mem{Base: s.tags, Index: block, Scale: 1})

	Label("next_block")
	ADDQ(U8(vector), block)
	CMPQ(block, columnCount())
	JB(LabelRef("block"))
	s.endRow()
	JMP(LabelRef("sorted_row"))
	c.branches()
}
