package vocoder

// span is the steps from lo up to, but not including, hi.
type span struct{ lo, hi int }

func (s span) len() int           { return s.hi - s.lo }
func (s span) widen(by int) span  { return span{s.lo - by, s.hi + by} }
func (s span) within(o span) span { return span{max(s.lo, o.lo), min(s.hi, o.hi)} }

// slack is the number of rows after a signal's end that whole tiles may read and write.
const slack = 80

// signal is a stretch of time steps, each a row of channels.
type signal struct {
	span
	width int
	data  []float32
}

func newSignal(s span, width int) signal {
	return signal{s, width, aligned((s.len() + slack) * width)}
}

// from returns the values from step t on, slack included.
func (x signal) from(t int) []float32 { return x.data[(t-x.lo)*x.width:] }

func (x signal) rows(s span) []float32 { return x.from(s.lo)[:s.len()*x.width] }

// transposed returns a model's output, which comes channel by channel, as a signal.
func transposed(values []float32, s span, width int) signal {
	x := newSignal(s, width)
	for channel := range width {
		for t, value := range values[channel*s.len():][:s.len()] {
			x.data[t*width+channel] = value
		}
	}
	return x
}

// padded returns the steps s, with zeros where x has none and negative values scaled by slope.
func (x signal) padded(s span, slope float32) signal {
	out := newSignal(s, x.width)
	shared := s.within(x.span)
	to := out.rows(shared)
	for i, value := range x.rows(shared) {
		to[i] = max(value, slope*value)
	}
	return out
}

// fill sets every row, slack included, to row.
func (x signal) fill(row []float32) {
	for rest := x.data; len(rest) > 0; rest = rest[x.width:] {
		copy(rest, row)
	}
}

// scratch is memory that is used again, as signals of any size with stale contents.
type scratch []float32

func (b *scratch) floats(n int) []float32 {
	if len(*b) < n {
		*b = aligned(n)
	}
	return (*b)[:n]
}

func (b *scratch) signal(s span, width int) signal {
	return signal{s, width, b.floats((s.len() + slack) * width)}
}

// workspace is what one thread computes in.
type workspace struct{ stream, active, hidden, spectra scratch }
