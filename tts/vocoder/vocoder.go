// Package vocoder is Kokoro's last and costliest part, which turns frames into sound, rewritten so
// that any stretch of a clause can be made by itself.
//
// The original normalises by means and variances over the whole clause. Whole measures those.
// Given them, or an estimate of them, Window computes only the steps that its frames depend on, so
// windows join without a seam.
package vocoder

import (
	"context"
	"math"
	"sync"

	"golang.org/x/sync/errgroup"
)

const (
	// FrameSamples is the number of 24 kHz samples in a frame.
	FrameSamples = 300
	// FrameWidth and StyleWidth are the sizes of a frame and of a voice's style.
	FrameWidth, StyleWidth = 512, 128

	// The source is read, and the sound written, as a short-time spectrum: magnitudes, then phases.
	spectrumWidth, spectrumWindow, spectrumHop = 22, 20, 5
	frameSteps                                 = FrameSamples / spectrumHop

	// A workspace that one long clause has grown past this many values is not kept.
	keptFloats = 1 << 20
)

// Input is what the rest of Kokoro makes of one clause.
type Input struct {
	Frames []float32 // channel by channel
	Style  []float32
	Source []float32 // the pitch source, with 10 mirrored samples at each end
	// Transform returns the spectrum of a stretch of Source, channel by channel.
	Transform func(ctx context.Context, source []float32) ([]float32, error)
}

// Stats holds, for each layer, its channels' means and then their log variances.
type Stats []float32

// Clause is an input made ready for the vocoder.
type Clause struct {
	model     *Model
	input     Input
	frames    signal
	stats     Stats
	measuring bool
	folded    []folded
}

type folded struct {
	once         sync.Once
	coefficients []float32
}

// StatsSize is the length of this model's Stats.
func (m *Model) StatsSize() int { return m.statistics }

// Clause prepares in for Window, which may then be called concurrently.
func (m *Model) Clause(in Input, stats Stats) *Clause {
	frames := transposed(in.Frames, span{0, len(in.Frames) / FrameWidth}, FrameWidth)
	return &Clause{model: m, input: in, frames: frames, stats: stats, folded: make([]folded, m.layers)}
}

// Whole returns all of in's sound as the original model makes it, and its statistics.
func (m *Model) Whole(ctx context.Context, in Input) ([]float32, Stats, error) {
	c := m.Clause(in, make(Stats, m.statistics))
	c.measuring = true
	samples, err := c.Window(ctx, 0, c.frames.len())
	return samples, c.stats, err
}

func (c *Clause) coefficients(l *layer, in []float32) []float32 {
	f := &c.folded[l.index]
	f.once.Do(func() {
		if c.measuring {
			measure(c.stats[l.offset:], in, len(l.alpha))
		}
		f.coefficients = l.fold(c.stats[l.offset:], c.input.Style)
	})
	return f.coefficients
}

// pass is one stage's share of a window.
type pass struct {
	*stage
	all, in, out span
	noise        chan signal
}

// Window returns the sound of the frames from lo up to hi.
func (c *Clause) Window(ctx context.Context, lo, hi int) ([]float32, error) {
	m, frames := c.model, c.frames.len()
	steps := span{0, frames*frameSteps + 1}
	wanted := span{lo*frameSteps - 1, hi*frameSteps + 2}.within(steps)
	fine := newPass(m.stages[1], steps, wanted.widen(m.post.reach))
	coarse := newPass(m.stages[0], span{0, frames * m.stages[0].factor}, fine.below())

	read := coarse.sourceSteps().within(steps)
	source := c.input.Source[read.lo*spectrumHop : (read.hi-1)*spectrumHop+spectrumWindow]
	values, err := c.input.Transform(ctx, source)
	if err != nil {
		return nil, err
	}
	spectrum := transposed(values, read, spectrumWidth)

	var x signal
	group, ctx := errgroup.WithContext(ctx)
	for _, p := range []*pass{fine, coarse} {
		group.Go(func() error { return c.excite(ctx, p, spectrum) })
	}
	group.Go(func() (err error) {
		if x, err = c.refine(ctx, coarse, c.frames); err == nil {
			x, err = c.refine(ctx, fine, x)
		}
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	y := newSignal(wanted, m.post.products[0].columns)
	m.work(func(w *workspace) {
		m.post.apply(y, x.padded(wanted.widen(m.post.reach), 0.01), wanted, false, &w.spectra)
	})
	return m.synthesise(y, span{lo * FrameSamples, hi * FrameSamples}), nil
}

func newPass(s *stage, all, out span) *pass {
	out = out.within(all)
	return &pass{s, all, out.widen(s.reach).within(all), out, make(chan signal, 1)}
}

// below is the steps of the stage below that p reads.
func (p *pass) below() span {
	shift := p.factor/2 - p.pad
	return span{(p.in.lo+shift)/p.factor - 1, (p.in.hi-1+shift)/p.factor + 1}
}

// sourceSteps is the steps of the source's spectrum that p reads.
func (p *pass) sourceSteps() span {
	s := p.in.widen(p.stage.noise.reach).within(p.all)
	return span{s.lo*p.stride - p.stride/2, (s.hi-1)*p.stride - p.stride/2 + p.taps}
}

// work runs job once a thread is free.
func (m *Model) work(job func(*workspace)) {
	w := <-m.workspaces
	job(w)
	if len(w.stream) > keptFloats {
		w = new(workspace)
	}
	m.workspaces <- w
}

// excite sends p what the pitch source adds to its input.
func (c *Clause) excite(ctx context.Context, p *pass, spectrum signal) (err error) {
	c.model.work(func(w *workspace) {
		x := newSignal(p.in.widen(p.stage.noise.reach).within(p.all), p.width)
		x.fill(p.sourceBias)
		p.source.apply(x.data, spectrum.padded(p.sourceSteps(), 1).data, p.stride*spectrumWidth, x.len(), true)
		var out []float32
		if out, err = c.run(ctx, p.stage.noise, x, p.in, p.all, w); err == nil {
			copy(x.rows(p.in), out)
			p.noise <- x
		}
	})
	return err
}

// refine returns p's output, given that of the stage below.
func (c *Clause) refine(ctx context.Context, p *pass, below signal) (signal, error) {
	read := p.below()
	first := (read.lo+1)*p.factor - p.factor/2 + p.pad
	x := newSignal(span{first, first + (read.len()-1)*p.factor}, p.width)
	x.fill(p.upBias)
	p.up.apply(x.data, below.padded(read, 0.1).data, below.width, read.len()-1, true)
	if p.pad > 0 && p.in.lo == 0 {
		copy(x.rows(span{0, 1}), x.from(2))
	}
	select {
	case noise := <-p.noise:
		accumulate(x.rows(p.in), 1, noise.rows(p.in))
	case <-ctx.Done():
		return signal{}, ctx.Err()
	}

	mean := newSignal(p.out, p.width)
	mean.fill(p.bias)
	var group errgroup.Group
	var adding sync.Mutex
	for _, b := range p.blocks {
		group.Go(func() (err error) {
			c.model.work(func(w *workspace) {
				var out []float32
				if out, err = c.run(ctx, b, x, p.out, p.all, w); err == nil {
					adding.Lock()
					defer adding.Unlock()
					accumulate(mean.data, 1/float32(len(p.blocks)), out)
				}
			})
			return err
		})
	}
	return mean, group.Wait()
}

// synthesise returns the samples s of the sound whose log magnitudes and phases are in y.
func (m *Model) synthesise(y signal, s span) []float32 {
	const bins, overlap = spectrumWidth / 2, spectrumWindow / spectrumHop
	samples := make([]float32, y.len()*spectrumHop+spectrumWindow)
	for t := range y.len() {
		row, out := y.from(y.lo+t), (*[spectrumWindow]float32)(samples[t*spectrumHop:])
		for bin := range bins {
			size := overlap * math.Exp(float64(row[bin]+m.postBias[bin]))
			sin, cos := math.Sincos(math.Sin(float64(row[bins+bin] + m.postBias[bins+bin])))
			re, im := float32(size*cos), float32(size*sin)
			even, odd := (*[spectrumWindow]float32)(m.basis[bin*spectrumWindow:]), (*[spectrumWindow]float32)(m.basis[(bins+bin)*spectrumWindow:])
			for i := range out {
				out[i] += re*even[i] + im*odd[i]
			}
		}
	}
	return samples[s.lo+spectrumWindow/2-y.lo*spectrumHop:][:s.len()]
}
