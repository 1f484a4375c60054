package tools

import (
	"context"
	"crypto/subtle"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"voiceloop/internal/chat"
	"voiceloop/internal/english"
	"voiceloop/turn"
)

const (
	// After mostGuesses wrong PINs, from any devices, none is taken for lockedOut.
	mostGuesses, lockedOut = 3, 15 * time.Minute
	// Any number may be the PIN for this long after it is asked for.
	pinMemory = 2 * time.Minute
	// People pause between digits.
	pinQuiet = 1500 * time.Millisecond
	hidden   = "(PIN)"
)

// guesses counts wrong PINs.
type guesses struct {
	mu    sync.Mutex
	wrong int
	until time.Time
}

func (g *guesses) barred() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return time.Now().Before(g.until)
}

func (g *guesses) try(guess, secret string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if time.Now().Before(g.until) {
		return false
	}
	if subtle.ConstantTimeCompare([]byte(guess), []byte(secret)) == 1 {
		g.wrong = 0
		return true
	}
	if g.wrong++; g.wrong%mostGuesses == 0 { // each lock-out is longer than the last
		g.until = time.Now().Add(lockedOut * time.Duration(g.wrong/mostGuesses))
	}
	return false
}

func (s *Session) askPIN(j job) *chat.Command {
	if s.guesses.barred() {
		return s.deny(j, "There have been too many wrong PINs. Try again later.")
	}
	asked := func() error {
		s.mu.Do(func() { s.pinAsked = time.Now() })
		return nil
	}
	return &chat.Command{Say: "To " + j.what + ", say the PIN.", Wait: careful, Solemn: true, Do: asked,
		Next: func(answer string) *chat.Command {
			guess := digits(answer)
			if denies.MatchString(plain(answer)) {
				return s.deny(j, "All right, I won't.")
			} else if guess == "" || s.Grammar().Parse(answer, s.context()) != nil {
				return nil
			}
			// Whether it is right is not looked at until it counts as a guess.
			return &chat.Command{Wait: pinQuiet, Act: func(ctx context.Context) chat.Outcome {
				if !s.guesses.try(guess, s.PIN) {
					return s.deny(j, "That is not the PIN.").Act(ctx)
				}
				s.mu.Do(func() { s.pinAsked = time.Time{} })
				return s.allow(j, pin).Act(ctx)
			}}
		}}
}

var (
	// Whisper may write a digit as a word that sounds like it.
	soundAlikes = map[string]string{"oh": "0", "o": "0", "won": "1", "to": "2", "too": "2", "for": "4", "ate": "8"}
	numberWord  = `(?:\d+|\b(?:` + strings.Join(slices.Concat(english.Small, english.Tens), "|") + `)\b)`
	numberRun   = regexp.MustCompile(`(?i)(?:\b(?:oh|o|won|to|too|for|ate)\W+)*` + numberWord + `(?:\W*(?:` + numberWord + `|\b(?:oh|o|won|to|too|for|ate|hundred|thousand)\b))*`)
	pinMention  = regexp.MustCompile(`(?i)\b(?:pin|code|passcode|password|unlock|disarm)\b`)
	pinPhrase   = regexp.MustCompile(`(?i)[,.]? *(?:\b(?:and|with|using|the|my|pin|code|passcode|number|is)\b[:,]? *)*\(PIN\)`)
)

// digits returns those that text spells out, however it groups them.
func digits(text string) (all string) {
	for _, run := range numberRun.FindAllString(text, -1) {
		words := turn.Words(run)
		for i, word := range words {
			next := 0
			if i+1 < len(words) {
				next = slices.Index(english.Small[:10], words[i+1])
			}
			if small, ten := slices.Index(english.Small, word), slices.Index(english.Tens, word); small >= 0 {
				all += strconv.Itoa(small)
			} else if ten >= 0 && next > 0 {
				all += strconv.Itoa(ten + 2)
			} else if ten >= 0 {
				all += strconv.Itoa(10 * (ten + 2))
			} else if word[0] <= '9' {
				all += word
			} else {
				all += soundAlikes[word]
			}
		}
	}
	return all
}

// Conceal returns text without what may be the PIN. It never compares them, which would let anyone test a guess.
func (s *Session) Conceal(text string) string {
	if s.PIN == "" {
		return text
	}
	var asked bool
	s.mu.Do(func() { asked = time.Since(s.pinAsked) < pinMemory })
	if asked && s.Grammar().Parse(text, s.context()) == nil {
		return numberRun.ReplaceAllString(text, hidden)
	}
	suspect := pinMention.MatchString(text) || len(turn.Words(numberRun.ReplaceAllString(text, ""))) <= 1 || s.Grammar().Orders(text) && s.Grammar().Parse(text, s.context()) == nil
	return numberRun.ReplaceAllStringFunc(text, func(run string) string {
		if suspect && len(digits(run)) >= 4 {
			return hidden
		}
		return run
	})
}
