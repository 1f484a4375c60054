// Package rig gives tests the real models, and speech made with them.
package rig

import (
	"context"
	"io"
	"runtime"
	"sync"
	"testing"

	"voiceloop/audio"
	"voiceloop/internal/cores"
	"voiceloop/models"
	"voiceloop/stt"
	"voiceloop/tts"
	"voiceloop/turn"
)

// Budget is shared by the models of a test binary.
var Budget = &cores.Budget{Threads: min(4, runtime.NumCPU())}

// Must returns value, or ends the tests: a test that cannot have what it needs fails.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// The user's store, and models from it.
var (
	Store   = sync.OnceValue(func() *models.Store { return Must(models.NewStore(io.Discard)) })
	Engine  = sync.OnceValue(func() *tts.Engine { return Must(tts.Open(context.Background(), Store(), Budget)) })
	Whisper = sync.OnceValue(func() *stt.Model {
		return Must(stt.Open(Must(Store().Whisper(context.Background(), "base")), "en", Budget))
	})
)

// Speech returns text in a voice, at audio.SpeakerRate.
func Speech(t testing.TB, voice, text string) []float32 {
	t.Helper()
	var clip audio.Clip
	if err := Must(Engine().Voice(t.Context(), voice, tts.Options{Speed: 1, Exact: true})).Say(t.Context(), text, &clip); err != nil {
		t.Fatal(err)
	}
	return clip.Samples
}

// Said is Speech as a microphone hears it.
func Said(t testing.TB, voice, text string) []float32 {
	t.Helper()
	return audio.Resample(Speech(t, voice, text), audio.SpeakerRate, audio.MicRate)
}

// Heard returns the plain words in a clip at audio.MicRate.
func Heard(t testing.TB, samples []float32) string {
	t.Helper()
	return turn.Plain(Must(Whisper().Transcribe(t.Context(), samples)))
}
