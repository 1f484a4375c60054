// Package onnx runs models on ONNX Runtime, and reads and cuts their graphs.
package onnx

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"

	ort "github.com/yalue/onnxruntime_go"
)

var start = sync.OnceValue(func() error {
	library := "libonnxruntime.so"
	if runtime.GOOS == "darwin" {
		library = "@rpath/libonnxruntime.dylib"
	}
	ort.SetSharedLibraryPath(library)
	if err := ort.InitializeEnvironment(ort.WithLogLevelFatal()); err != nil {
		return fmt.Errorf("cannot load ONNX Runtime; build or install voiceloop again: %w", err)
	}
	return ort.DisableTelemetry()
})

// Tensor is a model's input or output. It holds Ints or Floats, and is a scalar if it has no Shape.
type Tensor struct {
	Shape  []int64
	Floats []float32
	Ints   []int64
}

// Floats returns data as a tensor of the given shape.
func Floats(data []float32, shape ...int64) Tensor {
	return Tensor{Shape: shape, Floats: data}
}

func (t Tensor) value() (ort.Value, error) {
	switch {
	case t.Ints == nil:
		return ort.NewTensor(t.Shape, t.Floats)
	case t.Shape == nil:
		return ort.NewScalar(t.Ints[0])
	default:
		return ort.NewTensor(t.Shape, t.Ints)
	}
}

// Session is a loaded model. Run may be called concurrently.
type Session struct {
	session *ort.DynamicAdvancedSession
	outputs []string
}

// Open loads the model at path, to be run on so many threads with the named inputs and outputs.
func Open(path string, threads int, inputs, outputs []string) (*Session, error) {
	if err := start(); err != nil {
		return nil, err
	}
	options, err := ort.NewSessionOptions()
	if err != nil {
		return nil, err
	}
	defer destroy(options)
	if err := options.SetIntraOpNumThreads(threads); err != nil {
		return nil, err
	}
	// A pool that spins after its work takes the cores from the next stage.
	if err := options.AddSessionConfigEntry("session.force_spinning_stop", "1"); err != nil {
		return nil, err
	}
	session, err := ort.NewDynamicAdvancedSession(path, inputs, outputs, options)
	if err != nil {
		return nil, fmt.Errorf("cannot load %s; delete it and run voiceloop setup: %w", path, err)
	}
	return &Session{session, outputs}, nil
}

// Run evaluates the model, and stops between two of its operators when ctx ends.
func (s *Session) Run(ctx context.Context, inputs ...Tensor) ([]Tensor, error) {
	values := make([]ort.Value, len(inputs)+len(s.outputs))
	defer func() {
		for _, value := range values {
			if value != nil {
				destroy(value)
			}
		}
	}()
	for i, input := range inputs {
		value, err := input.value()
		if err != nil {
			return nil, err
		}
		values[i] = value
	}
	if err := s.run(ctx, values[:len(inputs)], values[len(inputs):]); err != nil {
		return nil, err
	}
	outputs := make([]Tensor, len(s.outputs))
	for i, value := range values[len(inputs):] {
		tensor, ok := value.(*ort.Tensor[float32])
		if !ok {
			return nil, fmt.Errorf("the model's output %s is not float32", s.outputs[i])
		}
		outputs[i] = Floats(slices.Clone(tensor.GetData()), tensor.GetShape()...)
	}
	return outputs, nil
}

func (s *Session) run(ctx context.Context, inputs, outputs []ort.Value) error {
	options, err := ort.NewRunOptions()
	if err != nil {
		return err
	}
	defer destroy(options)
	terminated := make(chan error, 1)
	stop := context.AfterFunc(ctx, func() { terminated <- options.Terminate() })
	err = s.session.RunWithOptions(inputs, outputs, options)
	if !stop() {
		<-terminated
		return ctx.Err()
	}
	return err
}

// destroy frees a native object, which fails only if it is already freed.
func destroy(object interface{ Destroy() error }) { _ = object.Destroy() }
