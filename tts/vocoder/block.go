package vocoder

import (
	"context"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"
)

// layer is a normalisation set by the voice's style, a snake activation and a convolution.
type layer struct {
	index     int // among all the model's layers
	offset    int // of its statistics in Stats
	style     blas32.General
	styleBias []float32
	alpha     []float32
	conv      *conv
}

// block is three residual pairs of layers.
//
// A normalisation removes any constant, so the convolutions' biases are left out of the stream and
// its statistics; those that reach the block's output are summed in bias.
type block struct {
	layers []*layer
	bias   []float32
	reach  int
}

// measure writes the mean and log variance of each of x's channels.
func measure(stats, x []float32, width int) {
	sums, squares, steps := make([]float64, width), make([]float64, width), float64(len(x)/width)
	for ; len(x) > 0; x = x[width:] {
		for c, value := range x[:width] {
			sums[c] += float64(value)
			squares[c] += float64(value) * float64(value)
		}
	}
	for c := range width {
		mean := sums[c] / steps
		stats[c], stats[width+c] = float32(mean), float32(math.Log(max(0, squares[c]/steps-mean*mean)+1e-5))
	}
}

// fold merges the normalisation and the style into the coefficients of the snake kernel.
func (l *layer) fold(stats, style []float32) []float32 {
	width := len(l.alpha)
	k := aligned(4 * width)
	copy(k, l.styleBias)
	blas32.Gemv(blas.NoTrans, 1, l.style, vector(style), 1, vector(k[:2*width]))
	for c, alpha := range l.alpha {
		k[c] = (1 + k[c]) * float32(math.Exp(-float64(stats[width+c])/2))
		k[width+c] -= k[c] * stats[c]
		k[2*width+c], k[3*width+c] = alpha/math.Pi, 1/alpha
	}
	return k
}

func vector(values []float32) blas32.Vector {
	return blas32.Vector{N: len(values), Data: values, Inc: 1}
}

// run returns the steps s of b's output, without its bias, in w's memory. all is the whole clause's
// steps, and x must hold those that are within reach of s.
func (c *Clause) run(ctx context.Context, b *block, x signal, s, all span, w *workspace) ([]float32, error) {
	reach := b.reach
	valid := s.widen(reach).within(all)
	stream, hidden := w.stream.signal(valid, x.width), w.hidden.signal(valid, x.width)
	copy(stream.data, x.rows(valid))
	from, to := stream, hidden
	for i, l := range b.layers {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		reach -= l.conv.reach
		wanted := s.widen(reach).within(all)
		in, active := from.rows(valid), w.active.signal(wanted.widen(l.conv.reach), x.width)
		clear(active.rows(span{active.lo, valid.lo}))
		clear(active.from(valid.hi))
		kernel.snake(&active.rows(valid)[0], &in[0], &c.coefficients(l, in)[0], valid.len(), x.width)
		l.conv.apply(to, active, wanted, i%2 == 1, &w.spectra)
		from, to, valid = to, from, wanted
	}
	return stream.rows(s), nil
}
