package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// orderedRows writes each cell as it comes. It goes on to the code that follows, with the
// same row, once a column comes too late or has more empty ones beside it than a vector holds.
func (k *kernel) orderedRows() {
	const prefix = "ordered_"
	Label(prefix + "row")
	at := k.startRow()
	VMOVDQU(k.delimiter, Mem{Base: k.out})
	nextColumn := GP64()
	XORL(nextColumn.As32(), nextColumn.As32())
	checkGapBefore := func(column Op) {
		gap := GP64()
		MOVQ(column, gap)
		SUBQ(nextColumn, gap)
		CMPQ(gap, U8(vector))
		JAE(LabelRef("unordered"))
	}

	var c cell
	k.eachValue(prefix, at, func(start, tag, column GPVirtual) {
		checkGapBefore(column)
		LEAQ(Mem{Base: column, Disp: 1}, nextColumn)
		c = cell{kernel: k, prefix: prefix, start: start, end: at, src: GP64(), dst: GP64(), column: column}
		c.write(tag.As8())
	})
	checkGapBefore(columnCount())
	k.endRow()
	JMP(LabelRef(prefix + "row"))
	c.branches()

	Label("unordered")
	MOVQ(k.rowStart, k.next)
	MOVQ(k.rowOut, k.out)
}
