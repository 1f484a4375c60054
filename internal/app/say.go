package app

import (
	"context"
	"errors"
	"fmt"
	"time"

	"voiceloop/audio"
	"voiceloop/audio/device"
	"voiceloop/tts"
	"voiceloop/tts/text"
)

// Words prints what Say would say.
func (a *App) Words(whole string) {
	for separator := ""; whole != ""; {
		n := text.Phrase(whole, false, true)
		if words := text.Speakable(whole[:n], tts.LanguageOf(a.Voice).Code); words != "" {
			fmt.Fprint(a.out, separator, words)
			separator = " "
		}
		whole = whole[n:]
	}
	fmt.Fprintln(a.out)
}

// fileSink writes speech as fast as it comes.
type fileSink struct{ *audio.Writer }

func (fileSink) Caption(string, int)            {}
func (f fileSink) Play(samples []float32) error { return f.Write(samples) }
func (fileSink) Lead() time.Duration            { return time.Minute } // nobody is waiting for the first sound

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
	if text.Speakable(whole, tts.LanguageOf(a.Voice).Code) == "" {
		return errors.New("there are no words to say")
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
		return errors.Join(a.voice.Say(ctx, whole, fileSink{writer}), writer.Close())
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
