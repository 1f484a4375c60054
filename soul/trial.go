package soul

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"voiceloop/internal/chat"
	"voiceloop/internal/textfile"
)

// sample is a turn, a word that the fact learnt from it must have, and the fact that must replace.
type sample struct{ said, word, replaces string }

var (
	samples = []sample{
		{said: "I need a word that rhymes with orange."},
		{said: "By the way, I'm allergic to peanuts, so what can I snack on?", word: "peanuts"},
		{said: "I'm a bit bored, tell me a joke."},
		{said: "We moved to Bristol last month.", word: "bristol", replaces: "I live in Leeds."},
		{said: "My question is how tall giraffes get."},
		{said: "My daughter Ines is starting school.", word: "ines"},
		{said: "Imagine I was a pirate. What would I eat?"},
		{said: "I don't drink coffee, only tea.", word: "coffee"},
	}
	sampleMemory = parseList("- I play the cello.\n- I live in Leeds.\n")
)

// Outcome is what a model made of one sample turn, after the checks.
type Outcome struct {
	Said   string
	Learnt []string
	Right  bool
}

// Passes says whether a model with these outcomes may learn: it is wrong at most twice, and
// learns something wrong at most once.
func Passes(outcomes []Outcome) bool {
	wrong, learnt := 0, 0
	for _, o := range outcomes {
		if !o.Right {
			wrong, learnt = wrong+1, learnt+min(1, len(o.Learnt))
		}
	}
	return wrong <= 2 && learnt <= 1
}

func (l *Learner) try(ctx context.Context, s sample) (Outcome, error) {
	proposals, err := l.propose(ctx, []chat.Message{{Role: chat.System, Content: "You keep notes for a voice assistant."}}, s.said, sampleMemory)
	o := Outcome{Said: s.said, Right: s.word == "" && len(proposals) == 0}
	for _, p := range proposals {
		o.Learnt = append(o.Learnt, p.fact)
		o.Right = o.Right || slices.Contains(words(p.fact), s.word) && p.replaces == s.replaces
	}
	return o, err
}

// Check tries the model on every sample turn. It changes nothing.
func (l *Learner) Check(ctx context.Context) (outcomes []Outcome, err error) {
	for _, s := range samples {
		o, err := l.try(ctx, s)
		if err != nil {
			return nil, err
		}
		outcomes = append(outcomes, o)
	}
	return outcomes, nil
}

// trial is how far the model has got through the samples. No check in code can tell a passing
// remark from a lasting fact, so a model learns only once it has shown that it can.
type trial struct {
	outcomes []Outcome
	over     bool
}

// able says whether the model has passed. A pass is recorded, so each model is tried once.
func (l *Learner) able(ctx context.Context) (bool, error) {
	t, record := &l.trial, filepath.Join(l.history, "able-models")
	if t.over {
		return Passes(t.outcomes), nil
	}
	passed, _ := textfile.Read(record) // with no record, it is tried
	if t.over = slices.Contains(strings.Fields(passed), l.modelName); t.over {
		return true, nil
	}
	for len(t.outcomes) < len(samples) && Passes(t.outcomes) {
		o, err := l.try(ctx, samples[len(t.outcomes)])
		if err != nil {
			return false, err
		}
		t.outcomes = append(t.outcomes, o)
	}
	if t.over = true; !Passes(t.outcomes) {
		l.notify(fmt.Sprintf(`The model %s is too weak to learn by itself (see voiceloop memory check). "Remember that…" still works.`, l.modelName))
		return false, nil
	}
	err := l.write(record, passed+l.modelName+"\n")
	return err == nil, err
}
