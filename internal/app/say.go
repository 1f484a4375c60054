package app

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"voiceloop/audio"
	"voiceloop/audio/device"
	"voiceloop/tts"
	"voiceloop/tts/text"
)

// phrases yields the words of each phrase in whole that has any.
func (a *App) phrases(whole string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for n, whole := 0, text.Unwrap(whole); whole != ""; whole = whole[n:] {
			n = text.Phrase(whole, false, true)
			if words := text.Speakable(whole[:n], tts.LanguageOf(a.Voice).Code); words != "" && !yield(words) {
				return
			}
		}
	}
}

// Words prints what Say would say.
func (a *App) Words(whole string) {
	fmt.Fprintln(a.out, strings.Join(slices.Collect(a.phrases(whole)), " "))
}

func (a *App) sayable(whole string) error {
	for range a.phrases(whole) {
		return nil
	}
	return errors.New("there are no words to say")
}

// fileSink writes speech as fast as it comes.
type fileSink struct {
	*audio.Writer
	*progress
	said, total int64 // bytes of text
}

func (f *fileSink) Caption(text string, _ int) {
	f.show(f.said, f.total)
	f.said += int64(len(text))
}

func (f *fileSink) Play(samples []float32) error { return f.Write(samples) }
func (*fileSink) Lead() time.Duration            { return time.Minute } // nobody is waiting for the first sound

// speakerSink plays speech, and keeps only a few seconds ahead.
type speakerSink struct {
	ctx    context.Context
	player *audio.Player
}

func (speakerSink) Caption(string, int) {}
func (s speakerSink) Lead() time.Duration {
	return audio.Duration(s.player.Unheard(), audio.SpeakerRate)
}

func (s speakerSink) Play(samples []float32) error {
	s.player.Play(samples)
	return s.waitFor(6 * time.Second)
}

func (s speakerSink) waitFor(lead time.Duration) error {
	for s.Lead() > lead && s.ctx.Err() == nil {
		time.Sleep(20 * time.Millisecond)
	}
	return s.ctx.Err()
}

// Say speaks whole through the speaker, or into --output.
func (a *App) Say(ctx context.Context, whole string) error {
	if err := a.sayable(whole); err != nil {
		return err
	}
	options := device.Options{Speaker: a.Speaker, NoMic: true, Notify: a.notify}
	if a.Output == "" {
		if err := device.Probe(options); err != nil {
			return fmt.Errorf("%w; to write a file instead, add -o FILE.wav", err)
		}
	}
	if err := a.loadVoice(ctx); err != nil {
		return err
	}
	if a.Output != "" {
		writer, err := audio.CreateWAV(a.Output, audio.SpeakerRate, 1)
		if err != nil {
			return err
		}
		sink := &fileSink{Writer: writer, progress: a.progress("Speaking"), total: int64(len(whole))}
		defer sink.clear()
		return errors.Join(a.voice.Say(ctx, whole, sink), writer.Close())
	}
	sink := speakerSink{ctx, new(audio.Player)}
	d, err := device.Open(options, sink.player)
	if err != nil {
		return err
	}
	defer d.Close()
	playing, stop := context.WithCancel(ctx)
	stopped := make(chan error)
	go func() { stopped <- d.Run(playing, nil) }()
	if err = a.voice.Say(ctx, whole, sink); err == nil {
		err = sink.waitFor(0)
	}
	drain(ctx, true)
	stop()
	return errors.Join(err, <-stopped)
}
