// Package timers keeps timers in a file, so that they outlast the process. Several processes may share it.
package timers

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"voiceloop/internal/textfile"
)

const (
	version = 1
	// There may be Most timers, each up to Longest.
	Most, Longest = 100, 7 * 24 * time.Hour
)

// Timer rings, or does something, at a time.
type Timer struct {
	ID     string        `json:"id"`
	Name   string        `json:"name,omitempty"`
	Length time.Duration `json:"length_ns"`
	Due    time.Time     `json:"due"`
	// Held is the time left, while it is paused.
	Held time.Duration `json:"held_ns,omitempty"`
	// Device set it, in Room. Satellite is the Home Assistant entity to announce on if that cannot be reached.
	Device    string `json:"device"`
	Room      string `json:"room,omitempty"`
	Satellite string `json:"satellite,omitempty"`
	// Actions are done in place of ringing. Message is said in place of the usual words.
	Actions   []Action `json:"actions,omitempty"`
	Confirmed bool     `json:"confirmed,omitempty"`
	Message   string   `json:"message,omitempty"`
}

// Action is a home.Action as it is stored.
type Action struct {
	Op       string   `json:"op"`
	Entities []string `json:"entities"`
	Value    float64  `json:"value,omitempty"`
	Relative bool     `json:"relative,omitempty"`
	Text     string   `json:"text,omitempty"`
	Kind     string   `json:"kind,omitempty"`
}

// Left is how long it has to run.
func (t Timer) Left() time.Duration {
	if t.Held > 0 {
		return t.Held
	}
	return max(0, time.Until(t.Due))
}

// String names it, as "the pizza timer" or "the 5 minute timer".
func (t Timer) String() string {
	switch {
	case t.Actions != nil:
		return "the timer to " + t.Name
	case strings.Count(t.Name, " ") > 1:
		return "the timer for " + t.Name
	case t.Name != "":
		return "the " + t.Name + " timer"
	}
	return "the " + strings.ReplaceAll(Spoken(t.Length)+" ", "s ", " ") + "timer"
}

// Spoken returns a length of time in words, to the second.
func Spoken(d time.Duration) string {
	var parts []string
	d = max(time.Second, d.Round(time.Second))
	for i, unit := range []time.Duration{time.Hour, time.Minute, time.Second} {
		if n := d / unit; n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s%s", n, []string{"hour", "minute", "second"}[i], strings.Repeat("s", min(1, int(n)-1))))
		}
		d %= unit
	}
	return strings.Join(parts, " ")
}

// Store is the file.
type Store struct {
	Path string
	// Boot is ThisBoot, but for tests.
	Boot func() Boot
}

type file struct {
	Version int     `json:"version"`
	Boot    Boot    `json:"boot"`
	Timers  []Timer `json:"timers"`
}

// All returns the timers, oldest first. Setting the clock changes nothing of what they have left.
func (s Store) All() ([]Timer, error) {
	text, err := textfile.Read(s.Path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && strings.TrimSpace(text) == "" {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var f file
	if err := json.Unmarshal([]byte(text), &f); err != nil || f.Version != version {
		return nil, fmt.Errorf("%s is damaged, or from a newer voiceloop; move it away to start without its timers", s.Path)
	}
	jump := s.Boot().jump(f.Boot)
	for i := range f.Timers {
		f.Timers[i].Due = f.Timers[i].Due.Add(jump)
	}
	return f.Timers, nil
}

// Update replaces the timers with what change makes of them.
func (s Store) Update(change func([]Timer) []Timer) error {
	return textfile.Update(s.Path, func() (string, error) {
		all, err := s.All()
		if err != nil {
			return "", err
		}
		data, err := json.MarshalIndent(file{version, s.Boot(), change(all)}, "", "  ")
		return string(data) + "\n", err
	})
}
