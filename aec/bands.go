package aec

import (
	"math"

	"gonum.org/v1/gonum/dsp/fourier"
)

const transformSize = 2 * BlockSamples // so bins are 50 Hz apart

// bandEdges are bins, from 150 Hz to 7 kHz.
var bandEdges = [...]int{3, 7, 11, 15, 20, 26, 33, 41, 50, 61, 75, 92, 114, 140}

// bands is the power in each band of frequencies.
type bands [len(bandEdges) - 1]float64

func (b *bands) total() (sum float64) {
	for _, power := range b {
		sum += power
	}
	return sum
}

// analyser measures a stream's bands, over its last two blocks.
type analyser struct {
	fft              *fourier.FFT
	recent, windowed [transformSize]float64
	spectrum         [transformSize/2 + 1]complex128
}

var hann = func() (window [transformSize]float64) {
	for i := range window {
		window[i] = (1 - math.Cos(2*math.Pi*float64(i)/transformSize)) / transformSize
	}
	return window
}()

func newAnalyser() *analyser { return &analyser{fft: fourier.NewFFT(transformSize)} }

func (a *analyser) next(block []float32) (power bands) {
	copy(a.recent[:], a.recent[BlockSamples:])
	for i, sample := range block {
		a.recent[BlockSamples+i] = float64(sample)
	}
	if a.recent == [transformSize]float64{} {
		return power
	}
	for i, sample := range a.recent {
		a.windowed[i] = sample * hann[i]
	}
	a.fft.Coefficients(a.spectrum[:], a.windowed[:])
	for band := range power {
		for _, z := range a.spectrum[bandEdges[band]:bandEdges[band+1]] {
			power[band] += real(z)*real(z) + imag(z)*imag(z)
		}
	}
	return power
}
