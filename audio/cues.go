package audio

import (
	"math"
	"slices"
)

// Chime is the cue for the end of a turn: two rising notes.
func Chime() []float32 { return append(note(784, 0.05, 0.08), note(1047, 0.09, 0.08)...) }

// Bell is what a timer rings with: three bursts of three notes.
func Bell() []float32 {
	burst := slices.Concat(note(1047, 0.14, 0.4), note(1319, 0.14, 0.4), note(1568, 0.3, 0.4), note(0, 0.2, 0))
	return slices.Repeat(burst, 3)
}

// Tick is the cue that repeats while an answer is on its way.
func Tick() []float32 { return note(1320, 0.025, 0.02) }

// note is a tone that swells from silence and dies back to it.
func note(hz, seconds, level float64) []float32 {
	samples := make([]float32, int(seconds*SpeakerRate))
	for i := range samples {
		envelope := math.Sin(math.Pi * math.Sqrt(float64(i)/float64(len(samples))))
		samples[i] = float32(level * envelope * envelope * math.Sin(2*math.Pi*hz*float64(i)/SpeakerRate))
	}
	return samples
}
