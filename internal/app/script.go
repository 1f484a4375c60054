package app

import (
	"sync"
	"time"

	"voiceloop/audio"
	"voiceloop/loop"
)

const (
	// A script speaks once the assistant has been listening for breath, or for patience if its last clip has had no answer.
	breath, patience = 300 * time.Millisecond, 5 * time.Second
)

// source gives the next of a clip's samples, and fewer than asked for only at its end.
type source func(samples []float32) (int, error)

func clipSource(clip []float32) source {
	return func(samples []float32) (int, error) {
		n := copy(samples, clip)
		clip = clip[n:]
		return n, nil
	}
}

// script is a microphone that speaks clips, each when the assistant is ready for it.
type script struct {
	clips    []source
	speaking bool
	ended    chan struct{}
	// now is the time in samples, and spoke is when the last clip ended.
	now, spoke int

	mu                    sync.Mutex
	listening, unanswered bool
	idle                  int
}

// play makes clips the session's microphone, through the result's fill.
func (s *session) play(clips ...source) *script {
	sc, report := &script{clips: clips, ended: make(chan struct{})}, s.report
	s.hears, s.Ended = true, sc.ended
	s.report = func(event loop.Event) {
		if state, ok := event.(loop.State); ok {
			sc.mu.Lock()
			sc.listening, sc.unanswered, sc.idle = state.State == loop.Listening, false, 0
			sc.mu.Unlock()
		}
		report(event)
	}
	return sc
}

func (sc *script) fill(samples []float32) error {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	sc.now, sc.idle = sc.now+len(samples), sc.idle+len(samples)
	if !sc.speaking {
		switch idle := audio.Duration(sc.idle, audio.MicRate); {
		case len(sc.clips) > 0:
			sc.speaking = sc.listening && idle >= breath && (!sc.unanswered || idle >= patience)
		case sc.ended != nil && idle >= breath:
			close(sc.ended)
			sc.ended = nil
		}
		return nil
	}
	n, err := sc.clips[0](samples)
	if n < len(samples) {
		sc.clips, sc.speaking, sc.unanswered, sc.idle, sc.spoke = sc.clips[1:], false, true, 0, sc.now-len(samples)+n
	}
	return err
}
