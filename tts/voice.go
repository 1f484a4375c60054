package tts

import (
	"context"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"voiceloop/audio"
	"voiceloop/internal/onnx"
	"voiceloop/models"
	"voiceloop/tts/text"
)

// Options say how a voice speaks.
type Options struct {
	Speed float32
	// Exact measures the vocoder's statistics for each phrase, as the stock model does, and so
	// makes the whole phrase before its first sound.
	Exact bool
}

// Voice is one of Kokoro's voices. It may be used concurrently.
type Voice struct {
	engine      *Engine
	language    Language
	styles      []float32
	speed       float32
	calibration *calibration // nil for exact statistics
}

// Voice loads the named voice. The first use of each takes a few seconds.
func (e *Engine) Voice(ctx context.Context, name string, options Options) (*Voice, error) {
	file, err := models.Voice(name)
	if err != nil {
		return nil, err
	}
	data, path, err := e.read(ctx, file)
	if err != nil {
		return nil, err
	}
	if len(data) != 4*styleRows*styleWidth {
		return nil, damaged(path)
	}
	v := &Voice{engine: e, language: LanguageOf(name), styles: onnx.DecodeFloats(data), speed: options.Speed}
	if !options.Exact {
		v.calibration, err = v.calibrate(ctx, name)
	}
	return v, err
}

// hurryBelow is the sound in hand under which a phrase is better than waiting for the rest of its sentence.
const hurryBelow = 500 * time.Millisecond

// Speak says the text that arrives on words, in pieces of any size, until that is closed.
func (v *Voice) Speak(ctx context.Context, words <-chan string, to audio.Sink) error {
	var pending string
	var gap time.Duration
	for words != nil || pending != "" {
		spare := to.Lead() - hurryBelow
		if n := text.Phrase(pending, spare <= 0, words == nil); n > 0 {
			var err error
			if gap, err = v.say(ctx, pending[:n], gap, to); err != nil {
				return err
			}
			pending = pending[n:]
			continue
		}
		var hurry <-chan time.Time
		if spare > 0 {
			hurry = time.After(spare)
		}
		select {
		case more, open := <-words:
			if pending += more; !open {
				words = nil
			}
		case <-hurry:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// Say speaks a text that is already whole.
func (v *Voice) Say(ctx context.Context, whole string, to audio.Sink) error {
	words := make(chan string, 1)
	words <- text.Unwrap(whole)
	close(words)
	return v.Speak(ctx, words, to)
}

// say speaks a phrase after gap, and returns the gap that should follow it.
func (v *Voice) say(ctx context.Context, phrase string, gap time.Duration, to audio.Sink) (time.Duration, error) {
	words := text.Speakable(phrase, v.language.Code)
	if !strings.ContainsFunc(words, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
		to.Caption(phrase, 0)
		return gap, nil
	}
	phonemes, err := v.language.phonemes(words)
	if err != nil {
		return 0, err
	}
	all := pieces(phonemes)
	for i, piece := range all {
		before := gap
		switch last, _ := utf8.DecodeLastRuneInString(piece); {
		case strings.ContainsRune(".!?…", last):
			gap = 280 * time.Millisecond
		case strings.ContainsRune(",;:—", last):
			gap = 90 * time.Millisecond
		default:
			gap, piece = 0, piece+"," // with no mark the model ends on a fall, as if the sentence were over
		}
		var p plan
		if err := v.engine.budget.Do(ctx, slack(to), func() (err error) {
			p, err = v.engine.plan(ctx, v.engine.feed(piece, v.styles, v.speed))
			return err
		}); err != nil {
			return 0, err
		}
		if silence := audio.Samples(before, audio.SpeakerRate); silence > 0 {
			if err := to.Play(make([]float32, int(float32(silence)/v.speed))); err != nil {
				return 0, err
			}
		}
		// Each piece is captioned with its share of the words.
		fields := slices.Collect(strings.SplitAfterSeq(phrase, " "))
		if err := v.render(ctx, p, strings.Join(fields[i*len(fields)/len(all):(i+1)*len(fields)/len(all)], ""), to); err != nil {
			return 0, err
		}
	}
	return gap, nil
}

// slack is how long work for a sink can wait. Sound that is about to run out goes before even a transcript.
func slack(to audio.Sink) time.Duration {
	const margin = 400 * time.Millisecond // for the job that has the cores, and then this one
	if lead := to.Lead(); lead > 0 {
		return lead - margin
	}
	return 0
}
