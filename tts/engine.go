// Package tts speaks text with Kokoro, starting before the text is whole and before its first
// phrase is wholly synthesised.
package tts

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sync/errgroup"

	"voiceloop/internal/cores"
	"voiceloop/internal/onnx"
	"voiceloop/models"
	"voiceloop/tts/vocoder"
)

// Where Kokoro's graph is cut.
const (
	framesTensor   = "/decoder/decoder/decode.3/Div_4_output_0"
	sourceTensor   = "/decoder/decoder/generator/Reshape_3_output_0"
	spectrumTensor = "/decoder/decoder/generator/Concat_3_output_0"
	styleTensor    = "/decoder/Slice_output_0"
	energyTensor   = "/encoder/N_proj/Conv_output_0"
)

// graphPart is a part of Kokoro's graph, kept in a file of its own.
type graphPart struct {
	name            string
	inputs, outputs []string
}

var (
	frontPart    = graphPart{"front", []string{"input_ids", "style", "speed"}, []string{framesTensor, sourceTensor, energyTensor}}
	spectrumPart = graphPart{"spectrum", []string{sourceTensor}, []string{spectrumTensor}}
	vocoderPart  = graphPart{"vocoder", []string{framesTensor, spectrumTensor, styleTensor}, []string{"waveform"}}
)

// derived is the folder of what is made from Kokoro. Its number changes when that does.
const derived = "kokoro-1"

// Engine is the loaded model, which all voices share.
type Engine struct {
	store           *models.Store
	budget          *cores.Budget
	front, spectrum *onnx.Session
	vocoder         *vocoder.Model
	vocab           map[string]int64
}

// Open loads Kokoro, which is first downloaded and cut up if need be.
func Open(ctx context.Context, store *models.Store, budget *cores.Budget) (*Engine, error) {
	stock := sync.OnceValues(func() (*onnx.Graph, error) {
		path, err := store.Get(ctx, models.Kokoro)
		if err != nil {
			return nil, err
		}
		return onnx.ReadGraph(path)
	})
	e := &Engine{store: store, budget: budget}
	var group errgroup.Group
	load := func(p graphPart, open func(path string) error) {
		group.Go(func() error {
			path, err := store.Derive(ctx, p.file(), func(part string) error { return p.cut(part, stock) })
			if err != nil {
				return err
			}
			return open(path)
		})
	}
	load(frontPart, func(path string) (err error) {
		e.front, err = onnx.Open(path, budget.Threads, frontPart.inputs, frontPart.outputs)
		return err
	})
	load(spectrumPart, func(path string) (err error) {
		e.spectrum, err = onnx.Open(path, 1, spectrumPart.inputs, spectrumPart.outputs)
		return err
	})
	load(vocoderPart, func(path string) error {
		graph, err := onnx.ReadGraph(path)
		if err == nil {
			e.vocoder, err = vocoder.Load(graph, budget.Threads)
		}
		return err
	})
	group.Go(func() error { return e.readVocab(ctx) })
	return e, group.Wait()
}

func (p graphPart) file() string { return filepath.Join(derived, p.name+".onnx") }

func (p graphPart) cut(path string, stock func() (*onnx.Graph, error)) error {
	graph, err := stock()
	if err != nil {
		return err
	}
	data, err := graph.Cut(p.inputs, p.outputs)
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o644)
}

func (e *Engine) readVocab(ctx context.Context) error {
	data, path, err := e.read(ctx, models.KokoroVocab)
	if err != nil {
		return err
	}
	var tokenizer struct {
		Model struct{ Vocab map[string]int64 }
	}
	if err := json.Unmarshal(data, &tokenizer); err != nil {
		return damaged(path)
	}
	e.vocab = tokenizer.Model.Vocab
	return nil
}

func (e *Engine) read(ctx context.Context, f models.File) (data []byte, path string, err error) {
	if path, err = e.store.Get(ctx, f); err == nil {
		data, err = os.ReadFile(path)
	}
	return data, path, err
}

func damaged(path string) error {
	return fmt.Errorf("%s is damaged; delete it and run voiceloop setup", path)
}

// styleRows and styleWidth give the shape of a voice: one style for each length of input.
const styleRows, styleWidth = 510, 256

// feed returns the stock graph's inputs. Symbols that it does not know are dropped.
func (e *Engine) feed(phonemes string, styles []float32, speed float32) []onnx.Tensor {
	ids := []int64{0}
	for _, symbol := range phonemes {
		if id := e.vocab[string(symbol)]; id > 0 {
			ids = append(ids, id)
		}
	}
	style := styles[min(len(ids)-1, styleRows-1)*styleWidth:][:styleWidth]
	ids = append(ids, 0)
	return []onnx.Tensor{{Shape: []int64{1, int64(len(ids))}, Ints: ids}, onnx.Floats(style, 1, styleWidth), onnx.Floats([]float32{speed}, 1)}
}

// plan is a clause as the front of the model leaves it.
type plan struct {
	vocoder.Input
	energy []float32 // of each frame
}

func (e *Engine) plan(ctx context.Context, feed []onnx.Tensor) (plan, error) {
	out, err := e.front.Run(ctx, feed...)
	if err != nil {
		return plan{}, err
	}
	style := feed[1].Floats[:vocoder.StyleWidth]
	return plan{vocoder.Input{Frames: out[0].Floats, Source: out[1].Floats, Style: style, Transform: e.transform}, out[2].Floats}, nil
}

func (e *Engine) transform(ctx context.Context, source []float32) ([]float32, error) {
	out, err := e.spectrum.Run(ctx, onnx.Floats(source, 1, int64(len(source))))
	if err != nil {
		return nil, err
	}
	return out[0].Floats, nil
}

// speech returns the frames that hold speech. The model puts a third of a second or more of silence around them.
func (p plan) speech() (lo, hi int) {
	const (
		voiced        = -1   // the energy curve lies well below this in silence
		before, after = 3, 6 // frames over which a sound rises and dies away
	)
	lo, hi = 0, len(p.energy)
	for lo < hi && p.energy[lo] <= voiced {
		lo++
	}
	for lo < hi && p.energy[hi-1] <= voiced {
		hi--
	}
	if lo == hi {
		return 0, len(p.energy)
	}
	return max(0, lo-before), min(len(p.energy), hi+after)
}
