package speaker

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"voiceloop/internal/chat"
)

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
