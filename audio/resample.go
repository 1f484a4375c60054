package audio

import "math"

// Resampler converts a stream from one rate to another with a windowed sinc filter.
type Resampler struct {
	from, to int
	taps     int
	phases   int
	filters  []float32 // taps for each phase
	input    []float32
	position int // of the next output in input, in units of 1/to of a sample
	output   []float32
}

const (
	zeroCrossings = 16  // on each side of the filter's centre
	maxPhases     = 640 // exact for the usual rates; odd ones take the nearest
)

// NewResampler returns a converter between two rates in Hz. Its output lags by about a millisecond.
func NewResampler(from, to int) *Resampler {
	divisor := from
	for rest := to; rest > 0; {
		divisor, rest = rest, divisor%rest
	}
	r := &Resampler{from: from / divisor, to: to / divisor}
	cutoff := 0.94 * min(1, float64(to)/float64(from))
	half := int(zeroCrossings / cutoff)
	r.taps, r.phases, r.input = 2*half, min(r.to, maxPhases), make([]float32, half-1)
	for phase := range r.phases {
		for tap := range r.taps {
			x := float64(tap-half+1) - float64(phase)/float64(r.phases)
			value, angle := cutoff, math.Pi*x/float64(half)
			if x != 0 {
				value = math.Sin(math.Pi*cutoff*x) / (math.Pi * x)
			}
			r.filters = append(r.filters, float32(value*(0.42+0.5*math.Cos(angle)+0.08*math.Cos(2*angle))))
		}
	}
	return r
}

// Convert returns the output that samples complete. It is valid until the next call.
func (r *Resampler) Convert(samples []float32) []float32 {
	if r.from == r.to {
		return samples
	}
	r.input, r.output = append(r.input, samples...), r.output[:0]
	for ; r.position/r.to+r.taps <= len(r.input); r.position += r.from {
		input, sum := r.input[r.position/r.to:][:r.taps], float32(0)
		for i, weight := range r.filters[r.position%r.to*r.phases/r.to*r.taps:][:r.taps] {
			sum += weight * input[i]
		}
		r.output = append(r.output, sum)
	}
	r.input = r.input[:copy(r.input, r.input[r.position/r.to:])]
	r.position %= r.to
	return r.output
}

// Resample converts a whole clip.
func Resample(samples []float32, from, to int) []float32 {
	r := NewResampler(from, to)
	return r.Convert(append(samples[:len(samples):len(samples)], make([]float32, r.taps)...))[:len(samples)*to/from]
}
