package speaker

import (
	"context"
	"errors"
	"fmt"
	"regexp"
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

var (
	learning = regexp.MustCompile(`(?i)^(?:(?:ok|okay|hey|please|can you|could you)\W+)*(?:learn|enrol+|register|remember) my voice\b\W*(?:please\W*)?(.*)$|^(.*?)\W+(?:please )?learn my voice\W*$`)
	naming   = regexp.MustCompile(`(?i)^(?:(?:hi|hello|and)\W+)?(?:(i['’]?m|i am|my name is|my name['’]s|this is|it['’]s|call me|as) )?(.+?)[.!]*$`)
	leaving  = regexp.MustCompile(`(?i)^\W*(?:no|stop|cancel|never ?mind)\W*$`)
)

// Command returns the answer to "learn my voice", and nil for anything else. It changes nothing.
func (l *Listener) Command(text string) *chat.Command {
	g := learning.FindStringSubmatch(text)
	if g == nil {
		return nil
	}
	if n := naming.FindStringSubmatch(g[1] + g[2]); n != nil {
		if n[1] == "" {
			return nil // as in "don't learn my voice"
		}
		return l.greet(n[2])
	}
	return &chat.Command{Say: "What is your name?", Wait: time.Second, Next: func(answer string) *chat.Command {
		if n := naming.FindStringSubmatch(answer); n != nil && !leaving.MatchString(answer) {
			return l.greet(n[2])
		}
		return nil
	}}
}

func (l *Listener) greet(name string) *chat.Command {
	roster, _ := l.File.Read() // enrolling tells of a failure
	if _, err := roster.Find(name); err == nil {
		return &chat.Command{Say: "I already know someone by that name. Only the command line can replace a voice."}
	} else if CheckName(name) != nil {
		return &chat.Command{Say: "I didn't catch the name. Say: learn my voice, I'm, and then your name."}
	}
	return &chat.Command{Say: "Hello, " + name + ". Tell me about your day, for ten seconds or so.", Next: l.gather(name, nil)}
}

// gather takes each turn as more of the voice, until there is enough.
func (l *Listener) gather(name string, clips [][]float32) func(string) *chat.Command {
	return func(text string) *chat.Command {
		if leaving.MatchString(text) {
			return &chat.Command{Say: "All right, I have kept nothing."}
		}
		return &chat.Command{Wait: 1500 * time.Millisecond, Act: func(ctx context.Context) chat.Outcome {
			sound := l.before().sound
			if sound == nil {
				return chat.Outcome{Say: "I have to hear you for that."}
			}
			all := append(slices.Clip(clips), sound)
			sample, err := l.Encode(ctx, all...)
			if err == nil && sample.Length < enough {
				return chat.Outcome{Say: "A little more, please.", Next: l.gather(name, all)}
			} else if err == nil {
				err = l.File.Update(func(roster Roster) (Roster, error) {
					// A second print of a voice could take its owner's turns, and so their rights.
					if _, unknown := roster.Find(name); unknown == nil || roster.match(sample, match{}).odds > 0 {
						return nil, errKnown
					}
					return append(roster, Person{Name: name, Cap: chat.Guest, Print: sample.Print}), nil
				})
			}
			deeds := []chat.Deed{{Name: "enrol", Targets: []string{name}, Outcome: chat.Done}}
			switch {
			case errors.Is(err, errKnown):
				deeds[0].Outcome = chat.Denied
				return chat.Outcome{Say: "That is too like a voice that I know. Only the command line can add it.", Deeds: deeds}
			case err != nil:
				deeds[0].Outcome = chat.Failed
				return chat.Outcome{Say: "Sorry, I could not learn it.", Deeds: deeds, Err: fmt.Errorf("the voice was not learnt: %w", err)}
			}
			return chat.Outcome{Say: "Thank you, " + name + ". I know your voice now.", Deeds: deeds}
		}}
	}
}

var errKnown = errors.New("the name or the voice is known")
