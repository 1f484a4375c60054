package wyoming

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"voiceloop/audio"
	"voiceloop/satellite"
)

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
