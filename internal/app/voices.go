package app

import (
	"context"
	"sync"

	"voiceloop/models"
	"voiceloop/tts"
)

// voices are those that devices and requests have asked for.
type voices struct {
	*App
	mu     sync.Mutex
	loaded map[string]*tts.Voice
}

// load returns a voice. Unless told to calibrate a new one, it uses that in its exact form, which needs no wait.
func (v *voices) load(ctx context.Context, name string, calibrate bool) (*tts.Voice, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if voice := v.loaded[name]; voice != nil {
		return voice, nil
	}
	if _, err := models.Voice(name); err != nil {
		return nil, err
	}
	voice, err := v.engine.Voice(ctx, name, tts.Options{Speed: float32(v.Speed), Exact: v.ExactVoice || !calibrate && !tts.Calibrated(v.store, name)})
	if err == nil {
		v.loaded[name] = voice
	}
	return voice, err
}

// Voices lists Kokoro's voices.
func (a *App) Voices() error {
	names, _ := models.Voices()
	var rows [][]any
	for _, name := range names {
		rows = append(rows, []any{name, tts.LanguageOf(name).Name, map[byte]string{'f': "female", 'm': "male"}[name[1]]})
	}
	return a.table([]string{"voice", "language", "gender"}, rows)
}
