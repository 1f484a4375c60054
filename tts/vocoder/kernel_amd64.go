package vocoder

import "golang.org/x/sys/cpu"

func vectorKernels() (all []kernels) {
	if cpu.X86.HasAVX512F {
		all = append(all, kernels{"AVX-512", 64, tileAVX512, snakeAVX512})
	}
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		all = append(all, kernels{"AVX2", 16, tileAVX2, snakeAVX2})
	}
	return all
}

//go:noescape
func tileAVX512(c *float32, ldc int, a *float32, lda int, b *float32, ldb, k int, add bool, ahead *float32)

//go:noescape
func tileAVX2(c *float32, ldc int, a *float32, lda int, b *float32, ldb, k int, add bool, ahead *float32)

//go:noescape
func snakeAVX512(dst, src, coefficients *float32, rows, width int)

//go:noescape
func snakeAVX2(dst, src, coefficients *float32, rows, width int)
