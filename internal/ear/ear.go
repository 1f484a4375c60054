// Package ear turns a microphone's sound into the frames that a conversation reads: echo taken out,
// and speech found.
package ear

import (
	"context"
	"slices"

	"voiceloop/aec"
	"voiceloop/loop"
	"voiceloop/vad"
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
}

// New returns an ear that calls deliver with each frame, until ctx ends. canceller may be nil.
func New(ctx context.Context, speech *vad.Stream, canceller *aec.Canceller, deliver func(loop.Frame)) *Ear {
	return &Ear{ctx: ctx, speech: speech, canceller: canceller, deliver: deliver}
}

// Played takes what went to the speaker.
func (e *Ear) Played(samples []float32) {
	if e.canceller == nil {
		return
	}
	for e.played = append(e.played, samples...); len(e.played) >= aec.BlockSamples; e.played = e.played[aec.BlockSamples:] {
		e.canceller.Played(e.played[:aec.BlockSamples])
	}
}

// Heard takes what came from the microphone.
func (e *Ear) Heard(samples []float32) error {
	for e.heard = append(e.heard, samples...); len(e.heard) >= aec.BlockSamples; e.heard = e.heard[aec.BlockSamples:] {
		raw := [aec.BlockSamples]float32(e.heard)
		block := &aec.Block{Linear: raw, Suppressed: raw}
		if e.canceller != nil {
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
	var err error
	if frame.Speech, err = e.speech.Speech(e.ctx, frame.Samples); err != nil {
		return err
	}
	if !e.person {
		frame.Speech = 0
		copy(frame.Samples, e.suppressed)
	}
	e.linear, e.suppressed, e.person = e.linear[vad.FrameSamples:], e.suppressed[vad.FrameSamples:], false
	e.deliver(frame)
	return nil
}
