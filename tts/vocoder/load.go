package vocoder

import (
	"fmt"

	"gonum.org/v1/gonum/blas/blas32"
)

// Names in Kokoro's ONNX graph.
const (
	nodePrefix   = "/decoder/decoder/generator/"
	weightPrefix = "decoder.decoder.generator."
)

// Weights finds a model's weights by their name, or by the name of the convolution that uses them.
type Weights interface {
	Weights(name string) []float32
}

// stage raises the rate of steps and halves the channels.
type stage struct {
	factor, width int
	pad           int // mirrored steps put before the first
	up            weights
	upBias        []float32 // with the bias of noise
	stride, taps  int       // of the convolution that reads the source's spectrum
	source        weights
	sourceBias    []float32
	noise         *block
	blocks        []*block
	bias          []float32 // the mean of the blocks' biases
	reach         int
}

// Model is the loaded vocoder. It may be used concurrently.
type Model struct {
	stages     [2]*stage
	post       *conv
	postBias   []float32
	basis      []float32 // of the inverse transform: spectrumWidth × spectrumWindow
	layers     int
	statistics int
	workspaces chan *workspace // one for each thread
}

type loader struct {
	source Weights
	model  *Model
	err    error
}

// Load prepares the vocoder from the weights of Kokoro 1.0, to run on so many threads.
func Load(source Weights, threads int) (*Model, error) {
	m := &Model{workspaces: make(chan *workspace, threads)}
	for range threads {
		m.workspaces <- new(workspace)
	}
	l := &loader{source: source, model: m}
	m.stages[0] = l.stage(0, &stage{factor: 10, width: 256, stride: 6, taps: 12}, 7)
	m.stages[1] = l.stage(1, &stage{factor: 6, width: 128, stride: 1, taps: 1, pad: 1}, 11)
	m.post = newConv(l.get(spectrumWidth*128*7, nodePrefix+"conv_post/Conv"), spectrumWidth, 128, 7, 1)
	m.postBias = l.get(spectrumWidth, weightPrefix+"conv_post.bias")
	m.basis = l.get(spectrumWidth*spectrumWindow, weightPrefix+"stft.istft.stft.inverse_basis")
	return m, l.err
}

func (l *loader) get(size int, format string, args ...any) []float32 {
	name := fmt.Sprintf(format, args...)
	values := l.source.Weights(name)
	if len(values) != size {
		l.err = fmt.Errorf("not Kokoro 1.0: %s has %d values where %d are expected", name, len(values), size)
		return make([]float32, size)
	}
	return values
}

func (l *loader) stage(index int, s *stage, noiseTaps int) *stage {
	in, width := 2*s.width, s.width
	// A transposed convolution with twice as many taps as its stride makes one stride of steps from two inputs.
	up := l.get(in*width*2*s.factor, nodePrefix+"ups.%d/ConvTranspose", index)
	s.up = pack(2*in, s.factor*width, func(row, column int) float32 {
		return up[(row%in*width+column%width)*2*s.factor+column/width+(1-row/in)*s.factor]
	})
	source := l.get(width*spectrumWidth*s.taps, nodePrefix+"noise_convs.%d/Conv", index)
	s.source = pack(s.taps*spectrumWidth, width, func(row, column int) float32 {
		return source[(column*spectrumWidth+row%spectrumWidth)*s.taps+row/spectrumWidth]
	})
	s.sourceBias = l.get(width, weightPrefix+"noise_convs.%d.bias", index)
	s.noise = l.block(fmt.Sprint("noise_res.", index), width, noiseTaps)
	s.upBias = l.get(width, weightPrefix+"ups.%d.bias", index)
	accumulate(s.upBias, 1, s.noise.bias)
	s.bias = make([]float32, width)
	for i, taps := range []int{11, 7, 3} { // the slowest starts first
		b := l.block(fmt.Sprint("resblocks.", 3*index+2-i), width, taps)
		s.blocks, s.reach = append(s.blocks, b), max(s.reach, b.reach)
		accumulate(s.bias, 1.0/3, b.bias)
	}
	return s
}

func (l *loader) block(name string, width, taps int) *block {
	b := &block{bias: make([]float32, width)}
	for pair, dilation := range []int{1, 3, 5} {
		for half, dilation := range []int{dilation, 1} {
			get := func(size int, format string) []float32 { return l.get(size, format, name, half+1, pair) }
			style := get(2*width*StyleWidth, weightPrefix+"%s.adain%d.%d.fc.weight")
			next := &layer{
				index:     l.model.layers,
				offset:    l.model.statistics,
				style:     blas32.General{Rows: 2 * width, Cols: StyleWidth, Stride: StyleWidth, Data: style},
				styleBias: get(2*width, weightPrefix+"%s.adain%d.%d.fc.bias"),
				alpha:     get(width, weightPrefix+"%s.alpha%d.%d"),
				conv:      newConv(get(width*width*taps, nodePrefix+"%s/convs%d.%d/Conv"), width, width, taps, dilation),
			}
			l.model.layers++
			l.model.statistics += 2 * width
			b.layers, b.reach = append(b.layers, next), b.reach+next.conv.reach
		}
		accumulate(b.bias, 1, l.get(width, weightPrefix+"%s.convs2.%d.bias", name, pair))
	}
	return b
}

// accumulate adds scale×values to sum.
func accumulate(sum []float32, scale float32, values []float32) {
	blas32.Axpy(scale, vector(values), vector(sum[:len(values)]))
}
