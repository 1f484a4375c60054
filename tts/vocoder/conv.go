package vocoder

import "math"

// conv is a convolution done tile by tile in the frequency domain. A tile of 12 outputs and 11 taps
// takes 32 products of channel matrices where the direct way takes 132.
type conv struct {
	dilation int
	reach    int       // steps read on each side of an output
	size     int       // outputs of a tile
	inputs   int       // inputs of a tile: the length of the transform
	forward  []float32 // products × inputs
	inverse  []float32 // size × products
	products []weights
}

// batchTiles is how many tiles share one sweep over the weights; their spectra must stay in the cache.
const batchTiles = 36

// newConv takes a filter laid out as [out][in][taps], with an odd number of taps.
func newConv(filter []float32, out, in, taps, dilation int) *conv {
	c := &conv{dilation: dilation, reach: taps / 2 * dilation, size: 2 * tileRows}
	if taps == 3 {
		c.size = tileRows // a longer tile would cost more memory than it saves work
	}
	c.inputs = c.size + taps - 1
	terms := transformTerms(c.inputs)
	padded := roundUp(len(terms), tileRows)
	c.forward, c.inverse = make([]float32, padded*c.inputs), make([]float32, c.size*len(terms))
	onFilter := make([]float32, padded*taps)
	for p, t := range terms {
		t.input.sample(c.forward[p*c.inputs:], 1, c.inputs, t.angle)
		t.filter.sample(onFilter[p*taps:], 1, taps, t.angle)
		t.output.sample(c.inverse[p:], len(terms), c.size, t.angle)
	}

	columns := roundUp(out, kernel.lanes)
	size := in * columns
	byTap := make([]float32, 0, taps*size)
	for tap := range taps {
		byTap = append(byTap, pack(in, out, func(i, o int) float32 { return filter[(o*in+i)*taps+tap] }).data...)
	}
	all := aligned(padded * size)
	multiply(all, size, onFilter, taps, byTap, size, padded, taps, size, false)
	all = append(aligned(len(terms) * size)[:0], all[:len(terms)*size]...)
	for p := range terms {
		c.products = append(c.products, weights{in, columns, all[p*size:][:size]})
	}
	return c
}

// wave is a mix of a cosine and a sine.
type wave struct{ cos, sin float64 }

func (w wave) sample(to []float32, stride, count int, angle float64) {
	for i := range count {
		sin, cos := math.Sincos(angle * float64(i))
		to[i*stride] = float32(w.cos*cos + w.sin*sin)
	}
}

// term is one real product of a transformed input and a transformed filter, and its share of the output.
type term struct {
	angle                 float64
	input, filter, output wave
}

// transformTerms splits a circular correlation of even length n into real products: one each for the
// lowest and highest frequencies, and three for each complex product between them.
func transformTerms(n int) []term {
	scale := 2 / float64(n)
	terms := []term{{0, wave{1, 0}, wave{1, 0}, wave{scale / 2, 0}}, {math.Pi, wave{1, 0}, wave{1, 0}, wave{scale / 2, 0}}}
	for f := 1; f < n/2; f++ {
		angle := math.Pi * scale * float64(f)
		terms = append(terms,
			term{angle, wave{1, -1}, wave{1, 0}, wave{scale, -scale}},
			term{angle, wave{1, 0}, wave{-1, 1}, wave{0, -scale}},
			term{angle, wave{0, -1}, wave{1, 1}, wave{-scale, 0}})
	}
	return terms
}

// apply sets the steps s of y, or adds to them, and spoils up to slack steps after them.
// x must hold s and the reach on both sides, followed by slack rows of ordinary numbers.
func (c *conv) apply(y, x signal, s span, add bool, buffer *scratch) {
	// A dilated convolution is several plain ones, interleaved.
	start := func(tile int) int { return s.lo + tile/c.dilation*c.dilation*c.size + tile%c.dilation }
	tiles := roundUp(s.len(), c.size*c.dilation) / c.size
	batches := roundUp(tiles, batchTiles) / batchTiles
	batch := roundUp((tiles+batches-1)/batches, tileRows)
	// The extra line keeps the slots out of one another's cache sets.
	count, slot := len(c.products), batch*x.width+lineFloats
	// A product's result takes the place of the spectrum before it.
	results := buffer.floats((roundUp(count, tileRows) + 1) * slot)
	spectra := results[slot:]
	for first := 0; first < tiles; first += batch {
		n := min(batch, tiles-first)
		for i := range n {
			multiply(spectra[i*x.width:], slot, c.forward, c.inputs, x.from(start(first+i)-c.reach), c.dilation*x.width,
				count, c.inputs, x.width, false)
		}
		for p, w := range c.products {
			clear(spectra[p*slot:][n*x.width : batch*x.width])
			w.apply(results[p*slot:], spectra[p*slot:], x.width, n, false)
		}
		for i := range n {
			multiply(y.from(start(first+i)), c.dilation*y.width, c.inverse, count, results[i*y.width:], slot,
				c.size, count, y.width, add)
		}
	}
}
