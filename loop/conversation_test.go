package loop

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"voiceloop/internal/chat"
)

const ms = time.Millisecond

func TestTurnsGrowThePromptAtItsEnd(t *testing.T) {
	converse(t, func(_ *world, o *Options, _ *Endpoint) { o.Greet = true }, func(w *world) {
		w.wait(5 * time.Second)
		w.ask("first question")
		w.wait(6 * time.Minute)
		w.ask("second question")
		w.expect(answer, ">first question", answer, ">second question", answer)
		w.expectPrompt(greeting, answer, "first question", answer, "second question")
		// The stages take 32 + 90 + 100 + 60 ms, and the wait for the end of the turn adds nothing.
		if got := all[Timing](w)[0]; got != (Timing{32, 122, 222, 282, 282}) {
			t.Errorf("timing %+v", got)
		}
	})
}

func TestAnAbandonedAttemptLeavesNoTrace(t *testing.T) {
	converse(t, nil, func(w *world) {
		w.say("what colour")
		w.wait(224 * ms)
		if len(w.prompts) != 1 || w.sound > 0 {
			t.Errorf("%d attempts and %v of sound in the pause", len(w.prompts), w.sound)
		}
		w.ask("are bananas")
		w.expect(">what colour are bananas", answer)
		w.expectPrompt("what colour are bananas")
		if !slices.Equal(w.learnt, []string{"what colour are bananas"}) {
			t.Errorf("learnt from %q", w.learnt)
		}
	})
}

func TestWhatDecidesTheWait(t *testing.T) {
	for name, c := range map[string]struct {
		text  string
		setup func(*world, *Options, *Endpoint)
		wait  time.Duration
	}{
		"an unfinished sound": {"hello there", func(w *world, _ *Options, _ *Endpoint) { w.unfinished = true }, longestPause},
		"a whole question":    {"why is that?", func(w *world, _ *Options, _ *Endpoint) { w.unfinished = true }, questionPause},
		"the silence setting": {"hello there", func(_ *world, o *Options, _ *Endpoint) { o.Silence = 3 * time.Second }, 3 * time.Second},
		"a preposition":       {"the capital of", nil, 1100 * ms},
		"a filler":            {"I want um", nil, 2500 * ms},
	} {
		t.Run(name, func(t *testing.T) {
			converse(t, c.setup, func(w *world) {
				w.say(c.text)
				w.wait(c.wait - frameTime)
				w.expect()
				w.wait(4 * frameTime)
				w.expect(">" + c.text)
			})
		})
	}
}

func TestAMonologueIsTranscribedWholeAndInPieces(t *testing.T) {
	converse(t, nil, func(w *world) {
		text := numbered(800)
		w.ask(text)
		w.expect(">"+text, answer)
		if longest := slices.Max(w.clips); longest > longestTail+frameTime {
			t.Errorf("a clip of %v", longest)
		}
	})
}

func TestSoundsWithoutWordsAreNoTurn(t *testing.T) {
	converse(t, nil, func(w *world) {
		w.ask("~")
		w.frame(0.4, 1)
		w.wait(time.Second)
		if len(w.prompts)+len(w.learnt) > 0 {
			t.Error("the model was asked")
		}
		w.ask("Thank you.")
		w.expect(">Thank you.", answer)
	})
}

// overReply asks a question and waits until six words of the answer have begun.
func (w *world) overReply() {
	w.say("count please")
	w.wait(1600 * ms)
}

const sixWords = "one two three four five six"

func TestRealWordsCancelTheReply(t *testing.T) {
	converse(t, nil, func(w *world) {
		w.overReply()
		before := w.sound
		if w.say("no"); w.sound-before > 2*frameTime {
			t.Errorf("it went on for %v", w.sound-before)
		}
		w.ask("in French")
		w.expect(">count please", sixWords+"|", ">no in French", answer)
		w.expectPrompt("count please", sixWords, "no in French")
	})
}

func TestOtherSoundsLetTheReplyGoOn(t *testing.T) {
	for _, sound := range []string{"Mm-hm.", "~", "Yeah, okay.", "five six"} {
		converse(t, nil, func(w *world) {
			w.overReply()
			w.ask(sound)
			w.expect(">count please", answer)
			if extra := w.sound - 12*wordTime; extra < 0 || extra > 3*frameTime {
				t.Errorf("after %q the reply was %v longer", sound, extra)
			}
		})
	}
}

func TestStopAndKeysJustStop(t *testing.T) {
	for _, stop := range []func(*world){func(w *world) { w.say("Okay, stop.") }, func(w *world) { w.keys <- struct{}{} }} {
		converse(t, nil, func(w *world) {
			w.overReply()
			stop(w)
			w.wait(5 * time.Second)
			w.ask("again")
			w.expect(">count please", sixWords+"|", ">again", answer)
			w.expectPrompt("count please", sixWords, "again")
		})
	}
}

func TestYesOverTheLastWordIsAnAnswer(t *testing.T) {
	converse(t, nil, func(w *world) {
		w.say("count please")
		w.wait(3200 * ms)
		w.ask("Yes.")
		w.expect(">count please", answer+"|", ">Yes.", answer)
	})
}

func TestCarryingOnJoinsBothHalves(t *testing.T) {
	for firstToken, heard := range map[time.Duration]string{100 * ms: "one two|", 5 * time.Second: "|"} {
		converse(t, func(w *world, _ *Options, _ *Endpoint) { w.firstToken, w.cancelDelay = firstToken, time.Second }, func(w *world) {
			w.say("book a table")
			w.wait(min(1200*ms, firstToken+500*ms))
			w.ask("near home")
			w.wait(time.Second)
			w.expect(">book a table", heard, ">book a table near home", answer)
			w.expectPrompt("book a table near home")
			if w.stop(); !all[User](w)[1].Joined || len(w.learnt) != 1 {
				t.Errorf("%+v, learnt from %q", all[User](w), w.learnt)
			}
		})
	}
}

func TestADeafEndpointIgnoresItsMicrophoneDuringAReply(t *testing.T) {
	converse(t, func(_ *world, _ *Options, e *Endpoint) { e.Deaf = true }, func(w *world) {
		w.overReply()
		w.ask("some echo")
		w.ask("next")
		w.expect(">count please", answer, ">next", answer)
	})
}

func TestAFailedModelCostsOneTurn(t *testing.T) {
	converse(t, nil, func(w *world) {
		w.ask("crash")
		w.ask("again")
		w.expect(">crash", "error: the model crashed", strings.TrimSpace(apology), ">again", answer)
		w.expectPrompt("again")
	})
}

func TestASlowModelHasLessHistoryToReadAgain(t *testing.T) {
	for reads, want := range map[int][2]int{10: {500, 650}, 1000: {900, 1050}, 100000: {1900, 2050}} {
		converse(t, func(_ *world, o *Options, _ *Endpoint) { o.Reads = func(time.Duration) int { return reads } }, func(w *world) {
			for len(w.prompts) < 2 || len(w.prompts[len(w.prompts)-1]) > len(w.prompts[len(w.prompts)-2]) {
				w.ask("another question")
			}
			if kept := chat.Tokens(w.prompts[len(w.prompts)-1]...); kept < want[0] || kept > want[1] {
				t.Errorf("a model that reads %d tokens kept %d", reads, kept)
			}
		})
	}
}

func TestHistoryIsTrimmedRarelyAndPrimedAgain(t *testing.T) {
	converse(t, func(_ *world, o *Options, _ *Endpoint) { o.PromptTokens = 600 }, func(w *world) {
		for range 50 {
			w.ask("another question")
		}
		trims := 0
		for i, prompt := range w.prompts[1:] {
			if known := prompt[:len(prompt)-1]; len(prompt) < len(w.prompts[i]) {
				if trims++; !slices.ContainsFunc(w.primed, func(p []chat.Message) bool { return reflect.DeepEqual(p, known) }) {
					t.Errorf("turn %d was not primed", i)
				}
			}
			if chat.Tokens(prompt...) > 600 || prompt[1].Role != chat.User {
				t.Errorf("turn %d has the prompt %v", i, prompt)
			}
		}
		if trims == 0 || trims > 8 {
			t.Errorf("%d trims", trims)
		}
		w.ask(numbered(500))
		if replies := all[Assistant](w); !strings.Contains(replies[len(replies)-1].Text, "more than my model can read") {
			t.Errorf("a turn that is too long got %q", replies[len(replies)-1].Text)
		}
	})
}

func TestAnEditIsPrimedAndUsed(t *testing.T) {
	converse(t, nil, func(w *world) {
		w.wait(time.Second)
		w.soul = "Be a pirate."
		w.changed <- struct{}{}
		w.ask("hello")
		if w.primed[1][0].Content != w.soul || w.prompts[0][0].Content != w.soul {
			t.Errorf("primed %v and asked %v", w.primed, w.prompts)
		}
	})
}

func TestLearningYieldsAndIsFinishedOnExit(t *testing.T) {
	converse(t, func(w *world, _ *Options, _ *Endpoint) { w.learningTime = 30 * time.Second }, func(w *world) {
		w.ask("first fact")
		primed := len(w.primed)
		w.ask("second fact")
		if timings := all[Timing](w); timings[0] != timings[1] || len(w.learnt) > 0 || len(w.primed) == primed {
			t.Errorf("timings %v, learnt %q, primed %d times", timings, w.learnt, len(w.primed)-primed)
		}
		if w.stop(); !slices.Equal(w.learnt, []string{"first fact", "second fact"}) {
			t.Errorf("learnt %q", w.learnt)
		}
	})
}

func TestCommandsActOnlyOnceReleased(t *testing.T) {
	done := 0
	forget := &chat.Command{Say: "Done.", Erases: func(said string) bool { return said == "a secret" }, Do: func() error {
		done++
		return nil
	}}
	converse(t, func(w *world, _ *Options, _ *Endpoint) {
		w.learningTime = 50 * time.Second
		w.commands = map[string]*chat.Command{
			"forget": {Say: "Sure?", Next: func(text string) *chat.Command { return map[string]*chat.Command{"yes": forget}[text] }},
			"fail":   {Say: "Done.", Do: func() error { return errors.New("disk full") }},
		}
	}, func(w *world) {
		w.ask("a secret")
		w.ask("forget")
		w.say("yes")
		w.wait(160 * ms)
		if w.ask("wait no"); done > 0 {
			t.Error("it acted in a pause")
		}
		w.ask("forget")
		w.ask("yes")
		w.ask("hello")
		w.expectPrompt("hello")
		w.events = nil
		w.ask("fail")
		w.expect(">fail", "error: disk full", "Sorry, I could not do that.")
		if w.stop(); done != 1 || slices.Contains(w.learnt, "a secret") {
			t.Errorf("acted %d times, and learnt %q", done, w.learnt)
		}
	})
}

func TestWakePhrase(t *testing.T) {
	converse(t, func(_ *world, o *Options, _ *Endpoint) { o.Wake = "hey jarvis" }, func(w *world) {
		w.ask("private talk")
		if len(w.prompts)+len(all[Partial](w)) > 0 {
			t.Error("speech without the phrase was passed on")
		}
		w.ask("Hey, Jarvus, count please")
		w.ask("once more")
		w.wait(followUp)
		w.ask("private talk")
		w.say("Hey Jarvis.")
		w.wait(2 * time.Second)
		w.ask("hello")
		w.expect(">count please", answer, ">once more", answer, ">hello", answer)
	})
}

func TestChimeAndTicksDoNotDelayTheAnswer(t *testing.T) {
	converse(t, func(w *world, o *Options, _ *Endpoint) { w.firstToken, o.Chime = 2*time.Second, true }, func(w *world) {
		w.say("hello")
		w.wait(500 * ms)
		chime := w.sound
		if w.wait(1500 * ms); chime == 0 || w.sound == chime {
			t.Errorf("%v of chime and %v of ticks", chime, w.sound-chime)
		}
		if w.wait(time.Second); all[Timing](w)[0].FirstAudio != 32+90+2000+60 {
			t.Errorf("timing %+v", all[Timing](w))
		}
	})
}

func TestADeadMicrophoneIsNamedOnce(t *testing.T) {
	converse(t, nil, func(w *world) {
		for range 1000 {
			w.frame(0, 0)
		}
		if problems := all[Error](w); len(problems) != 1 || !strings.Contains(problems[0].Message, "only zeros") {
			t.Errorf("got %v", problems)
		}
	})
}

// However speech, pauses and keys fall, the conversation comes to rest, every turn has one reply,
// and no word is lost.
func TestAnyConversationLosesNoWord(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		pauses := rapid.SliceOfN(rapid.IntRange(0, 130), 1, 10).Draw(rt, "pauses")
		key, firstToken := rapid.IntRange(0, 20).Draw(rt, "key"), rapid.IntRange(0, 2000).Draw(rt, "first token")
		words := strings.Fields(numbered(len(pauses)))
		var said []string
		var w *world
		synctest.Test(t, func(t *testing.T) {
			w = newWorld(t, func(w *world, _ *Options, _ *Endpoint) { w.firstToken = time.Duration(firstToken) * ms })
			defer w.stop()
			for i, pause := range pauses {
				w.say(words[i])
				if w.wait(time.Duration(pause) * frameTime); i == key {
					w.keys <- struct{}{}
				}
			}
			w.wait(10 * time.Second)
		})
		for _, turn := range all[User](w) {
			if turn.Joined {
				said = said[:len(said)-1]
			}
			said = append(said, turn.Text)
		}
		states := all[State](w)
		if strings.Join(said, " ") != strings.Join(words, " ") || len(all[User](w)) != len(all[Assistant](w)) || states[len(states)-1].State != Listening {
			rt.Fatalf("turns %+v, replies %+v, states %v", all[User](w), all[Assistant](w), states)
		}
	})
}
