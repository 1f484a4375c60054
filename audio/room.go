package audio

import (
	"context"
	"time"

	"voiceloop/internal/wait"
)

// Listener is told what a speaker played and a microphone heard, at MicRate and in the order it
// happened. It must not keep the slices.
type Listener interface {
	Played(samples []float32)
	Heard(samples []float32) error
}

// Room stands in for a sound device, in real time.
type Room struct {
	// Mic fills its zeroed argument with the next sound at MicRate. It may be nil.
	Mic func(samples []float32) error
	// Speaker takes the next sound at SpeakerRate. It may be nil.
	Speaker func(samples []float32) error
}

// Run plays player's sound, and gives the microphone's to listener, until ctx ends.
func (r Room) Run(ctx context.Context, player *Player, listener Listener) error {
	const block = 10 * time.Millisecond
	heard, played := make([]float32, Samples(block, MicRate)), make([]float32, Samples(block, SpeakerRate))
	resampler := NewResampler(SpeakerRate, MicRate)
	for due := time.Now().Add(block); ; due = due.Add(block) {
		if !wait.Sleep(ctx, time.Until(due)) {
			return nil
		}
		player.Fill(played)
		if r.Speaker != nil {
			if err := r.Speaker(played); err != nil {
				return err
			}
		}
		if r.Mic == nil {
			continue
		}
		clear(heard)
		if err := r.Mic(heard); err != nil {
			return err
		}
		listener.Played(resampler.Convert(played))
		if err := listener.Heard(heard); err != nil {
			return err
		}
	}
}
