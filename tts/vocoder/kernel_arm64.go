package vocoder

func vectorKernels() []kernels { return []kernels{{"NEON", 16, tileNEON, snakeNEON}} }

//go:noescape
func tileNEON(c *float32, ldc int, a *float32, lda int, b *float32, ldb, k int, add bool, ahead *float32)

//go:noescape
func snakeNEON(dst, src, coefficients *float32, rows, width int)
