// Package smartturn judges from the sound of a turn whether it is finished, with Smart Turn.
package smartturn

import (
	"context"
	"math"

	"voiceloop/audio"
	"voiceloop/internal/mel"
	"voiceloop/internal/onnx"
	"voiceloop/models"
)

const (
	window = 8 * audio.MicRate
	bands  = 80
)

// Model is the loaded model. It may be used concurrently.
type Model struct {
	session *onnx.Session
	bank    *mel.Bank
}

// Open loads the model. It runs on one thread, while the answer is being prepared on the others.
func Open(ctx context.Context, store *models.Store) (*Model, error) {
	path, err := store.Get(ctx, models.SmartTurn)
	if err != nil {
		return nil, err
	}
	session, err := onnx.Open(path, 1, []string{"input_features"}, []string{"logits"})
	return &Model{session, mel.NewBank(bands)}, err
}

// Finished judges a turn from its start to the present, the pause included.
func (m *Model) Finished(ctx context.Context, samples []float32) (bool, error) {
	out, err := m.session.Run(ctx, onnx.Floats(features(m.bank, samples), 1, bands, window/mel.Hop))
	if err != nil {
		return false, err
	}
	return out[0].Floats[0] > 0.5, nil // despite its name, the output is a probability
}

// features pads the last 8 s at the front, and scales them, padding included, to unit variance.
func features(bank *mel.Bank, samples []float32) []float32 {
	samples = samples[max(0, len(samples)-window):]
	padded := append(make([]float32, window-len(samples), window), samples...)
	mean := 0.0
	for _, sample := range samples {
		mean += float64(sample) / window
	}
	level := audio.Level(padded)
	deviation := math.Sqrt(level*level - mean*mean + 1e-7)
	for i, sample := range padded {
		padded[i] = float32((float64(sample) - mean) / deviation)
	}
	return bank.Features(padded)
}
