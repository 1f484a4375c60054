#include "textflag.h"

// SNAKE is the whole function for vectors of so many bytes. DX, R9, R10 and R11 point at the four
// rows of coefficients, and R8 is a row's size.
#define SNAKE(bytes, y, r, r2, s, c0, c1, c2, c3, round) \
	MOVQ dst+0(FP), DI; MOVQ src+8(FP), SI; MOVQ coefficients+16(FP), DX; MOVQ rows+24(FP), CX; MOVQ width+32(FP), R8; \
	SHLQ $2, R8; LEAQ (DX)(R8*1), R9; LEAQ (R9)(R8*1), R10; LEAQ (R10)(R8*1), R11; \
	LEAQ ·sinePolynomial(SB), AX; \
	VBROADCASTSS (AX), c0; VBROADCASTSS 4(AX), c1; VBROADCASTSS 8(AX), c2; VBROADCASTSS 12(AX), c3; VBROADCASTSS 16(AX), round; \
row: \
	XORQ AX, AX; \
vector: \
	VMOVUPS (SI)(AX*1), r; VMOVUPS (R9)(AX*1), y; VFMADD231PS (DX)(AX*1), r, y; \
	VMULPS (R10)(AX*1), y, r; VADDPS round, r, s; VSUBPS round, s, s; VSUBPS s, r, r; VMULPS r, r, r2; \
	VMOVAPS c3, s; VFMADD213PS c2, r2, s; VFMADD213PS c1, r2, s; VFMADD213PS c0, r2, s; VMULPS r, s, s; \
	VMULPS s, s, s; VFMADD231PS (R11)(AX*1), s, y; VMOVUPS y, (DI)(AX*1); \
	ADDQ $bytes, AX; CMPQ AX, R8; JLT vector; \
	ADDQ R8, SI; ADDQ R8, DI; DECQ CX; JNZ row; \
	VZEROUPPER

// DI walks c, SI and R11 walk rows 0 and 3 of a, DX walks b. R8, R9 and R10 are their strides in bytes.
#define TILE_ARGUMENTS \
	MOVQ c+0(FP), DI; MOVQ ldc+8(FP), R8; MOVQ a+16(FP), SI; MOVQ lda+24(FP), R9; \
	MOVQ b+32(FP), DX; MOVQ ldb+40(FP), R10; MOVQ k+48(FP), CX; MOVQ ahead+64(FP), BX; \
	SHLQ $2, R8; SHLQ $2, R9; SHLQ $2, R10; LEAQ (SI)(R9*2), R11; ADDQ R9, R11; MOVQ DI, AX

#define TILE_STEP PREFETCHT1 (BX); ADDQ $64, BX; ADDQ $4, SI; ADDQ $4, R11; ADDQ R10, DX; DECQ CX

#define ROWS512(F) \
	F(Z0, Z1, Z2, Z3, (SI)); F(Z4, Z5, Z6, Z7, (SI)(R9*1)); F(Z8, Z9, Z10, Z11, (SI)(R9*2)); \
	F(Z12, Z13, Z14, Z15, (R11)); F(Z16, Z17, Z18, Z19, (R11)(R9*1)); F(Z20, Z21, Z22, Z23, (R11)(R9*2))
#define ZERO512(p, q, r, s, x) VPXORD p, p, p; VPXORD q, q, q; VPXORD r, r, r; VPXORD s, s, s
#define LOAD512(p, q, r, s, x) VMOVUPS (AX), p; VMOVUPS 64(AX), q; VMOVUPS 128(AX), r; VMOVUPS 192(AX), s; ADDQ R8, AX
#define STORE512(p, q, r, s, x) VMOVUPS p, (DI); VMOVUPS q, 64(DI); VMOVUPS r, 128(DI); VMOVUPS s, 192(DI); ADDQ R8, DI
#define FMA512(p, q, r, s, x) \
	VBROADCASTSS x, Z28; VFMADD231PS Z24, Z28, p; VFMADD231PS Z25, Z28, q; VFMADD231PS Z26, Z28, r; VFMADD231PS Z27, Z28, s

TEXT ·tileAVX512(SB), NOSPLIT, $0-72
	TILE_ARGUMENTS
	ROWS512(ZERO512)
	CMPB add+56(FP), $0
	JEQ  loop
	ROWS512(LOAD512)

loop:
	VMOVUPS (DX), Z24
	VMOVUPS 64(DX), Z25
	VMOVUPS 128(DX), Z26
	VMOVUPS 192(DX), Z27
	ROWS512(FMA512)
	TILE_STEP
	JNZ     loop
	ROWS512(STORE512)
	VZEROUPPER
	RET

#define ROWS256(F) \
	F(Y0, Y1, (SI)); F(Y2, Y3, (SI)(R9*1)); F(Y4, Y5, (SI)(R9*2)); \
	F(Y6, Y7, (R11)); F(Y8, Y9, (R11)(R9*1)); F(Y10, Y11, (R11)(R9*2))
#define ZERO256(p, q, x) VXORPS p, p, p; VXORPS q, q, q
#define LOAD256(p, q, x) VMOVUPS (AX), p; VMOVUPS 32(AX), q; ADDQ R8, AX
#define STORE256(p, q, x) VMOVUPS p, (DI); VMOVUPS q, 32(DI); ADDQ R8, DI
#define FMA256(p, q, x) VBROADCASTSS x, Y14; VFMADD231PS Y12, Y14, p; VFMADD231PS Y13, Y14, q

TEXT ·tileAVX2(SB), NOSPLIT, $0-72
	TILE_ARGUMENTS
	ROWS256(ZERO256)
	CMPB add+56(FP), $0
	JEQ  loop
	ROWS256(LOAD256)

loop:
	VMOVUPS (DX), Y12
	VMOVUPS 32(DX), Y13
	ROWS256(FMA256)
	TILE_STEP
	JNZ     loop
	ROWS256(STORE256)
	VZEROUPPER
	RET

TEXT ·snakeAVX512(SB), NOSPLIT, $0-40
	SNAKE(64, Z0, Z1, Z2, Z3, Z4, Z5, Z6, Z7, Z8)
	RET

TEXT ·snakeAVX2(SB), NOSPLIT, $0-40
	SNAKE(32, Y0, Y1, Y2, Y3, Y4, Y5, Y6, Y7, Y8)
	RET
