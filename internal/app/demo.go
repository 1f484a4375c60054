package app

import (
	"context"
	"path/filepath"
	"slices"

	"voiceloop/audio"
)

// Demo puts one spoken question through the loop, and saves the reply.
func (a *App) Demo(ctx context.Context) error {
	clips, err := a.ask(ctx, 1)
	if err != nil {
		return err
	}
	if a.Output == "" {
		a.Output = filepath.Join(a.store.Dir, "demo.wav")
	}
	writer, err := audio.CreateWAV(a.Output, audio.SpeakerRate, 1)
	if err != nil {
		return err
	}
	defer writer.Close()
	s, begun := a.newSession(), false
	a.view.Debug = true
	s.inRoom(audio.Room{Mic: s.play(clips...).fill, Speaker: func(samples []float32) error {
		if begun = begun || slices.ContainsFunc(samples, audio.IsAudible); !begun {
			return nil
		}
		return writer.Write(samples)
	}})
	if err := a.converse(ctx, s); err != nil {
		return err
	}
	a.notify("The spoken reply is in " + a.Output)
	return nil
}
