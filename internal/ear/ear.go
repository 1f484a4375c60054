// Package ear turns a microphone's sound into the frames that a conversation reads: echo taken out,
// and speech found.
package ear

import (
	"context"
	"slices"

	"voiceloop/aec"
	"voiceloop/audio"
	"voiceloop/loop"
	"voiceloop/vad"
)

// The detector rests in a room that has stayed near its own level, with no hint of speech, for two seconds.
const (
	restAfter   = 60  // frames
	nearFloor   = 1.5 // 3.5 dB
	faintSpeech = 0.1
)

// Ear is an audio.Listener. Only one goroutine may call it.
type Ear struct {
	ctx       context.Context
	speech    *vad.Stream
	canceller *aec.Canceller // nil where there is no echo to cancel
	deliver   func(loop.Frame)

	played, heard []float32 // short of a block
	// The frame being filled, in both of the canceller's versions.
	linear, suppressed []float32
	person             bool
	floor              float64 // the room's level
	stillFrames        int
}

// New returns an ear that calls deliver with each frame, until ctx ends. canceller may be nil.
func New(ctx context.Context, speech *vad.Stream, canceller *aec.Canceller, deliver func(loop.Frame)) *Ear {
	return &Ear{ctx: ctx, speech: speech, canceller: canceller, deliver: deliver}
}

// Played takes what went to the speaker.
func (e *Ear) Played(samples []float32) {
	if e.canceller != nil {
		e.played = append(e.played, samples...)
	}
}

// passPlayed gives the canceller the blocks that were played up to the time of the next one heard.
func (e *Ear) passPlayed() {
	for range len(e.played)/aec.BlockSamples - len(e.heard)/aec.BlockSamples + 1 {
		e.canceller.Played(e.played[:aec.BlockSamples])
		e.played = e.played[aec.BlockSamples:]
	}
}

// Heard takes what came from the microphone.
func (e *Ear) Heard(samples []float32) error {
	for e.heard = append(e.heard, samples...); len(e.heard) >= aec.BlockSamples; e.heard = e.heard[aec.BlockSamples:] {
		raw := [aec.BlockSamples]float32(e.heard)
		block := &aec.Block{Linear: raw, Suppressed: raw}
		if e.canceller != nil {
			e.passPlayed()
			var err error
			if block, err = e.canceller.Heard(raw[:]); err != nil {
				return err
			}
		}
		e.linear, e.suppressed = append(e.linear, block.Linear[:]...), append(e.suppressed, block.Suppressed[:]...)
		e.person = e.person || !block.EchoOnly
		if len(e.linear) >= vad.FrameSamples {
			if err := e.finish(raw); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *Ear) finish(raw [aec.BlockSamples]float32) error {
	frame := loop.Frame{Samples: slices.Clone(e.linear[:vad.FrameSamples]), Dead: raw == [aec.BlockSamples]float32{}}
	if !e.still(frame.Samples) {
		var err error
		if frame.Speech, err = e.speech.Speech(e.ctx, frame.Samples); err != nil {
			return err
		}
		if frame.Speech > faintSpeech {
			e.stillFrames = 0
		}
	}
	if !e.person {
		frame.Speech = 0
		copy(frame.Samples, e.suppressed)
	}
	e.linear, e.suppressed, e.person = e.linear[vad.FrameSamples:], e.suppressed[vad.FrameSamples:], false
	e.deliver(frame)
	return nil
}

// still says whether the detector may skip a frame.
func (e *Ear) still(samples []float32) bool {
	level := audio.Level(samples)
	if e.stillFrames++; level > nearFloor*e.floor {
		e.stillFrames = 0
	}
	e.floor = min(0.9*e.floor+0.1*level, 1.01*e.floor+1e-5)
	return e.stillFrames > restAfter
}
