//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// This loop does what object and plainValue in parse.go do, for usual members alone.
// It relies on the zero byte behind the text, and on the spare capacity of both buffers.
//
//	SI, DI    the next byte of the text, and the place of the next cell
//	DX        the member at hand
//	R8        the serial of the object that it is in
//	R9        the bytes of the frame that are in use. Each object that the loop has opened
//	          has 16 there: its own member, and the serial of the object around it.
//	R10, R11  SI and DI after the last whole member of the caller's object
//	R12       that member
//	R14       the parser
//
// Nothing counts but the whole members of the caller's object. So the loop can stop
// anywhere, and has nothing to undo.
//
// Each member must wait for the end of the one before, and that sets the pace. So SI comes
// from as few steps as can be, and all checks stand beside those.

// SPLAT fills a register with one byte. It uses AX.
#define SPLAT(value, x, y) \
	MOVL $value, AX; VMOVD AX, x; VPBROADCASTB x, y

#define QUOTES      Y8
#define BACKSLASHES Y9
#define CONTROLS    Y10
#define ZEROS       X11
#define POINTS      X12

// Adding TO_LOWEST makes a minus the lowest signed byte, and a nine one of MOVED_NINES.
#define TO_LOWEST   X13
#define MOVED_NINES X14

// These are the lowest and the highest byte at each place of a time. The last six are not used.
DATA leastOfTime<>+0(SB)/32, $"1000-00-00 00:00:00.000000......"
GLOBL leastOfTime<>(SB), RODATA|NOPTR, $32
DATA mostOfTime<>+0(SB)/32, $"9999-19-39T29:59:59.999999......"
GLOBL mostOfTime<>(SB), RODATA|NOPTR, $32

// The last day of each month, with its two digits the other way round.
DATA lastDays<>+0(SB)/24, $"138213031303131303130313"
GLOBL lastDays<>(SB), RODATA|NOPTR, $24

// func usualLoop(p *parser, member *node, pos int, serial uint64, lists []zipCursor) (last *node, end, taken int)
TEXT ·usualLoop(SB), NOSPLIT, $128-80
	SPLAT(0x22, X8, QUOTES)
	SPLAT(0x5c, X9, BACKSLASHES)
	SPLAT(0x1f, X10, CONTROLS)
	SPLAT(0x30, X11, ZEROS)
	SPLAT(0x2e, X12, POINTS)
	SPLAT(0x53, X13, TO_LOWEST)
	SPLAT(0x8c, X14, MOVED_NINES)
	MOVQ p+0(FP), R14
	MOVQ member+8(FP), DX
	MOVQ pos+16(FP), SI
	MOVQ serial+24(FP), R8
	ADDQ const_textAt(R14), SI
	MOVQ (const_cellsAt+cellWriter_unchecked)(R14), DI
	ADDQ (const_cellsAt+cellWriter_end)(R14), DI
	MOVQ $0, taken+72(FP)

start:
	XORL R9, R9
	MOVQ SI, R10
	MOVQ DI, R11
	XORL R12, R12

value:
	MOVBLZX (SI), BX
	CMPL    BX, $0x22 // a quote
	JEQ     text
	LEAL    -0x2d(BX), AX
	CMPL    AX, $(0x39-0x2d) // from a minus to a nine
	JA      other

	// A number. R13 is 1 if it has a sign, and CX becomes its length.
	VMOVDQU   (SI), X0
	VMOVDQU   X0, const_cellHead(DI)
	XORL      R13, R13
	CMPL      BX, $0x2d // a minus
	SETEQ     R13
	VPADDB    TO_LOWEST, X0, X1
	VPCMPGTB  MOVED_NINES, X1, X1 // what lies outside the range from the minus to the nine
	VPMOVMSKB X1, CX
	TZCNTL    CX, CX
	CMPL      CX, $const_safeDigits
	JA        longNumber
	VPCMPGTB  X0, ZEROS, X1
	VPMOVMSKB X1, AX

number: // AX has the bytes below the zero. One may follow the sign. AX becomes its place, or else the length.
	XORL   R13, AX
	BZHIL  CX, AX, AX
	BLSRL  AX, BX
	JNZ    miss
	BTSL   CX, AX
	TZCNTL AX, AX

	// It must be the point, and not a minus or a slash, which differ from each other in one bit.
	MOVBLZX (SI)(AX*1), BX
	ORL     $2, BX
	CMPL    BX, $0x2f
	JEQ     miss

	// The length from the point on tells the class and the scale.
	MOVL  CX, BX
	SUBL  AX, BX
	SHRXL BX, node_usualTails(DX), BX
	TESTL $1, BX
	JZ    miss

	// AX becomes the number of digits before the point. A zero must stand alone there, and
	// does not count. With no such zero BX wraps around, so that one comparison does it.
	SUBL  R13, AX
	JZ    miss
	XORL  BX, BX
	CMPB  (SI)(R13*1), $0x30
	SETEQ BX
	SUBL  BX, AX
	DECL  BX
	CMPL  AX, BX
	JA    miss
	CMPL  AX, node_digits(DX)
	JGT   miss

	ADDQ CX, SI
	LEAL const_numberBits(CX), AX

cell: // AX has the tag and the length, and CX the length.
	ORL  node_slotBits(DX), AX
	MOVL AX, (DI)
	LEAQ const_cellHead(DI)(CX*1), DI

parsed: // Only what follows shows that a number or a word has ended.
	CMPB (SI), $0x2c // a comma
	JNE  noComma

comma:
	MOVQ  R8, node_stamp(DX)
	TESTL R9, R9
	JNZ   nextMember
	MOVQ  SI, R10
	MOVQ  DI, R11
	MOVQ  DX, R12

nextMember:
	MOVQ node_next(DX), DX

key: // SI is at the comma or the brace before it.
	VMOVDQU 1(SI), X0
	VPAND   const_keyMasksAt(DX), X0, X0
	VPXOR   const_keyWordsAt(DX), X0, X0
	VPTEST  X0, X0
	JNZ     stop
	MOVQ    const_keySizeAt(DX), CX
	CMPQ    CX, $const_shortKey
	JA      longKey

predicted:
	INCQ    CX
	ADDQ    CX, SI
	CMPQ    R8, node_stamp(DX)
	JEQ     stop
	MOVBLZX node_rest(DX), AX
	ORB     node_seesAll(DX), AX
	JZ      value
	JMP     stop

longKey: // BX goes through it a word at a time, and the last word ends where it does.
	MOVQ const_keyLongAt(DX), R13
	MOVL $const_shortKey, BX

nextWord:
	LEAQ    -8(CX), AX
	CMPQ    BX, AX
	CMOVQHI AX, BX
	MOVQ    1(SI)(BX*1), AX
	CMPQ    AX, (R13)(BX*1)
	JNE     stop
	ADDQ    $8, BX
	CMPQ    BX, CX
	JB      nextWord
	JMP     predicted

longNumber: // It must be a fraction as floats are printed; see longNumberClass.
	VMOVDQU      (SI), Y0
	VMOVDQU      Y0, const_cellHead(DI)
	VPBROADCASTB TO_LOWEST, Y1
	VPBROADCASTB MOVED_NINES, Y2
	VPADDB       Y1, Y0, Y1
	VPCMPGTB     Y2, Y1, Y1
	VPMOVMSKB    Y1, CX
	TZCNTL       CX, CX
	CMPL         CX, $const_longestNumber
	JA           miss
	CMPB         -1(SI)(CX*1), $0x30
	JEQ          miss

	// AX becomes the place of the point, and BX that of the first digit that counts.
	VPBROADCASTB POINTS, Y2
	VPBROADCASTB ZEROS, Y3
	VPCMPEQB     Y2, Y0, Y2
	VPMOVMSKB    Y2, AX
	TZCNTL       AX, AX
	LEAL         (const_moneyDecimals+1)(AX), BX
	CMPL         BX, CX
	JAE          miss
	VPCMPGTB     Y3, Y0, Y1
	VPMOVMSKB    Y1, BX
	TZCNTL       BX, BX

	// The point does not count either, if it comes after that digit.
	CMPL      BX, AX
	ADCL      $const_floatDigits, BX
	CMPL      CX, BX
	JA        miss
	VPCMPGTB  Y0, Y3, Y1
	VPMOVMSKB Y1, AX
	JMP       number

text: // R13 counts the bytes that have been looked at. No backslash or control byte may come before the quote.
	CMPB    node_ruled(DX), $0
	JEQ     unruled
	MOVBLZX 1(SI), AX
	CMPB    parser_ruledStarts(R14)(AX*1), $0
	JNE     miss

unruled:
	TESTL $const_classText, node_passes(DX)
	JZ    date
	XORL  R13, R13

moreText:
	VMOVDQU   1(SI), Y0
	VPCMPEQB  QUOTES, Y0, Y1
	VPMOVMSKB Y1, AX
	VMOVDQU   Y0, const_cellHead(DI)(R13*1)
	VPCMPEQB  BACKSLASHES, Y0, Y2
	VPMINUB   CONTROLS, Y0, Y3
	VPCMPEQB  Y0, Y3, Y3
	VPOR      Y2, Y3, Y2
	VPMOVMSKB Y2, BX
	BLSMSKL   AX, CX
	TESTL     CX, BX
	JNZ       miss
	TZCNTL    AX, CX
	JCC       closingQuote
	ADDQ      $32, SI
	ADDQ      $32, R13
	JMP       moreText

closingQuote:
	ADDQ $2, SI
	ADDQ CX, SI
	ADDQ R13, CX
	CMPQ CX, $const_longCell
	JAE  miss
	CMPQ CX, parser_shortestText(R14)
	JB   miss
	LEAL const_plainBits(CX), AX
	JMP  cell

date: // The path has had no plain text, so this must be a time of a class that it has had.
	VMOVDQU 1(SI), Y0
	VMOVDQU Y0, const_cellHead(DI)

	// AX gets a bit for each byte that is out of its range. A zero byte is, and ends the text.
	VPMAXUB   leastOfTime<>(SB), Y0, Y1
	VPMINUB   mostOfTime<>(SB), Y1, Y1
	VPCMPEQB  Y0, Y1, Y1
	VPMOVMSKB Y1, AX
	NOTL      AX
	BTSL      $26, AX
	TZCNTL    AX, CX
	CMPL      CX, $10
	JB        miss

	// The month and the day are checked as text. Years before 1000, and leap days, are left to Go.
	MOVWLZX 6(SI), AX
	ROLW    $8, AX
	LEAL    -0x3031(AX), BX
	CMPL    BX, $(0x3132-0x3031)
	JA      miss
	ANDL    $0x010f, AX
	MOVBLZX AH, BX
	LEAL    (BX)(BX*4), BX
	ANDL    $0x0f, AX
	LEAL    (AX)(BX*2), AX
	LEAQ    lastDays<>(SB), R13
	MOVWLZX 9(SI), BX
	ROLW    $8, BX
	CMPW    BX, -2(R13)(AX*2)
	JA      miss
	CMPL    BX, $0x3030
	JEQ     miss

	// The range of the separator takes in more than T and a space, such as a quote.
	MOVBLZX 11(SI), AX
	CMPL    AX, $0x54
	JEQ     clock
	CMPL    AX, $0x20
	JEQ     clock
	MOVL    $const_classDate, BX
	MOVL    $10, CX
	JMP     timeEnds

clock: // CX is 19 without a fraction, and at most 26 with one. A point needs a digit.
	CMPL    CX, $19
	JB      miss
	CMPL    CX, $20
	JEQ     miss
	MOVWLZX 12(SI), AX
	ROLW    $8, AX
	CMPL    AX, $0x3233 // 23
	JA      miss
	MOVL    $const_classLocalTime, BX
	CMPB    1(SI)(CX*1), $0x22
	JEQ     timeEnds
	MOVL    $const_classUTCTime, BX
	MOVQ    1(SI)(CX*1), AX
	INCL    CX
	CMPB    AX, $0x5a   // Z
	JEQ     timeEnds
	SHLQ    $16, AX
	MOVQ    $0x30303a30302b0000, R13 // +00:00
	ADDL    $5, CX
	CMPQ    AX, R13
	JNE     miss

timeEnds: // BX is its class.
	CMPB  1(SI)(CX*1), $0x22
	JNE   miss
	ANDL  const_timesAt(R14), BX
	TESTL BX, node_passes(DX)
	JZ    miss
	LEAQ  2(SI)(CX*1), SI
	LEAL  const_plainBits(CX), AX
	JMP   cell

other:
	CMPL BX, $0x7b // an opening brace
	JEQ  open
	MOVQ (SI), AX
	CMPL AX, $0x6c6c756e // null
	JEQ  null
	CMPL BX, $(const_markedTime&0xff)
	JEQ  marked

	// A boolean is as likely to be one as the other, so no branch tells them apart.
	TESTL   $const_classBool, node_passes(DX)
	JZ      miss
	MOVQ    AX, const_cellHead(DI)
	XORL    CX, CX
	CMPL    BX, $0x66          // an f
	SETEQ   CX
	MOVL    $0x65757274, BX    // true
	MOVL    $0x65736c61, R13   // what follows the f of false
	CMOVLEQ R13, BX
	CMPL    BX, (SI)(CX*1)
	JNE     miss
	ADDL    $4, CX
	ADDQ    CX, SI
	LEAL    const_boolBits(CX), AX
	JMP     cell

marked: // A time with a mark is taken like one without, where such texts count as times.
	ANDL $0xffffff, AX
	CMPL AX, $const_markedTime
	JNE  miss
	CMPB const_marksAt(R14), $0
	JEQ  miss
	ADDQ $2, SI
	JMP  date

null:
	CMPB node_isSeen(DX), $0
	JEQ  miss
	CMPB parser_keepsNulls(R14), $0
	JNE  miss
	ADDQ $4, SI
	JMP  parsed

open:
	CMPB node_isOpen(DX), $0
	JEQ  miss
	CMPL R9, $(16*const_usualDepth)
	JEQ  miss
	MOVQ DX, (SP)(R9*1)
	MOVQ R8, 8(SP)(R9*1)
	ADDL $16, R9
	MOVQ parser_serial(R14), R8
	INCQ R8
	MOVQ R8, parser_serial(R14)
	MOVQ node_first(DX), DX
	JMP  key

space:
	INCQ SI
	CMPB (SI), $0x2c
	JEQ  comma

noComma:
	MOVBLZX (SI), AX
	CMPL    AX, $0x7d // a closing brace
	JEQ     close
	CMPL    AX, $0x20
	JEQ     space
	CMPL    AX, $0x0a
	JEQ     space
	CMPL    AX, $0x0d
	JEQ     space
	CMPL    AX, $0x09
	JEQ     space

	// These may follow the caller's own value, if that is an item or a record.
	TESTL   R9, R9
	JNZ     miss
	CMPL    AX, $0x5d // a closing bracket
	JEQ     whole
	CMPL    AX, $0x7b // an opening brace
	JEQ     whole
	TESTL   AX, AX
	JZ      whole
	JMP     miss

close:
	MOVQ R8, node_stamp(DX)
	SUBL $16, R9
	JCS  whole
	MOVQ (SP)(R9*1), DX
	MOVQ 8(SP)(R9*1), R8
	INCQ SI
	JMP  parsed

whole: // The caller closes its own object.
	MOVQ SI, R10
	MOVQ DI, R11
	MOVQ DX, R12
	JMP  leave

miss: // The value is not usual, and the next one at its path is unlikely to be.
	MOVB $const_restAfterMiss, node_rest(DX)

stop: // If that is inside an object, parse.go had better open that itself for a while.
	TESTL R9, R9
	JZ    leave
	MOVQ  (SP), DX
	MOVB  $const_restAfterMiss, node_rest(DX)

leave:
	SUBQ const_textAt(R14), R10

	// Where there are lists, each whole item is followed by that of the next list.
	MOVQ    taken+72(FP), CX
	CMPQ    CX, lists_len+40(FP)
	JEQ     done
	TESTQ   R12, R12
	JZ      done
	IMUL3Q  $zipCursor__size, CX, AX
	ADDQ    lists_base+32(FP), AX
	MOVQ    R10, zipCursor_end(AX)
	INCQ    CX
	MOVQ    CX, taken+72(FP)
	CMPQ    CX, lists_len+40(FP)
	JEQ     done
	MOVQ    (zipCursor__size+zipCursor_items)(AX), DX
	MOVQ    (zipCursor__size+const_itemAt)(AX), SI
	ADDQ    const_textAt(R14), SI
	MOVQ    R11, DI
	MOVBLZX node_rest(DX), AX
	ORB     node_seesAll(DX), AX
	JZ      start

done:
	SUBQ (const_cellsAt+cellWriter_unchecked)(R14), R11
	MOVQ R11, (const_cellsAt+cellWriter_end)(R14)
	MOVQ R12, last+56(FP)
	MOVQ R10, end+64(FP)
	VZEROUPPER
	RET
