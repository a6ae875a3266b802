//go:build !purego

#include "go_asm.h"
#include "textflag.h"

DATA firstRows<>+0(SB)/8, $0x0000000100000000
DATA firstRows<>+8(SB)/8, $0x0000000300000002
GLOBL firstRows<>(SB), RODATA|NOPTR, $16

// NEXT_ROW enters the row that starts at AX, if there is one. It leaves AX at its end.
#define NEXT_ROW(cell, end) \
	CMPQ AX, data_len+8(FP); \
	JAE  resume; \
	LEAQ const_head(AX), cell; \
	MOVL (SI)(AX*1), AX; \
	ADDQ cell, AX; \
	CMPQ AX, data_len+8(FP); \
	JA   resume; \
	MOVQ AX, end

// TAKE stores the span of a cell whose head is in a register, and moves on to the next.
#define TAKE(cell, head, span) \
	ANDL $const_shortLength, head; \
	LEAQ const_head(cell), R12; \
	LEAQ (R12)(head*1), cell; \
	SHLQ $32, R12; \
	ORQ  head, R12; \
	MOVQ R12, span

// PASS moves on from such a cell.
#define PASS(cell, head) \
	ANDL $const_shortLength, head; \
	LEAQ const_head(cell)(head*1), cell

// SI is the data, R8 the slots and R9 the buffers. BX is the next cell, R10 the
// end of its row, and R11 that row's number. R12 is the data fetched so far.
//
// func scatterFast(data []byte, slots []int32, buffers []buffer, position *cursor)
TEXT ·scatterFast(SB), NOSPLIT, $40-80
	MOVQ data_base+0(FP), SI
	MOVQ slots_base+24(FP), R8
	MOVQ buffers_base+48(FP), R9
	MOVQ position+72(FP), AX
	MOVQ cursor_at(AX), BX
	MOVQ cursor_end(AX), R10
	MOVQ cursor_rows(AX), R11
	DECQ R11
	MOVQ BX, R12

cell:
	CMPQ BX, R10
	JAE  row
	MOVL (SI)(BX*1), AX
	LEAQ const_head(BX), DX
	MOVL AX, CX
	ANDL $const_long, CX
	CMPL CX, $const_long
	JEQ  long

sized: // The text is the CX bytes at DX.
	LEAQ   (DX)(CX*1), R13
	CMPQ   R13, R10
	JA     stop
	TESTL  $const_valueTags, AX
	JZ     next
	SHRL   $const_slotShift, AX
	CMPQ   AX, slots_len+32(FP)
	JAE    stop
	MOVL   (R8)(AX*4), AX
	CMPQ   AX, buffers_len+56(FP)
	JAE    foreign
	IMUL3Q $buffer__size, AX, AX
	MOVQ   buffer_count(R9)(AX*1), DI
	CMPQ   DI, (buffer_values+8)(R9)(AX*1)
	JAE    stop
	SHLQ   $32, DX
	ORQ    CX, DX
	MOVQ   buffer_values(R9)(AX*1), CX
	MOVQ   DX, (CX)(DI*8)

	// The processor cannot follow so many buffers by itself.
	PREFETCHT0 64(CX)(DI*8)
	MOVQ       buffer_rows(R9)(AX*1), CX
	MOVL       R11, (CX)(DI*4)
	PREFETCHT0 64(CX)(DI*4)
	INCQ   DI
	MOVQ   DI, buffer_count(R9)(AX*1)

next:
	MOVQ R13, BX
	JMP  cell

foreign: // Column -1 is passed over, and any other is out of bounds.
	TESTL AX, AX
	JS    next
	JMP   stop

long:
	MOVL (SI)(DX*1), CX
	ADDQ $const_head, DX
	JMP  sized

row: // BX is R10 already, but R10 does not wait for the cells, so that rows overlap.
	MOVQ  R10, BX
	CMPQ  BX, data_len+8(FP)
	JAE   stop
	MOVL  (SI)(BX*1), AX
	LEAQ  const_head(BX)(AX*1), AX
	CMPQ  AX, data_len+8(FP)
	JA    stop
	MOVQ  AX, R10
	ADDQ  $const_head, BX
	INCQ  R11
	TESTL $(const_rowsInStep-1), R11
	JZ    fourRows

resume:
	MOVL    R11, AX
	ANDL    $(const_rowsInStep-1), AX
	MOVQ    position+72(FP), CX
	MOVQ    cursor_ahead(CX)(AX*8), AX
	CMPQ    AX, BX
	CMOVQHI AX, BX

fetch:
	PREFETCHT0 const_lookAhead(SI)(R12*1)
	ADDQ       $64, R12
	CMPQ       R12, R10
	JB         fetch
	MOVQ       R10, R12
	JMP        cell

	// Rows mostly start with the same slots. So four go in step for as long as they do, and
	// share the search for the buffer. BX and R13 to R15 are their cells, and X0 their numbers.
	// The frame has their ends, and then R12.
fourRows:
	MOVQ R10, 0(SP)
	NEXT_ROW(R13, 8(SP))
	NEXT_ROW(R14, 16(SP))
	NEXT_ROW(R15, 24(SP))
	MOVQ   R12, 32(SP)
	MOVQ   R11, X0
	PSHUFD $0, X0, X0
	MOVOU  firstRows<>(SB), X1
	PADDL  X1, X0

fourCells:
	CMPQ BX, 0(SP)
	JAE  apart
	CMPQ R13, 8(SP)
	JAE  apart
	CMPQ R14, 16(SP)
	JAE  apart
	CMPQ R15, 24(SP)
	JAE  apart
	MOVL (SI)(BX*1), AX
	MOVL (SI)(R13*1), CX
	MOVL (SI)(R14*1), DX
	MOVL (SI)(R15*1), DI

	// The heads must agree in all but a short length.
	MOVL  AX, BP
	XORL  CX, BP
	MOVL  AX, R12
	XORL  DX, R12
	ORL   R12, BP
	MOVL  AX, R12
	XORL  DI, R12
	ORL   R12, BP
	CMPL  BP, $const_shortLength
	JA    apart
	TESTL $(const_shortLength+1), AX
	JNZ   apart

	TESTL  $const_valueTags, AX
	JZ     passFour
	MOVL   AX, BP
	SHRL   $const_slotShift, BP
	CMPQ   BP, slots_len+32(FP)
	JAE    apart
	MOVL   (R8)(BP*4), BP
	CMPQ   BP, buffers_len+56(FP)
	JAE    fourForeign
	IMUL3Q $buffer__size, BP, BP
	MOVQ   buffer_count(R9)(BP*1), R12
	ADDQ   $const_rowsInStep, R12
	CMPQ   R12, (buffer_values+8)(R9)(BP*1)
	JA     apart
	MOVQ   R12, buffer_count(R9)(BP*1)

	MOVQ       buffer_rows(R9)(BP*1), R10
	MOVOU      X0, -16(R10)(R12*4)
	PREFETCHT0 64(R10)(R12*4)
	MOVQ       buffer_values(R9)(BP*1), R10
	LEAQ       -32(R10)(R12*8), R10
	PREFETCHT0 128(R10)
	TAKE(BX, AX, 0(R10))
	TAKE(R13, CX, 8(R10))
	TAKE(R14, DX, 16(R10))
	TAKE(R15, DI, 24(R10))
	JMP        fourCells

fourForeign:
	TESTL BP, BP
	JNS   apart

passFour:
	PASS(BX, AX)
	PASS(R13, CX)
	PASS(R14, DX)
	PASS(R15, DI)
	JMP fourCells

apart: // Each row goes on by itself, when its turn comes.
	MOVQ position+72(FP), AX
	MOVQ R13, (cursor_ahead+8)(AX)
	MOVQ R14, (cursor_ahead+16)(AX)
	MOVQ R15, (cursor_ahead+24)(AX)
	MOVQ 0(SP), R10
	MOVQ 32(SP), R12
	JMP  fetch

stop:
	MOVQ position+72(FP), AX
	INCQ R11
	MOVQ BX, cursor_at(AX)
	MOVQ R10, cursor_end(AX)
	MOVQ R11, cursor_rows(AX)
	RET
