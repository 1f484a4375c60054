// Package turn decides when a person is speaking and when they have finished. It runs no model.
package turn

import "voiceloop/audio"

const (
	// Silero's own thresholds: speech starts over the first and ends under the second.
	speechStarts, speechEnds = 0.5, 0.35
	// Silero is slow to let go, so a frame this far under the loudest, 35 dB, is quiet whatever it says.
	quietShare = 0.018
	peakDecay  = 0.99 // each frame: about 3 dB a second
)

// Tracker follows speech frame by frame.
type Tracker struct {
	speaking bool
	peak     float64
}

// Voiced says whether a frame is part of speech, given the probability that a detector gave it.
func (t *Tracker) Voiced(frame []float32, probability float32) bool {
	level := audio.Level(frame)
	t.speaking = probability >= speechStarts || t.speaking && probability >= speechEnds
	if t.peak *= peakDecay; t.speaking {
		t.peak = max(t.peak, level)
	}
	return t.speaking && level > quietShare*t.peak
}

// Quietest returns the middle of the quietest tenth of a second in samples: the best place to cut speech.
func Quietest(samples []float32) int {
	const width = audio.MicRate / 10
	best, lowest := len(samples), 1e9
	for at := 0; at+width <= len(samples); at += width / 4 {
		if level := audio.Level(samples[at : at+width]); level <= lowest {
			best, lowest = at+width/2, level
		}
	}
	return best
}
