package vocoder

import (
	"math"
	"unsafe"
)

// tileRows is the height of the block of a matrix product that a kernel keeps in registers.
const tileRows = 6

// kernels are the two inner loops, for one instruction set. They check no bounds.
type kernels struct {
	name string
	// lanes is the width of tile's block.
	lanes int
	// tile sets the block at c to a×b, or adds that to it. Strides count floats.
	// It also fetches k cache lines from ahead.
	tile func(c *float32, ldc int, a *float32, lda int, b *float32, ldb, k int, add bool, ahead *float32)
	// snake sets dst to y + q·sin²(π·p·y), with y = m·src + n, for so many rows.
	// coefficients holds one row each of m, n, p and q. width is a multiple of 16.
	snake func(dst, src, coefficients *float32, rows, width int)
}

// supported lists the kernels that this processor can run, fastest first.
var supported = append(vectorKernels(), kernels{"portable", 16, tileGo, snakeGo})

// sinePolynomial approximates sin(πr)/r in powers of r², to 1e-6 for |r| ≤ 1/2.
// Its last entry rounds a float32 to a whole number when added and taken away.
var sinePolynomial = [5]float32{3.141582, -5.167142, 2.541898, -0.554637, 3 << 22}

func tileGo(c *float32, ldc int, a *float32, lda int, b *float32, ldb, k int, add bool, _ *float32) {
	const lanes = 16
	cs, as, bs := unsafe.Slice(c, (tileRows-1)*ldc+lanes), unsafe.Slice(a, (tileRows-1)*lda+k), unsafe.Slice(b, (k-1)*ldb+lanes)
	for row := range tileRows {
		sums := (*[lanes]float32)(cs[row*ldc:])
		if !add {
			clear(sums[:])
		}
		for i, x := range as[row*lda:][:k] {
			for lane, y := range (*[lanes]float32)(bs[i*ldb:]) {
				sums[lane] += x * y
			}
		}
	}
}

func snakeGo(dst, src, coefficients *float32, rows, width int) {
	out, k, c := unsafe.Slice(dst, rows*width), unsafe.Slice(coefficients, 4*width), &sinePolynomial
	for i, x := range unsafe.Slice(src, rows*width) {
		channel := i % width
		y := k[channel]*x + k[width+channel]
		r := y * k[2*width+channel]
		r -= float32(math.RoundToEven(float64(r)))
		r2 := r * r
		sine := r * (c[0] + r2*(c[1]+r2*(c[2]+r2*c[3])))
		out[i] = y + sine*sine*k[3*width+channel]
	}
}
