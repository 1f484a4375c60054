package loop

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"voiceloop/audio"
	"voiceloop/internal/chat"
)

func woken(_ *world, o *Options, e *Endpoint) {
	o.FollowUp, o.Turns, e.Woken = 6*time.Second, 3, true
}

// lasts waits in silence, and checks when the wake ends.
func (w *world) lasts(least, most time.Duration) {
	w.t.Helper()
	if w.wait(least); w.over() {
		w.t.Errorf("the wake ended within %v", least)
	}
	if w.wait(most - least); !w.over() {
		w.t.Errorf("the wake outlasted %v", most)
	}
}

const replyTime = 12*wordTime + 500*time.Millisecond

func TestWhatEndsAWake(t *testing.T) {
	for name, script := range map[string]func(*world){
		"silence": func(w *world) { w.lasts(9*time.Second, 11*time.Second) },
		"the window": func(w *world) {
			w.say("hello?")
			w.lasts(replyTime+5*time.Second, replyTime+7*time.Second)
		},
		"the turns": func(w *world) {
			w.ask("first?")
			w.ask("second?")
			w.say("third?")
			w.lasts(replyTime-time.Second, replyTime+time.Second)
		},
		"goodbye": func(w *world) {
			w.say("okay, goodbye")
			w.lasts(400*time.Millisecond, 1500*time.Millisecond)
			w.expect(">okay, goodbye", "Goodbye.")
		},
		"not the wake word again": func(w *world) {
			w.ask("first?")
			w.ask("second?")
			w.say("hey")
			w.keys <- struct{}{}
			w.ask("third?")
			w.expect(">first?", answer, ">second?", answer, ">third?", answer)
			w.lasts(time.Second, 3*time.Second)
		},
		"a microphone that stops in mid-sentence": func(w *world) {
			w.say("turn off the lamp")
			w.wait(100 * time.Millisecond)
			time.Sleep(4 * time.Second)
			if w.expect(); !w.over() {
				w.t.Error("it is still listening")
			}
		},
		"speech that never does": func(w *world) {
			w.say(numbered(240))
			if w.expect(); !w.over() {
				w.t.Error("it is still listening")
			}
		},
	} {
		t.Run(name, func(t *testing.T) { converse(t, woken, script) })
	}
}

func TestZeroLiftsTheBounds(t *testing.T) {
	converse(t, func(_ *world, _ *Options, e *Endpoint) { e.Woken = true }, func(w *world) {
		for range 10 {
			w.ask("again?")
		}
		if w.wait(5 * time.Minute); w.over() {
			t.Error("the wake ended")
		}
		if time.Sleep(micGone + time.Second); !w.over() {
			t.Error("a dead device keeps its wake")
		}
	})
}

func TestAPauseRunsOnWhenTheMicrophoneStops(t *testing.T) {
	converse(t, woken, func(w *world) {
		w.unfinished = true
		w.say("well")
		w.wait(time.Second)
		time.Sleep(time.Second)
		w.expect(">well")
	})
}

func TestWhatIsNotForTheAssistantLeavesNoTrace(t *testing.T) {
	for _, firstToken := range []time.Duration{100 * time.Millisecond, 1200 * time.Millisecond} {
		converse(t, woken, func(w *world) {
			w.say("hello?")
			w.wait(replyTime + time.Second)
			w.firstToken = firstToken
			w.say("television")
			w.wait(2 * time.Second)
			w.ask("sure?")
			w.expectPrompt("hello?", answer, "sure?")
			if slices.Contains(w.learnt, "television") || len(all[Timing](w)) != 2 || len(all[Error](w)) > 0 {
				t.Error(w.events)
			}
		})
	}
	converse(t, woken, func(w *world) {
		w.say("hello?")
		w.wait(replyTime + 3*time.Second)
		w.say("television")
		w.lasts(time.Second, 4*time.Second) // the window was not opened again
	})
}

func TestALateEchoIsNoTurnButAnAnswerInItsWordsIs(t *testing.T) {
	for said, c := range map[string]struct {
		after time.Duration
		turns int
	}{answer: {3 * time.Second, 1}, "eleven twelve": {0, 1}, "eight nine ten eleven twelve": {300 * time.Millisecond, 1}, "ten eleven twelve": {time.Second, 2}, "six": {0, 2}} {
		converse(t, woken, func(w *world) {
			for w.say("hello?"); len(all[Assistant](w)) == 0; {
				w.wait(frameTime)
			}
			w.wait(c.after)
			if w.ask(said); len(all[User](w)) != c.turns {
				t.Errorf("%q after %v: %v", said, c.after, all[User](w))
			}
		})
	}
}

func TestHistoryOutlastsAWakeUntilItExpiresOrIsErased(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{t: t, commands: map[string]*chat.Command{"forget": {Erases: func(string) bool { return true }}}}
		parts, options := Parts{Model: w, Persona: w, Memory: w, Report: func(Event) {}, Erasures: new(Erasures)}, Options{PromptTokens: 4000, Expiry: time.Hour}
		here, there := New(parts, options), New(parts, options)
		turn := func(c *Conversation, text string) {
			lines := make(chan string, 1)
			lines <- text
			close(lines)
			c.Hold(context.Background(), Endpoint{Lines: lines, Speaker: new(audio.Player)})
		}
		turn(here, "a")
		turn(there, "b")
		turn(here, "c")
		w.expectPrompt("a", answer, "c")
		time.Sleep(2 * time.Hour)
		turn(here, "d")
		w.expectPrompt("d")
		turn(there, "forget")
		turn(here, "e")
		w.expectPrompt("e")
		if here.Learn(context.Background()); !slices.Equal(w.learnt, []string{"e"}) {
			t.Error(w.learnt)
		}
	})
}
