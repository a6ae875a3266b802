package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"github.com/unnest/unnest/table"
)

// cell emits the code that writes one field. Its text lies from start to end, and
// src and dst are the positions of the copy. Every path ends at the label
// "copied", which advances out by end-start.
type cell struct {
	*kernel
	// prefix starts the labels, since each of the two loops has this code for itself.
	prefix                       string
	column, start, end, src, dst Register
}

func (c cell) label(name string)       { Label(c.prefix + name) }
func (c cell) to(name string) LabelRef { return LabelRef(c.prefix + name) }

// write writes the field, and a vector of delimiters after it.
func (c cell) write(tag Op) {
	CMPB(tag, U8(table.TagPlain))
	JAE(c.to("text"))
	c.literal()
	c.label("copied")
	SUBQ(c.start, c.out)
	ADDQ(c.end, c.out)
	VMOVDQU(c.delimiter, Mem{Base: c.out, Index: c.column, Scale: 1})
}

// branches emits what write jumps to. It must stand outside the loop.
func (c cell) branches() {
	c.text()
	c.quoted()
	c.formula()
}

// rewind sets the positions of the copy to the start of the field.
func (c cell) rewind() {
	MOVQ(c.start, c.src)
	LEAQ(Mem{Base: c.out, Index: c.column, Scale: 1}, c.dst)
}

// copyVector copies 32 bytes and returns them.
func (c cell) copyVector() Register {
	v := load(Mem{Base: c.src})
	VMOVDQU(v, Mem{Base: c.dst})
	return v
}

// loop goes on to the next vector, at label, unless the text has ended.
func (c cell) loop(label string) {
	ADDQ(U8(vector), c.src)
	ADDQ(U8(vector), c.dst)
	CMPQ(c.src, c.end)
	JB(c.to(label))
}

// literal copies a number or a boolean, which needs no check.
func (c cell) literal() {
	c.rewind()
	c.label("literal")
	c.copyVector()
	c.loop("literal")
}

// text copies text without quotes. If it meets a character that needs them, it
// runs on into "quoted".
func (c cell) text() {
	c.label("text")
	CMPQ(c.start, c.end)
	JE(c.to("quoted"))
	c.checkFirstByte()

	c.label("harmless")
	c.rewind()
	c.label("bare")
	harmless := GP64()
	VPMOVMSKB(equalAny(c.copyVector(), c.delimiter, c.quote, c.lf, c.cr), harmless.As32())
	TZCNTL(harmless.As32(), harmless.As32())
	ADDQ(harmless, c.src)
	CMPQ(c.src, c.end)
	JAE(c.to("copied"))
	ADDQ(U8(vector), c.dst)
	CMPL(harmless.As32(), U8(vector))
	JE(c.to("bare"))
}

// quoted copies text between quotes. It doubles a quote by copying again from
// there, one byte further on.
func (c cell) quoted() {
	c.label("quoted")
	c.rewind()
	MOVB(U8('"'), Mem{Base: c.dst})
	INCQ(c.dst)
	c.label("inside")
	quotes := maskBefore(equalAny(c.copyVector(), c.quote), c.src, c.end)
	JZ(c.to("doubled"))
	c.label("double")
	at := GP64()
	TZCNTQ(quotes, at)
	INCQ(c.dst)
	VMOVDQU(load(Mem{Base: c.src, Index: at, Scale: 1}), Mem{Base: c.dst, Index: at, Scale: 1})
	BLSRQ(quotes, quotes)
	JNZ(c.to("double"))
	c.label("doubled")
	c.loop("inside")

	// The loop has run past the end of the text, so step back to close the quote.
	SUBQ(c.end, c.src)
	SUBQ(c.src, c.dst)
	MOVB(U8('"'), Mem{Base: c.dst})
	// The field is longer than its text. Set out here, and leave "copied" nothing to add.
	SUBQ(c.column, c.dst)
	LEAQ(Mem{Base: c.dst, Disp: 1}, c.out)
	MOVQ(c.end, c.start)
	JMP(c.to("copied"))
}
