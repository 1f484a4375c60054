// Package aec takes the speaker's echo out of the microphone's sound with WebRTC's AEC3, and
// notices a person talking over it.
package aec

/*
#cgo pkg-config: webrtc-audio-processing-1
#cgo CXXFLAGS: -std=c++17 -DNDEBUG -DWEBRTC_APM_DEBUG_DUMP=0 -w
#include "shim.h"
*/
import "C"

import "fmt"

// BlockSamples, 10 ms at 16 kHz, is the sound that is processed at a time.
const BlockSamples = 160

// Block is one stretch of the microphone's sound.
type Block struct {
	// Linear has had the echo subtracted. Some is left, but a person's voice is whole.
	Linear [BlockSamples]float32
	// Suppressed has no echo left, and has also lost the first syllables spoken over it.
	Suppressed [BlockSamples]float32
	// EchoOnly says that the speaker is playing, and that nobody is heard over it.
	EchoOnly bool
}

// Canceller follows one speaker and one microphone. It is not safe for concurrent use.
type Canceller struct {
	native *C.aec3
	talk   *doubleTalk
}

// New returns a canceller that knows nothing yet of the room.
func New() *Canceller { return &Canceller{C.aec3_new(), newDoubleTalk()} }

// Played takes the next BlockSamples that went to the speaker.
func (c *Canceller) Played(samples []float32) {
	C.aec3_played(c.native, (*C.float)(&samples[:BlockSamples][0]))
	c.talk.played(samples)
}

// Heard takes the next BlockSamples from the microphone.
func (c *Canceller) Heard(samples []float32) (*Block, error) {
	b := &Block{EchoOnly: c.talk.heard(samples)}
	if status := C.aec3_heard(c.native, (*C.float)(&samples[:BlockSamples][0]), (*C.float)(&b.Suppressed[0]), (*C.float)(&b.Linear[0])); status != 0 {
		return nil, fmt.Errorf("the echo canceller failed with status %d", status)
	}
	for i := range b.Linear {
		b.Linear[i] /= 1 << 15
	}
	if c.talk.playing < learning { // it cannot be told yet whether these are somebody's first words
		b.Suppressed = b.Linear
	}
	return b, nil
}

// Close frees the canceller.
func (c *Canceller) Close() { C.aec3_free(c.native) }
