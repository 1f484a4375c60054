#include "textflag.h"

// R0 and R15 walk c, R4 walks b, and R8 to R13 walk the rows of a. R1 and R5 are strides in bytes.
#define ROWS(F) \
	F(V0, V1, V2, V3, R8); F(V4, V5, V6, V7, R9); F(V8, V9, V10, V11, R10); \
	F(V12, V13, V14, V15, R11); F(V16, V17, V18, V19, R12); F(V20, V21, V22, V23, R13)
#define CLEAR(v) VEOR v.B16, v.B16, v.B16
#define ZERO(p, q, r, s, x) CLEAR(p); CLEAR(q); CLEAR(r); CLEAR(s)
#define LOAD(p, q, r, s, x) VLD1.P (R15)(R1), [p.S4, q.S4, r.S4, s.S4]
#define STORE(p, q, r, s, x) VST1.P [p.S4, q.S4, r.S4, s.S4], (R0)(R1)
#define FMA(p, q, r, s, x) \
	VLD1R.P 4(x), [V28.S4]; VFMLA V24.S4, V28.S4, p.S4; VFMLA V25.S4, V28.S4, q.S4; VFMLA V26.S4, V28.S4, r.S4; VFMLA V27.S4, V28.S4, s.S4

TEXT ·tileNEON(SB), NOSPLIT, $0-72
	MOVD  c+0(FP), R0
	MOVD  ldc+8(FP), R1
	MOVD  a+16(FP), R8
	MOVD  lda+24(FP), R3
	MOVD  b+32(FP), R4
	MOVD  ldb+40(FP), R5
	MOVD  k+48(FP), R6
	MOVBU add+56(FP), R7
	MOVD  ahead+64(FP), R14
	LSL   $2, R1
	LSL   $2, R5
	ADD   R3<<2, R8, R9
	ADD   R3<<2, R9, R10
	ADD   R3<<2, R10, R11
	ADD   R3<<2, R11, R12
	ADD   R3<<2, R12, R13
	MOVD  R0, R15
	ROWS(ZERO)
	CBZ   R7, loop
	ROWS(LOAD)

loop:
	VLD1.P (R4)(R5), [V24.S4, V25.S4, V26.S4, V27.S4]
	ROWS(FMA)
	PRFM   (R14), PLDL2KEEP
	ADD    $64, R14
	SUB    $1, R6
	CBNZ   R6, loop
	ROWS(STORE)
	RET

// Go's assembler knows no vector multiply, subtract or round. These take register numbers, result last.
#define FMUL(m, n, d) WORD $(0x6E20DC00 | m<<16 | n<<5 | d)
#define FSUB(m, n, d) WORD $(0x4EA0D400 | m<<16 | n<<5 | d)
#define FRINTN(n, d) WORD $(0x4E218800 | n<<5 | d)

TEXT ·snakeNEON(SB), NOSPLIT, $0-40
	MOVD  dst+0(FP), R0
	MOVD  src+8(FP), R1
	MOVD  rows+24(FP), R3
	MOVD  $·sinePolynomial(SB), R5
	VLD4R (R5), [V16.S4, V17.S4, V18.S4, V19.S4]

row:
	MOVD coefficients+16(FP), R8
	MOVD width+32(FP), R4
	ADD  R4<<2, R8, R9
	ADD  R4<<2, R9, R10
	ADD  R4<<2, R10, R11

vector:
	VLD1.P 16(R1), [V1.S4]
	VLD1.P 16(R8), [V2.S4]
	VLD1.P 16(R9), [V0.S4]
	VLD1.P 16(R10), [V3.S4]
	VLD1.P 16(R11), [V4.S4]
	VFMLA  V1.S4, V2.S4, V0.S4  // y
	FMUL(0, 3, 1)
	FRINTN(1, 2)
	FSUB(2, 1, 1)               // r
	FMUL(1, 1, 2)
	VMOV   V18.B16, V5.B16
	VFMLA  V19.S4, V2.S4, V5.S4
	VMOV   V17.B16, V6.B16
	VFMLA  V5.S4, V2.S4, V6.S4
	VMOV   V16.B16, V7.B16
	VFMLA  V6.S4, V2.S4, V7.S4
	FMUL(7, 1, 7)               // sin(πr)
	FMUL(7, 7, 7)
	VFMLA  V7.S4, V4.S4, V0.S4
	VST1.P [V0.S4], 16(R0)
	SUB    $4, R4
	CBNZ   R4, vector
	SUB    $1, R3
	CBNZ   R3, row
	RET
