// Package vad finds speech with Silero VAD.
package vad

import (
	"context"

	"voiceloop/audio"
	"voiceloop/internal/onnx"
	"voiceloop/models"
)

const (
	// FrameSamples, 32 ms, is the sound that the model judges at a time.
	FrameSamples = 512
	// The model also reads this much of the frame before.
	contextSamples = 64
)

// Model is shared by all streams.
type Model struct{ session *onnx.Session }

// Open loads the model.
func Open(ctx context.Context, store *models.Store) (*Model, error) {
	path, err := store.Get(ctx, models.Silero)
	if err != nil {
		return nil, err
	}
	session, err := onnx.Open(path, 1, []string{"input", "state", "sr"}, []string{"output", "stateN"})
	return &Model{session}, err
}

// Stream follows one microphone.
type Stream struct {
	model *Model
	input []float32
	state onnx.Tensor
}

// Stream starts a stream in silence.
func (m *Model) Stream() *Stream {
	return &Stream{model: m, input: make([]float32, contextSamples+FrameSamples), state: onnx.Floats(make([]float32, 2*128), 2, 1, 128)}
}

// Speech returns the probability that the next frame holds speech.
func (s *Stream) Speech(ctx context.Context, frame []float32) (float32, error) {
	copy(s.input, s.input[FrameSamples:])
	copy(s.input[contextSamples:], frame)
	out, err := s.model.session.Run(ctx, onnx.Floats(s.input, 1, int64(len(s.input))), s.state, onnx.Tensor{Ints: []int64{audio.MicRate}})
	if err != nil {
		return 0, err
	}
	s.state = out[1]
	return out[0].Floats[0], nil
}
