package wyoming

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"voiceloop/audio"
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

func languageOf(tag string) string {
	code, _, _ := strings.Cut(strings.ToLower(strings.ReplaceAll(tag, "_", "-")), "-")
	return code
}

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
		select {
		case d.turned <- struct{}{}:
		default:
		}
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

func (c *session) handle(seat *satellite.Seat, e Event) error {
	reply, asks, failed := seat.Type(strings.TrimSpace(e.Data.Text))
	if failed || reply == "" {
		return c.send("not-handled", map[string]any{"text": reply}, nil)
	}
	return c.send("handled", map[string]any{"text": reply, "continue_conversation": asks}, nil)
}

// voice returns the name of the voice that a request asks for, or "" for the usual one.
func (c *session) voice(d Data) string {
	if at := slices.IndexFunc(c.Voices, func(v Voice) bool { return v.Language == languageOf(d.Voice.Language) }); d.Voice.Name == "" && at >= 0 {
		return c.Voices[at].Name
	}
	return strings.ToLower(d.Voice.Name)
}

// synthesize speaks a whole text, or one that is still coming.
func (c *session) synthesize(seat *satellite.Seat, request Event) error {
	ctx, cancel := context.WithCancelCause(seat.Context())
	defer cancel(nil)
	voice, err := c.Hub.Voice(ctx, c.voice(request.Data))
	if err != nil {
		return err
	}
	words, streamed := make(chan string, 1), request.Type == "synthesize-start"
	var reader sync.WaitGroup
	defer reader.Wait()
	defer cancel(nil)
	if streamed {
		reader.Go(func() {
			if err := c.stream(ctx, words); err != nil {
				cancel(err)
			}
		})
	} else {
		words <- request.Data.Text
		close(words)
	}
	if err := c.send("audio-start", PCM(audio.SpeakerRate), nil); err != nil {
		return err
	}
	if err := voice.Speak(ctx, words, &speech{session: c}); err != nil {
		cancel(err)
		return context.Cause(ctx)
	}
	if err := c.send("audio-stop", map[string]any{}, nil); err != nil || !streamed {
		return err
	}
	return c.send("synthesize-stopped", nil, nil)
}

// stream passes on a text's chunks. The synthesize event among them repeats it, for servers that do not stream.
func (c *session) stream(ctx context.Context, words chan<- string) error {
	for size := 0; size <= largestData; {
		select {
		case e := <-c.events:
			switch e.Type {
			case "synthesize-stop":
				close(words)
				return nil
			case "synthesize-chunk":
				size += len(e.Data.Text)
				select {
				case words <- e.Data.Text:
				case <-ctx.Done():
				}
			}
		case <-time.After(idleLimit):
			return errors.New("the text stopped coming, with no synthesize-stop")
		case <-ctx.Done():
			return nil
		}
	}
	return errors.New("a text may have 1 MiB")
}

// speech is an audio.Sink that sends sound as fast as it is made, and supposes that it is played at once.
type speech struct {
	*session
	due time.Time
}

func (*speech) Caption(string, int) {}

func (s *speech) Lead() time.Duration { return max(0, time.Until(s.due)) }

func (s *speech) Play(samples []float32) error {
	s.due = time.Now().Add(s.Lead() + audio.Duration(len(samples), audio.SpeakerRate))
	for chunk := range slices.Chunk(samples, 2048) {
		if err := s.send("audio-chunk", PCM(audio.SpeakerRate), audio.PCM(chunk)); err != nil {
			return err
		}
	}
	return nil
}
