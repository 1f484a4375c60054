package app

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"time"

	"voiceloop/audio"
	"voiceloop/audio/device"
	"voiceloop/internal/chat"
	"voiceloop/speaker"
	"voiceloop/vad"
)

// An enrolment records for so long, and a file is read for at most so long.
const enrolFor, longestClip = 12 * time.Second, time.Minute

func (a *App) household() *speaker.Household {
	return &speaker.Household{File: speaker.File(filepath.Join(a.Home, "speakers.json")), Named: a.NameConfidence,
		Open: func(ctx context.Context) (speaker.Voices, error) { return speaker.Open(ctx, a.store) }}
}

// loadHousehold returns it ready for a first turn, and says who is in it.
func (a *App) loadHousehold(ctx context.Context, hearing bool) (*speaker.Household, error) {
	h := a.household()
	roster, err := h.File.Read()
	if len(roster) > 0 {
		if a.notify(fmt.Sprintf("Voices: %d enrolled. %s", len(roster), levelsAre(roster))); hearing {
			_, err = h.Encode(ctx, audio.Bell())
		}
	}
	return h, err
}

func levelsAre(roster speaker.Roster) string {
	if roster.Limited() {
		return "Levels are on."
	}
	return "Levels are off, and anyone may do anything, until: voiceloop speakers cap NAME owner"
}

// ShowSpeakers lists the household.
func (a *App) ShowSpeakers() error {
	roster, err := a.household().File.Read()
	if err != nil {
		return err
	} else if len(roster) == 0 {
		fmt.Fprintln(a.store.Progress, "Nobody is enrolled yet. Run voiceloop speakers enroll NAME")
		return nil
	}
	fmt.Fprintln(a.store.Progress, levelsAre(roster))
	var rows [][]any
	for _, p := range roster {
		rows = append(rows, []any{p.Name, p.Cap})
	}
	return a.table([]string{"name", "cap"}, rows)
}

// tape is a listener that keeps what it hears.
type tape struct{ samples []float32 }

func (*tape) Played([]float32) {}

func (t *tape) Heard(samples []float32) error {
	t.samples = append(t.samples, samples...)
	return nil
}

func (a *App) recordVoice(ctx context.Context) ([]float32, error) {
	d, err := device.Open(device.Options{Mic: a.Mic, NoSpeaker: true, Notify: a.notify}, new(audio.Player))
	if err != nil {
		return nil, fmt.Errorf("%w; give WAV files of the voice instead", err)
	}
	defer d.Close()
	fmt.Fprintf(a.store.Progress, "Talk as you would to the assistant, for %v.\n", enrolFor)
	recording, cancel := context.WithTimeout(ctx, enrolFor)
	defer cancel()
	var t tape
	err = d.Run(recording, &t)
	return t.samples, errors.Join(err, ctx.Err())
}

func readClip(path string) ([]float32, error) {
	reader, file, err := audio.OpenWAV(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	clip := make([]float32, audio.Samples(longestClip, audio.MicRate))
	n, err := reader.Read(clip)
	return clip[:n], err
}

// voiceIn returns the voice in some files, or else at the microphone.
func (a *App) voiceIn(ctx context.Context, h *speaker.Household, paths []string) (_ speaker.Sample, err error) {
	if a.vad, err = vad.Open(ctx, a.store); err != nil {
		return speaker.Sample{}, err
	}
	read := readClip
	if len(paths) == 0 {
		paths, read = []string{"the recording"}, func(string) ([]float32, error) { return a.recordVoice(ctx) }
	}
	clips := make([][]float32, len(paths))
	for i, path := range paths {
		var speaks bool
		if clips[i], err = read(path); err == nil {
			speaks, err = a.hasSpeech(ctx, clips[i])
		}
		if err == nil && !speaks {
			err = fmt.Errorf("there is no speech in %s", path)
		}
		if err != nil {
			return speaker.Sample{}, err
		}
	}
	return h.Encode(ctx, clips...)
}

// changeRoster saves a change, and tells of it.
func (a *App) changeRoster(change func(speaker.Roster) (_ speaker.Roster, news string, _ error)) error {
	var news string
	err := a.household().File.Update(func(roster speaker.Roster) (_ speaker.Roster, err error) {
		roster, news, err = change(roster)
		news += " " + levelsAre(roster)
		return roster, err
	})
	if err == nil {
		a.notify(news)
	}
	return err
}

// Enrol makes or replaces a person's voiceprint. If limit is nil their cap stays, or is family for a new person.
func (a *App) Enrol(ctx context.Context, name string, paths []string, limit *chat.Level) error {
	if err := speaker.CheckName(name); err != nil {
		return err
	}
	sample, err := a.voiceIn(ctx, a.household(), paths)
	if err != nil {
		return err
	} else if sample.Length < speaker.Least {
		return fmt.Errorf("that is %.1f s of speech, and a voiceprint takes %v; ten or more is better", sample.Length.Seconds(), speaker.Least)
	}
	return a.changeRoster(func(roster speaker.Roster) (speaker.Roster, string, error) {
		news := "Replaced the voiceprint of"
		at, err := roster.Find(name)
		if err != nil {
			at, roster, news = len(roster), append(roster, speaker.Person{Name: name, Cap: chat.Family}), "Enrolled"
		}
		if roster[at].Print = sample.Print; limit != nil {
			roster[at].Cap = *limit
		}
		news = fmt.Sprintf("%s %s, capped at %v.", news, roster[at].Name, roster[at].Cap)
		if twin := slices.Delete(slices.Clone(roster), at, at+1).Identify(sample, 0.5).Name; twin != "" {
			news += fmt.Sprintf(" The voice is very like %s's, so the two may be confused.", twin)
		}
		return roster, news, nil
	})
}

// Cap sets the highest level that a person can reach.
func (a *App) Cap(name, level string) error {
	return a.changeRoster(func(roster speaker.Roster) (speaker.Roster, string, error) {
		at, err := roster.Find(name)
		if err != nil {
			return nil, "", err
		}
		err = roster[at].Cap.Set(level)
		return roster, fmt.Sprintf("%s is capped at %v.", roster[at].Name, roster[at].Cap), err
	})
}

// RemoveSpeaker deletes a voiceprint.
func (a *App) RemoveSpeaker(name string) error {
	return a.changeRoster(func(roster speaker.Roster) (speaker.Roster, string, error) {
		at, err := roster.Find(name)
		if err != nil {
			return nil, "", err
		}
		return slices.Delete(roster, at, at+1), "Removed the voiceprint. Their facts are still in MEMORY.md.", nil
	})
}

// Identify prints who is speaking in a file, and the level that they would have.
func (a *App) Identify(ctx context.Context, path string) error {
	h := a.household()
	roster, err := h.File.Read()
	var sample speaker.Sample
	if len(roster) > 0 {
		sample, err = a.voiceIn(ctx, h, []string{path})
	} else if err == nil {
		_, err = readClip(path)
	}
	if err != nil {
		return err
	}
	who := roster.Identify(sample, h.Named)
	return a.table([]string{"name", "confidence", "level"}, [][]any{{who.Name, math.Floor(1000*who.Confidence) / 1000, who.Level}})
}
