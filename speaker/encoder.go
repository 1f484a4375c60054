// Package speaker tells who is talking, with Resemble AI's GE2E encoder, and keeps the household's voiceprints.
package speaker

import (
	"context"
	"math"
	"slices"
	"time"

	"voiceloop/audio"
	"voiceloop/internal/mel"
	"voiceloop/internal/onnx"
	"voiceloop/models"
)

const (
	// encoderName goes in the file of voiceprints, which no other encoder could read.
	encoderName = "resemblyzer-ge2e-1"
	// The encoder reads stretches of 160 frames with 40 bands, at -30 dBFS, and gives 256 values.
	bands, stretch, width, level = 40, 160, 256, 0.0316
	// Blocks of sound that are 30 dB under the loudest, and not within two blocks of speech, are left out.
	block, quietShare, margin = 512, 0.0316, 2
)

// Print is a voice, as a vector of length 1.
type Print []float32

// Like is how alike two voices are, up to 1.
func (p Print) Like(other Print) (sum float64) {
	for i := range min(len(p), len(other)) {
		sum += float64(p[i] * other[i])
	}
	return sum
}

// blend returns the direction of the sum of prints.
func blend(prints ...Print) Print {
	sum := make(Print, width)
	for _, p := range prints {
		for i, value := range p {
			sum[i] += value
		}
	}
	length := float32(max(1e-9, math.Sqrt(sum.Like(sum))))
	for i := range sum {
		sum[i] /= length
	}
	return sum
}

// Sample is the voice in some speech, and how much of that there was.
type Sample struct {
	Print
	Length time.Duration
	// Parts are the prints of its stretches.
	Parts []Print
}

// Encoder makes prints. It may be used concurrently.
type Encoder struct {
	session *onnx.Session
	bank    *mel.Bank
}

// Open loads the encoder, having fetched it if need be.
func Open(ctx context.Context, store *models.Store) (*Encoder, error) {
	path, err := store.Derive(ctx, encoderName+".onnx", func(part string) error {
		checkpoint, err := store.Get(ctx, models.Encoder)
		if err != nil {
			return err
		}
		return convert(checkpoint, part)
	})
	if err != nil {
		return nil, err
	}
	session, err := onnx.Open(path, 1, []string{"mels"}, []string{"prints"})
	return &Encoder{session, mel.NewBank(bands)}, err
}

// speech returns a clip without its silences, at the encoder's level.
func speech(clip []float32) (kept []float32) {
	blocks := slices.Collect(slices.Chunk(clip, block))
	levels := make([]float64, len(blocks), len(blocks)+1)
	for i, samples := range blocks {
		levels[i] = audio.Level(samples)
	}
	quiet := quietShare * slices.Max(append(levels, 1e-4))
	for i, samples := range blocks {
		if slices.Max(levels[max(0, i-margin):min(len(levels), i+margin+1)]) > quiet {
			kept = append(kept, samples...)
		}
	}
	gain := float32(level / max(1e-9, audio.Level(kept)))
	audio.Ramp(kept, gain, gain)
	return kept
}

// Encode returns the voice in a clip at audio.MicRate. It has no print if there is next to no sound.
func (e *Encoder) Encode(ctx context.Context, clip []float32) (Sample, error) {
	if clip = speech(clip); len(clip) < 4*block {
		return Sample{}, nil
	}
	powers := e.bank.Powers(clip)
	denoise(powers)
	parts, err := e.read(ctx, powers)
	return Sample{blend(parts...), audio.Duration(len(clip), audio.MicRate), parts}, err
}

// denoise takes from each band the steady noise that shows in its quietest frames.
func denoise(powers []float32) {
	const quietest, over, floor = 0.1, 2, 0.02
	for band := range slices.Chunk(powers, len(powers)/bands) {
		noise := over * slices.Sorted(slices.Values(band))[int(quietest*float64(len(band)))]
		for i, power := range band {
			band[i] = max(power-noise, floor*power)
		}
	}
}

// read runs the network on stretches that cover the frames, which come band by band.
func (e *Encoder) read(ctx context.Context, powers []float32) ([]Print, error) {
	frames := len(powers) / bands
	length := min(frames, stretch)
	count := 1 + (frames-length+stretch*3/4-1)/(stretch*3/4)
	input := make([]float32, 0, length*count*bands)
	for t := range length {
		for i := range count {
			for band := range bands {
				input = append(input, powers[band*frames+t+i*(frames-length)/max(1, count-1)])
			}
		}
	}
	out, err := e.session.Run(ctx, onnx.Floats(input, int64(length), int64(count), bands))
	if err != nil {
		return nil, err
	}
	var prints []Print
	for values := range slices.Chunk(out[0].Floats, width) {
		prints = append(prints, blend(values))
	}
	return prints, nil
}
