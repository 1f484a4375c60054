package app

import (
	"os"
	"path/filepath"
	"time"

	"voiceloop/audio"
	"voiceloop/internal/settings"
)

// recorder is a listener that also writes the microphone to a file's left channel, and the speaker to its right.
type recorder struct {
	audio.Listener
	*audio.Writer
	played []float32
	notify func(string)
	failed bool
}

func (a *App) record(listener audio.Listener) (*recorder, error) {
	path := a.Record
	if path == settings.AutoRecord {
		path = filepath.Join(a.Home, "recordings", time.Now().Format("2006-01-02-150405.wav"))
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return nil, err
		}
	}
	writer, err := audio.CreateWAV(path, audio.MicRate, 2)
	if err != nil {
		return nil, err
	}
	a.notify("Recording to " + path)
	return &recorder{Listener: listener, Writer: writer, notify: a.notify}, nil
}

func (r *recorder) Played(samples []float32) {
	// A speaker whose clock runs fast must not get ever further ahead.
	r.played = append(r.played[max(0, len(r.played)-audio.MicRate/4):], samples...)
	r.Listener.Played(samples)
}

func (r *recorder) Heard(samples []float32) error {
	both := make([]float32, 2*len(samples))
	for i, sample := range samples {
		if both[2*i] = sample; len(r.played) > 0 {
			both[2*i+1], r.played = r.played[0], r.played[1:]
		}
	}
	if !r.failed {
		if err := r.Write(both); err != nil {
			r.failed = true
			r.notify("The recording has stopped: " + err.Error())
		}
	}
	return r.Listener.Heard(samples)
}
