// Package mel computes the mel features that Whisper, Smart Turn and the speaker encoder read.
package mel

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
)

const (
	// Hop is the number of 16 kHz samples between frames.
	Hop = 160
	// Bins is the number of frequencies in a frame's spectrum.
	Bins = window/2 + 1

	window = 400
	floor  = 1e-10
)

// Bank is a set of triangular filters on the Slaney scale.
type Bank struct {
	// Filters holds Bins weights for each band.
	Filters []float32
	spans   [][2]int // the bins where each filter is not zero
	hann    [window]float64
}

// NewBank returns so many filters over 0 to 8000 Hz.
func NewBank(bands int) *Bank {
	step := math.Log(6.4) / 27
	edge := func(i int) float64 {
		mel := (15 + math.Log(8)/step) * float64(i) / float64(bands+1)
		if mel < 15 {
			return 200 * mel / 3
		}
		return 1000 * math.Exp(step*(mel-15))
	}
	const hzPerBin = 8000.0 / (Bins - 1)
	b := &Bank{Filters: make([]float32, bands*Bins)}
	for band := range bands {
		low, mid, high := edge(band), edge(band+1), edge(band+2)
		span := [2]int{int(low / hzPerBin), min(Bins, int(high/hzPerBin)+1)}
		for bin := span[0]; bin < span[1]; bin++ {
			hz := hzPerBin * float64(bin)
			ramp := min((hz-low)/(mid-low), (high-hz)/(high-mid))
			b.Filters[band*Bins+bin] = float32(max(0, ramp) * 2 / (high - low))
		}
		b.spans = append(b.spans, span)
	}
	for i := range b.hann {
		b.hann[i] = (1 - math.Cos(2*math.Pi*float64(i)/window)) / 2
	}
	return b
}

// Features returns Powers on Whisper's logarithmic scale.
func (b *Bank) Features(samples []float32) []float32 {
	features := b.frames(samples, func(power float64) float64 { return math.Log10(max(power, floor)) })
	lowest := slices.Max(features) - 8
	for i, level := range features {
		features[i] = (max(level, lowest) + 4) / 4
	}
	return features
}

// Powers returns len(samples)/Hop frames, band by band. There must be at least 400 samples.
func (b *Bank) Powers(samples []float32) []float32 {
	return b.frames(samples, func(power float64) float64 { return power })
}

func (b *Bank) frames(samples []float32, scale func(float64) float64) []float32 {
	frames := len(samples) / Hop
	features := make([]float32, len(b.spans)*frames)
	fft := fourier.NewFFT(window)
	frame, previous, windowed := make([]float32, window), make([]float32, window), make([]float64, window)
	spectrum, levels := make([]complex128, Bins), make([]float32, len(b.spans))
	for t := range frames {
		for i := range frame {
			at := t*Hop - window/2 + i
			frame[i] = samples[min(max(at, -at), 2*(len(samples)-1)-at)] // mirrored at both ends
		}
		if t == 0 || !slices.Equal(frame, previous) { // padding is the same frame many times
			for i, sample := range frame {
				windowed[i] = float64(sample) * b.hann[i]
			}
			b.levels(levels, fft.Coefficients(spectrum, windowed), scale)
		}
		for band, level := range levels {
			features[band*frames+t] = level
		}
		frame, previous = previous, frame
	}
	return features
}

func (b *Bank) levels(levels []float32, spectrum []complex128, scale func(float64) float64) {
	for band, span := range b.spans {
		power := 0.0
		for bin := span[0]; bin < span[1]; bin++ {
			z := spectrum[bin]
			power += float64(b.Filters[band*Bins+bin]) * (real(z)*real(z) + imag(z)*imag(z))
		}
		levels[band] = float32(scale(power))
	}
}
