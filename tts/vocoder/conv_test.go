package vocoder

import (
	"math"
	"math/rand/v2"
	"testing"
)

func noise(random *rand.Rand, count int) []float32 {
	values := make([]float32, count)
	for i := range values {
		values[i] = float32(random.NormFloat64())
	}
	return values
}

// forEachKernel runs test with every set of kernels that this processor has.
func forEachKernel(t *testing.T, test func(*testing.T, *rand.Rand)) {
	defer func() { kernel = supported[0] }()
	for _, kernel = range supported {
		t.Run(kernel.name, func(t *testing.T) { test(t, rand.New(rand.NewPCG(1, 2))) })
	}
}

func TestConvolutionMatchesTheDirectSum(t *testing.T) {
	forEachKernel(t, func(t *testing.T, random *rand.Rand) {
		const in, out = 64, 22
		for _, c := range [][3]int{{3, 1, 1}, {3, 5, 301}, {7, 3, 37}, {11, 1, 500}, {11, 5, 61}} {
			taps, dilation, s := c[0], c[1], span{7, 7 + c[2]}
			filter := noise(random, out*in*taps)
			conv := newConv(filter, out, in, taps, dilation)
			x, y := newSignal(s.widen(conv.reach), in), newSignal(s, conv.products[0].columns)
			copy(x.data, noise(random, x.len()*in))
			conv.apply(y, x, s, false, new(scratch))
			conv.apply(y, x, s, true, new(scratch))
			for i := range s.len() * out {
				step, o, want := s.lo+i/out, i%out, float32(0)
				for j, weight := range filter[o*in*taps:][:in*taps] {
					want += 2 * weight * x.from(step - conv.reach + j%taps*dilation)[j/taps]
				}
				if got := y.from(step)[o]; math.Abs(float64(got-want)) > 2e-3 {
					t.Fatal(c, step, o, got, want)
				}
			}
		}
	})
}

func TestSnakeMatchesItsFormula(t *testing.T) {
	forEachKernel(t, func(t *testing.T, random *rand.Rand) {
		const rows, width = 5, 48
		x, k, got := noise(random, rows*width), noise(random, 4*width), make([]float32, rows*width)
		kernel.snake(&got[0], &x[0], &k[0], rows, width)
		for i, value := range x {
			y := float64(k[i%width]*value + k[width+i%width])
			if want := y + float64(k[3*width+i%width])*math.Pow(math.Sin(math.Pi*float64(k[2*width+i%width])*y), 2); math.Abs(float64(got[i])-want) > 1e-4 {
				t.Fatal(i, got[i], want)
			}
		}
	})
}
