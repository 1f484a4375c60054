package loop

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"voiceloop/audio"
	"voiceloop/internal/chat"
	"voiceloop/internal/wait"
)

const (
	// Synthesis waits while this much is unheard, since the person may never hear it.
	lookAhead = 6 * time.Second
	// apology is said when the model fails.
	apology = "\nSorry, something went wrong with my language model."
)

// reply is one answer, from its first preparation to its last sound. It is the audio.Sink of its
// own speech, which it keeps back until it is opened.
type reply struct {
	ctx     context.Context
	cancel  context.CancelFunc
	speaker Speaker
	poke    chan<- struct{}
	silent  bool // there is no voice

	// The conversation's goroutine owns these.
	said         string // by the person, if anything
	cue          string // what history holds in place of that
	who          chat.Who
	took         func() // makes the voice count as evidence
	level        float64
	command      *chat.Command
	grace        time.Duration
	joined       bool // said includes the turn before
	unsaid       bool // the turn is kept out of history and memory
	farewell     bool
	passed       bool // the model chose to stay silent
	done, voiced bool
	// acted says that something has been done for the turn, and acting that it is still being done. deeds is what came of it.
	acted, acting bool
	deeds         string
	next          func(text string) *chat.Command
	calls         chan call // from the model's goroutine
	modelErr      error
	shown         string
	// The end of speech, and the starts of the pause, of this reply, of its sound, and of the last cue.
	spoken, paused, prepared, began, cued time.Time

	mu                     sync.Mutex
	open                   bool
	kept                   [][]float32
	keptCount, sent        int // samples
	underruns              int
	text                   strings.Builder
	captions               []caption
	firstToken, firstSound time.Time
}

// caption is the text of a stretch of the reply's samples.
type caption struct {
	text         string
	start, count int
}

// produce has write make the text and voice say it, and returns the error of each.
func (r *reply) produce(voice Voice, write func(say func(string) error) error) (writeErr, voiceErr error) {
	words, mute := make(chan string, 1024), make(chan struct{})
	go func() {
		defer close(mute)
		if voice != nil {
			voiceErr = voice.Speak(r.ctx, words, r)
		}
	}()
	say := func(text string) error {
		r.update(&r.firstToken, func() { r.text.WriteString(text) })
		select {
		case words <- text:
		case <-mute:
		}
		return r.ctx.Err()
	}
	if writeErr = write(say); writeErr != nil && r.ctx.Err() == nil && !errors.Is(writeErr, chat.ErrSilent) {
		_ = say(apology) // fails only if the reply is cancelled
	}
	close(words)
	<-mute
	return writeErr, voiceErr
}

// update makes a change under the lock. The first of its kind is timed, and wakes the conversation.
func (r *reply) update(first *time.Time, change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ctx.Err() != nil {
		return
	}
	if change(); first.IsZero() {
		*first = time.Now()
		wait.Poke(r.poke)
	}
}

// Caption notes the text of the next samples.
func (r *reply) Caption(text string, samples int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.captions = append(r.captions, caption{text, r.sent + r.keptCount, samples})
}

// Play passes samples on, or keeps them.
func (r *reply) Play(samples []float32) error {
	r.update(&r.firstSound, func() {
		if r.sent > 0 && r.playedCount() == r.sent {
			r.underruns++
		}
		r.kept, r.keptCount = append(r.kept, samples), r.keptCount+len(samples)
		r.flush()
	})
	for r.ctx.Err() == nil && r.Lead() > lookAhead {
		wait.Sleep(r.ctx, lookAhead/20)
	}
	return r.ctx.Err()
}

func (r *reply) flush() {
	if r.open {
		for _, samples := range r.kept {
			r.speaker.Play(samples)
		}
		r.kept, r.keptCount, r.sent = nil, 0, r.sent+r.keptCount
	}
}

// Lead is the sound that has been made and not heard.
func (r *reply) Lead() time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	return audio.Duration(r.keptCount+r.sent-r.playedCount(), audio.SpeakerRate)
}

func (r *reply) playedCount() int { return max(0, r.sent-r.speaker.Unheard()) }

func (r *reply) played() time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	return audio.Duration(r.playedCount(), audio.SpeakerRate)
}

func (r *reply) openGate() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.open = true
	r.flush()
}

// stop cancels the reply. No more of it reaches the speaker after that.
func (r *reply) stop() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cancel()
}

// ready says whether there is something to hear, or with no voice to read.
func (r *reply) ready() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.done || !r.firstSound.IsZero() || r.silent && !r.firstToken.IsZero()
}

// heard returns the text that has been played, down to the last word that was begun.
func (r *reply) heard() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.silent && r.open {
		return strings.TrimSpace(r.text.String())
	}
	var text strings.Builder
	played := r.playedCount()
	for _, c := range r.captions {
		if played >= c.start+c.count {
			text.WriteString(c.text)
			continue
		}
		if played > c.start {
			at := max(1, len(c.text)*(played-c.start)/c.count)
			text.WriteString(c.text[:at+strings.Index(c.text[at:]+" ", " ")])
		}
		break
	}
	return strings.TrimSpace(text.String())
}

// whole returns all the text so far, and the length of its sound.
func (r *reply) whole() (string, time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.text.String(), audio.Duration(r.sent, audio.SpeakerRate)
}

func (r *reply) timing() Timing {
	r.mu.Lock()
	defer r.mu.Unlock()
	since := func(t time.Time) int { return int(max(0, t.Sub(r.spoken)).Milliseconds()) }
	return Timing{since(r.paused), since(r.prepared), since(r.firstToken), since(r.firstSound), since(r.began)}
}
