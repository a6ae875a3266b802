//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// SI is the data, R8 the slots and R9 the buffers. BX is the next cell, R10 the
// end of its row, and R11 that row's number. R12 is the data fetched so far.
//
// func scatterFast(data []byte, slots []int32, buffers []buffer, position *cursor)
TEXT ·scatterFast(SB), NOSPLIT, $0-80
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
	MOVQ R10, BX
	CMPQ BX, data_len+8(FP)
	JAE  stop
	MOVL (SI)(BX*1), AX
	LEAQ const_head(BX)(AX*1), AX
	CMPQ AX, data_len+8(FP)
	JA   stop
	MOVQ AX, R10
	ADDQ $const_head, BX
	INCQ R11

fetch:
	PREFETCHT0 const_lookAhead(SI)(R12*1)
	ADDQ       $64, R12
	CMPQ       R12, R10
	JB         fetch
	MOVQ       R10, R12
	JMP        cell

stop:
	MOVQ position+72(FP), AX
	INCQ R11
	MOVQ BX, cursor_at(AX)
	MOVQ R10, cursor_end(AX)
	MOVQ R11, cursor_rows(AX)
	RET
