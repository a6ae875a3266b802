package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// checkFirstByte jumps to "formula" if the text starts as a formula may.
func (c cell) checkFirstByte() {
	first := GP64()
	MOVBLZX(Mem{Base: c.start}, first.As32())
	ADDQ(address(Param("formulaStarts")), first)
	CMPB(Mem{Base: first}, U8(0))
	JNE(c.to("formula"))
}

// formula looks closer at such text. It only clears the common harmless kinds,
// and leaves the row to isFormula in Go otherwise.
func (c cell) formula() {
	c.label("formula")
	c.clearKana()
	c.clearNumbers()
	c.clearProse()
}

// clearKana clears Japanese text, whose first byte in UTF-8 is that of the
// ideographic space, E3 80 80.
func (c cell) clearKana() {
	CMPB(Mem{Base: c.start}, U8(0xe3))
	JNE(c.to("not_kana"))
	CMPB(Mem{Base: c.start, Disp: 1}, U8(0x80))
	JNE(c.to("harmless"))
	c.label("not_kana")
}

// clearNumbers clears text such as a telephone number, which has no "!" and no
// byte above "9". That rules out "=" and every name.
func (c cell) clearNumbers() {
	aboveNine, bang := constant('9'+1), constant('!')
	c.rewind()
	c.label("number")
	v := load(Mem{Base: c.src})
	found := YMM()
	VPMAXUB(v, aboveNine, found)
	VPCMPEQB(v, found, found)
	VPOR(equalAny(v, bang), found, found)
	maskBefore(found, c.src, c.end)
	JNZ(c.to("not_number"))
	c.loop("number")
	JMP(c.to("harmless"))
	c.label("not_number")
}

// clearProse clears text without "=", "(", "|", "'!" or a full-width character.
// Every formula holds one of them.
func (c cell) clearProse() {
	const fullWidth = 0xef // the first byte of each in UTF-8
	equals, parenthesis, bar, wide := constant('='), constant('('), constant('|'), constant(fullWidth)
	apostrophe, bang := constant('\''), constant('!')
	c.rewind()
	c.label("prose")
	v := load(Mem{Base: c.src})
	found := equalAny(load(Mem{Base: c.src, Disp: -1}), apostrophe)
	VPAND(equalAny(v, bang), found, found)
	VPOR(equalAny(v, equals, parenthesis, bar, wide), found, found)
	maskBefore(found, c.src, c.end)
	JNZ(LabelRef("stop"))
	c.loop("prose")
	JMP(c.to("harmless"))
}
