//go:build !amd64 && !arm64

package vocoder

func vectorKernels() []kernels { return nil }
