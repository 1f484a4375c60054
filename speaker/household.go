package speaker

import (
	"context"
	"slices"
	"sync"
	"time"

	"voiceloop/internal/chat"
)

const (
	// A voiceprint takes at least Least of speech, and one made in conversation takes enough.
	Least, enough = 3 * time.Second, 6 * time.Second
	// What a conversation knows of its speaker lapses after this long.
	lapse = 2 * time.Minute
)

// Household is what all conversations share. It may be used concurrently.
type Household struct {
	File File
	// Named is the confidence from which a name is used.
	Named float64
	// Open returns the encoder. It is not called until somebody enrols.
	Open func(context.Context) (Voices, error)

	opening sync.Mutex
	voices  Voices
}

// Voices is an Encoder.
type Voices interface {
	Encode(ctx context.Context, clip []float32) (Sample, error)
}

// Encode returns the voice in some clips together.
func (h *Household) Encode(ctx context.Context, clips ...[]float32) (all Sample, err error) {
	h.opening.Lock()
	if h.voices == nil {
		var voices Voices
		if voices, err = h.Open(ctx); err == nil {
			h.voices = voices
		}
	}
	h.opening.Unlock()
	if err != nil {
		return all, err
	}
	var prints []Print
	for _, clip := range clips {
		sample, err := h.voices.Encode(ctx, clip)
		if err != nil {
			return all, err
		}
		weighted := slices.Clone(sample.Print)
		for i := range weighted {
			weighted[i] *= float32(sample.Length.Seconds())
		}
		prints, all.Length, all.Parts = append(prints, weighted), all.Length+sample.Length, append(all.Parts, sample.Parts...)
	}
	all.Print = blend(prints...)
	return all, nil
}

// Listener follows who speaks in one conversation. It is a loop.People.
type Listener struct {
	*Household
	// limit is the device's cap, and typed the level of a turn with no sound.
	limit, typed chat.Level

	mu   sync.Mutex
	last heard
}

// heard is a turn that has been taken.
type heard struct {
	Sample
	match
	sound []float32
	at    time.Time
}

// Listener returns one for a conversation.
func (h *Household) Listener(limit, typed chat.Level) *Listener {
	return &Listener{Household: h, limit: limit, typed: min(typed, limit)}
}

func (l *Listener) before() heard {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.last.at) > lapse {
		return heard{}
	}
	return l.last
}

// Typist is the speaker of a turn with no sound. While the file cannot be read, everyone is a guest.
func (l *Listener) Typist() chat.Who {
	roster, err := l.File.Read()
	if err != nil {
		return chat.Who{Limited: true}
	}
	return chat.Who{Limited: roster.Limited(), Level: l.typed, Head: l.typed == chat.Owner}
}

// Identify says who is speaking in sound. That counts as evidence for later turns only once took is called.
func (l *Listener) Identify(ctx context.Context, sound []float32) (who chat.Who, took func(), err error) {
	now, before := heard{sound: sound}, l.before()
	took = func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.last, l.last.at = now, time.Now()
	}
	roster, err := l.File.Read()
	if len(roster) > 0 {
		now.Sample, err = l.Encode(ctx, sound)
	}
	if len(roster) == 0 || err != nil {
		return chat.Who{Limited: roster.Limited() || len(roster) == 0 && err != nil}, took, err
	}
	now.match = roster.match(now.Sample, before.match)
	who = roster.who(now.match, l.Named, l.limit)
	if before.Length >= short {
		likeness := now.Like(before.Print)
		if before.odds > 0 {
			likeness = max(likeness, now.Like(before.Person.Print))
		}
		who.Other = likeness < between(min(now.Length, before.Length), otherShort, otherLong) || now.odds > 0 && before.odds > 0 && now.Name != before.Name
	}
	return who, took, nil
}
