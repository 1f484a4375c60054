package wyoming

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"voiceloop/audio"
	"voiceloop/internal/wait"
	"voiceloop/loop"
	"voiceloop/satellite"
	"voiceloop/turn"
)

const (
	// A transcription takes up to longestSound, and is empty if no speech comes within silentLimit.
	longestSound, silentLimit = 2 * time.Minute, 15 * time.Second
	// Sound that is this far ahead of the clock is a recording, whose pauses do not end it until it stops coming.
	recorded = time.Second
)

func (c *session) checkLanguage(tag string) error {
	if code := languageOf(tag); code != "" && code != c.Language {
		return fmt.Errorf("the server hears %s, not %.20q; start it with --language", c.Language, tag)
	}
	return nil
}

// dictation follows the turns of a transcription.
type dictation struct {
	mu              sync.Mutex
	turns           []string
	heard, speaking bool
	failure         error
	turned          chan struct{}
}

func (d *dictation) watch(event loop.Event) {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch e := event.(type) {
	case loop.Signal:
		d.speaking = d.speaking || e == loop.Hearing
	case loop.Error:
		d.failure = errors.New(e.Message)
	case loop.Partial:
		d.heard = true
	case loop.User:
		d.turns, d.speaking = append(d.turns, e.Text), false
		wait.Poke(d.turned)
	}
}

// over says whether the speaker has finished, or has said nothing in so long.
func (d *dictation) over(elapsed time.Duration) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.turns) > 0 && !d.speaking || !d.heard && elapsed > silentLimit
}

// transcribe answers at the end of the turn, or of the sound if that comes first.
func (c *session) transcribe(seat *satellite.Seat) error {
	d := &dictation{turned: make(chan struct{}, 1)}
	visit := seat.Visit(satellite.Call{Watch: d.watch})
	err := c.dictate(visit, d)
	if err := errors.Join(err, visit.Close(), d.failure); err != nil {
		return err
	}
	return c.send("transcript", map[string]any{"text": turn.Join(d.turns...), "language": c.Language}, nil)
}

func (c *session) dictate(visit *satellite.Visit, d *dictation) error {
	var length time.Duration
	for began, last := time.Now(), time.Now(); ; {
		select {
		case e := <-c.events:
			switch last = time.Now(); e.Type {
			case "audio-stop":
				visit.End()
				<-visit.Done()
				return nil
			case "audio-chunk":
				samples, err := e.Samples()
				if err != nil {
					return err
				}
				if length += audio.Duration(len(samples), e.Data.Rate); length > longestSound {
					return errors.New("a transcription may have two minutes of sound")
				}
				visit.Hear(samples, e.Data.Rate)
				last = time.Now()
			}
		case <-d.turned:
		case <-time.After(recorded):
		case <-visit.Done():
			return nil
		}
		if live := length < time.Since(began)+recorded; (live || time.Since(last) >= recorded) && d.over(time.Since(began)) {
			return nil
		}
		if time.Since(last) > silentLimit {
			return errors.New("the sound stopped coming, with no audio-stop")
		}
	}
}
