// Package audio holds samples, and converts, stores and queues them. Samples are mono float32 from -1 to 1.
package audio

import (
	"math"
	"time"
)

// The rates, in Hz, at which voiceloop listens and speaks.
const (
	MicRate     = 16000
	SpeakerRate = 24000
)

// Samples returns how many samples last d.
func Samples(d time.Duration, rate int) int { return int(d * time.Duration(rate) / time.Second) }

// Duration returns how long so many samples last.
func Duration(samples, rate int) time.Duration {
	return time.Duration(samples) * time.Second / time.Duration(rate)
}

// Level returns the root mean square of samples.
func Level(samples []float32) float64 {
	sum := 0.0
	for _, s := range samples {
		sum += float64(s) * float64(s)
	}
	return math.Sqrt(sum / float64(max(1, len(samples))))
}

// IsAudible says whether a sample is over -50 dBFS, where measurements take speech to begin and end.
func IsAudible(sample float32) bool { return max(sample, -sample) > 0.0032 }

// Trim returns samples without the silence at their end.
func Trim(samples []float32) []float32 {
	for len(samples) > 0 && !IsAudible(samples[len(samples)-1]) {
		samples = samples[:len(samples)-1]
	}
	return samples
}

// Ramp scales samples by a gain that moves evenly between two values.
func Ramp(samples []float32, from, to float32) {
	for i := range samples {
		samples[i] *= from + (to-from)*float32(i)/float32(len(samples))
	}
}

// Sink takes speech at SpeakerRate as it is made.
type Sink interface {
	// Caption gives the text of the next so many samples.
	Caption(text string, samples int)
	// Play adds samples, and keeps the slice. It may wait for room.
	Play(samples []float32) error
	// Lead is how much sound has been added and not yet heard.
	Lead() time.Duration
}

// Clip is a Sink that keeps everything.
type Clip struct{ Samples []float32 }

// Caption does nothing.
func (*Clip) Caption(string, int) {}

// Play appends samples.
func (c *Clip) Play(samples []float32) error {
	c.Samples = append(c.Samples, samples...)
	return nil
}

// Lead is the length of the clip, since none of it has been heard.
func (c *Clip) Lead() time.Duration { return Duration(len(c.Samples), SpeakerRate) }
