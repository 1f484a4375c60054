package soul

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"voiceloop/internal/chat"
	"voiceloop/internal/textfile"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(err error) { must(0, err) }

func memoryWith(t *testing.T, text string) *Memory {
	m := OpenMemory(filepath.Join(t.TempDir(), "MEMORY.md"), func(string) {})
	m.Tokens = 2000
	check(os.WriteFile(m.path, []byte(text), 0o644))
	return m
}

func (m *Memory) text() string { return must(textfile.Read(m.path)) }

// model answers each request with what a function makes of it.
type model func(request string) string

func (m model) Ask(_ context.Context, messages []chat.Message, _ json.RawMessage) (string, error) {
	return m(messages[len(messages)-1].Content), nil
}

// trusted returns a learner whose model has passed its trial.
func trusted(m *Memory, answer model) *Learner {
	l := NewLearner(m, answer, "scripted")
	l.trial.over = true
	return l
}

func proposing(fact string, replaces int) string {
	return fmt.Sprintf(`{"facts":[{"fact":%q,"replaces":%d}]}`, fact, replaces)
}

func TestWhatIsLearnt(t *testing.T) {
	const before = "I live in Leeds.|I have a dog.|My sister lives in Hull.|I like coffee."
	for _, c := range []struct{ said, answer, after string }{
		{"Oh, I'm vegetarian, so what can I cook?", proposing("I am vegetarian", 0), before + "|I am vegetarian."},
		{"We moved to York.", proposing("I live in York.", 1), "I have a dog.|My sister lives in Hull.|I like coffee.|I live in York."},
		{"I don't like coffee any more.", proposing("I do not like coffee.", 4), "I live in Leeds.|I have a dog.|My sister lives in Hull.|I do not like coffee."},
		{"I have a cat now.", proposing("I have a cat.", 2), before + "|I have a cat."},
		{"My brother lives in York.", proposing("My brother lives in York.", 3), before + "|My brother lives in York."},
		{"I have a cat.", proposing("I have a cat.", 99), before + "|I have a cat."},
		{"I have the dog.", proposing("i have a dog", 0), before},
		{"What is the capital of France?", proposing("I live in Paris.", 1), before},
		{"I don't eat fish.", proposing("I eat fish.", 0), before},
		{"Do I like tea?", proposing("Do I like tea?", 0), before},
		{"I have a cat.", `{"facts":[{"fact":"I have a cat.","replaces":0},{"fa`, before},
		{"I have a cat.", "", before},
		{"I have a cat.", `{"facts":"I have a cat."}`, before},
	} {
		m := memoryWith(t, strings.ReplaceAll(before, "|", "\n"))
		check(trusted(m, func(string) string { return c.answer }).Learn(t.Context(), nil, c.said, chat.Who{}))
		if got := strings.Join(must(m.Facts()), "|"); got != c.after {
			t.Errorf("%q with %s left %q", c.said, c.answer, got)
		}
	}
}

func TestTheOwnersLayoutSurvives(t *testing.T) {
	const top = "Notes\r\n=====\r\n\r\n<!-- two\r\n- lines -->\r\n## Caf\xe9\r\n  *\u00a0I like tea <!-- green -->\r\n"
	m := memoryWith(t, "\ufeff"+top+"1. I live in Leeds")
	link := m.path
	m.path = filepath.Join(t.TempDir(), "MEMORY.md")
	check(os.Symlink(link, m.path))
	check(m.Remember("I live in York."))
	if got := must(textfile.Read(link)); got != top+"- I live in York.\r\n" || must(os.Stat(link)).Mode().Perm() != 0o600 {
		t.Errorf("the file is %q, with mode %v", got, must(os.Stat(link)).Mode())
	}
	check(m.Restore("I live in Leeds"))
	if facts, replaced := must(m.Facts()), must(m.Replaced()); !slices.Equal(facts, []string{"I like tea", "I live in Leeds"}) || !slices.Equal(replaced, []string{"I live in York."}) {
		t.Errorf("facts %q, replaced %q", facts, replaced)
	}
}

func TestFortyFactsAndAnEditSurviveTenConsolidations(t *testing.T) {
	m := memoryWith(t, "# Memory\n- I have a dog.\n- I have a dog called Rex.\n")
	fact, consolidations := "", 0
	l := trusted(m, func(request string) string {
		if !strings.Contains(request, `"drop"`) {
			return proposing(fact, 1)
		}
		if consolidations++; consolidations == 4 {
			check(os.WriteFile(m.path, []byte(m.text()+"- Added by hand.\n"), 0o600))
		}
		return `{"drop":[{"line":1,"because":2},{"line":2,"because":1},{"line":3,"because":3},{"line":4,"because":5},{"line":0,"because":900}]}`
	})
	want := []string{"I have a dog called Rex.", "Added by hand."}
	for i := range 50 {
		if fact = fmt.Sprintf("I own gadget %d.", i%40); i < 40 {
			want = append(want, fact)
		}
		check(l.Learn(t.Context(), nil, fact, chat.Who{}))
	}
	got := must(m.Facts())
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) || consolidations != 10 || len(m.backups()) != keptBackups {
		t.Errorf("after %d consolidations, with %d backups: %q", consolidations, len(m.backups()), got)
	}
}

func TestTwoCopiesDoNotClobberEachOther(t *testing.T) {
	m := memoryWith(t, "")
	var copies sync.WaitGroup
	for copy := range 2 {
		copies.Go(func() {
			own := OpenMemory(m.path, func(string) {})
			for i := range 10 {
				check(own.Remember(fmt.Sprintf("Copy %d knows %d.", copy, i)))
			}
		})
	}
	if copies.Wait(); len(must(m.Facts())) != 20 {
		t.Errorf("left %q", must(m.Facts()))
	}
}

func TestSpokenCommands(t *testing.T) {
	m := memoryWith(t, "- I like tea.\n")
	for _, text := range []string{"Do you remember my name?", "Remember when we met?", "Remember that?", "Forget it.", "I forget things.", "Can you remember my birthday?"} {
		if m.Command(text, chat.Who{}) != nil {
			t.Errorf("%q is taken as a command", text)
		}
	}
	for _, text := range []string{"Remember that my locker code is 4417.", "Could you please remember that I live in Leeds?", "Don't forget, I live in York."} {
		check(m.Command(text, chat.Who{}).Do())
	}
	if want := "- I like tea.\n- My locker code is 4417.\n- I live in York.\n"; m.text() != want {
		t.Errorf("the file is %q", m.text())
	}
	question := m.Command("Please forget my locker code.", chat.Who{})
	if !strings.Contains(question.Say, "4417") || question.Do != nil || question.Next("No, keep it.").Do != nil || question.Next("Yesterday was fun") != nil {
		t.Errorf("asked %+v", question)
	}
	check(question.Next("Yes, please.").Do())
	check(m.Command("Forget that I live in Leeds", chat.Who{}).Next("yes").Do())
	check(filepath.WalkDir(filepath.Dir(m.path), func(path string, _ fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(path); strings.Contains(string(data), "4417") || strings.Contains(string(data), "Leeds") {
			t.Errorf("%s still has %q", path, data)
		}
		return err
	}))
	if got := m.Command("Forget my shoe size", chat.Who{}).Say; !strings.Contains(got, "nothing like that") || len(must(m.Facts())) != 2 {
		t.Errorf("said %q, and keeps %q", got, must(m.Facts()))
	}
}

func TestOnlyAnAbleModelLearns(t *testing.T) {
	right := map[string]string{"peanuts": proposing("I am allergic to peanuts.", 0), "Bristol": proposing("I live in Bristol.", 2),
		"Ines": proposing("My daughter is called Ines.", 0), "coffee": proposing("I do not drink coffee.", 0), "violin": proposing("I play the violin.", 0)}
	able := model(func(request string) string {
		for word, answer := range right {
			if strings.Contains(request, word) {
				return answer
			}
		}
		return `{"facts":[]}`
	})
	parrot := model(func(request string) string {
		said, _, _ := strings.Cut(strings.Split(request, `"`)[1], "?")
		return proposing(said, 0)
	})
	for want, answer := range []model{parrot, able} {
		m := memoryWith(t, "")
		l := NewLearner(m, answer, "scripted")
		check(l.Learn(t.Context(), nil, "I play the violin.", chat.Who{}))
		if outcomes := must(l.Check(t.Context())); len(must(m.Facts())) != want || Passes(outcomes) != (want == 1) {
			t.Errorf("learnt %q after %+v", must(m.Facts()), outcomes)
		}
	}
}

func TestNoSequenceOfOutputsEditsAndKillsLosesAFact(t *testing.T) {
	// No two of these contradict or cover each other, apart from those about where I live.
	facts := []string{"I have a dog.", "I have a dog allergy.", "I have a cat.", "I like tea.", "My sister likes tea.", "I like green tea cake.",
		"I write C.", "I write C++.", "My sister lives in Hull.", "I live in Leeds.", "I live in York."}
	rapid.Check(t, func(rt *rapid.T) {
		m := memoryWith(t, "# Mine\n<!-- a note -->\n")
		fact, number := rapid.SampledFrom(facts), rapid.IntRange(-1, 6)
		known, writesLeft := map[string]bool{}, 0
		edit := func() {
			added := fact.Draw(rt, "added")
			check(os.WriteFile(m.path, []byte(m.text()+added+"\n"), 0o600))
			known[added] = true
		}
		m.write = func(path, text string) error {
			if writesLeft--; writesLeft < 0 {
				return errors.New("killed")
			}
			if path != m.path && rapid.IntRange(0, 9).Draw(rt, "edit while writing") == 0 {
				edit()
			}
			return os.WriteFile(path, []byte(text), 0o600)
		}
		l := trusted(m, func(request string) string {
			if rapid.Bool().Draw(rt, "edit while thinking") {
				edit()
			}
			answer := proposing(fact.Draw(rt, "proposed"), number.Draw(rt, "replaces"))
			if strings.Contains(request, `"drop"`) {
				a, b := number.Draw(rt, "line"), number.Draw(rt, "because")
				answer = fmt.Sprintf(`{"drop":[{"line":%d,"because":%d},{"line":%d,"because":%d}]}`, a, b, b, a)
			}
			return rapid.SampledFrom([]string{answer, answer, answer, answer[:len(answer)/2], "", "[1]"}).Draw(rt, "answer")
		})
		for range rapid.IntRange(1, 15).Draw(rt, "turns") {
			writesLeft = rapid.SampledFrom([]int{0, 1, 2, 99, 99, 99}).Draw(rt, "writes before a kill")
			_ = l.Learn(t.Context(), nil, fact.Draw(rt, "said")+" That is how it is now.", chat.Who{}) // it fails when killed
			kept, replaced := must(m.Facts()), must(m.Replaced())
			for _, f := range kept {
				known[f] = true
			}
			for f := range known {
				if !slices.Contains(kept, f) && (!strings.HasPrefix(f, "I live in") || !slices.Contains(replaced, f)) {
					rt.Fatalf("%q is lost from %q", f, kept)
				}
			}
			if !strings.HasPrefix(m.text(), "# Mine\n<!-- a note -->\n") {
				rt.Fatalf("the file is %q", m.text())
			}
		}
	})
}

func TestNewsDoesNotEndAFactThatItOnlyMentions(t *testing.T) {
	for said, ends := range map[string]bool{
		"I still have a dog, and now I have a cat.":      false,
		"I have a cat now as well as my dog.":            false,
		"I sold my car, and I have a cat and a dog.":     false,
		"My dog died, and now I have a cat.":             true,
		"I don't have the dog any more, but I got a cat": true,
	} {
		if contradicts("I have a cat.", "I have a dog.", said) != ends {
			t.Errorf("%q: ends should be %v", said, ends)
		}
	}
}
