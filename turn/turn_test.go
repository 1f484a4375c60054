package turn

import (
	"slices"
	"testing"
	"time"
)

func TestGrace(t *testing.T) {
	for want, texts := range map[time.Duration][]string{
		longGrace:   {"We could go to the.", "Lisbon or?", "It broke, and, um...", "Could you", "I wonder if I"},
		shortGrace:  {"A group of.", "Can you tell me?", "Turn on.", "The oldest...", "It means."},
		breathGrace: {"Last summer we drove to Spain.", "Hello. I've been cooking all day"},
		0:           {"How are you?", "Thank you.", "What is that?", "Turn it on.", "Tell me a joke.", "Who is he?", "How many legs does it have?", "Do you know where he is?", "I'd like a large coffee.", "We drove to Spain. Is it far?", "I see.", "", "Wie spät ist es?"},
	} {
		for _, text := range texts {
			if got := Grace(text); got != want {
				t.Errorf("%q waits %v, want %v", text, got, want)
			}
		}
	}
}

func TestWhatWordsOverAReplyMean(t *testing.T) {
	for text, want := range map[string][2]bool{
		"Mm-hmm.": {true, false}, "Mhm": {true, false}, "Uh-huh, yeah.": {true, false}, "I see.": {true, false},
		"Stop!": {false, true}, "OK, that's enough, thanks.": {false, true}, "Never mind.": {false, true},
		"No.": {}, "Stop the timer.": {}, "Yes, but why?": {}, "Mum": {}, "": {},
	} {
		if got := [2]bool{IsBackchannel(text), IsStop(text)}; got != want {
			t.Errorf("%q: backchannel and stop are %v", text, got)
		}
	}
	if !IsEcho("Is Paris.", "The capital is Paris, of") || IsEcho("is Par", "The capital is Paris") {
		t.Error("an echo is a run of whole words")
	}
}

func TestAfterWake(t *testing.T) {
	for text, want := range map[string]string{
		"Hey Jarvis, what's up?": "what's up?", "Um, hey, Jarvus. Lights": "Lights", "HEY JAR VIS": "",
		"Hey Travis, hello": "-", "I told him to say hey Jarvis": "-", "Jarvis": "-", "": "-",
	} {
		if rest, woken := AfterWake(text, "hey jarvis"); woken != (want != "-") || woken && rest != want {
			t.Errorf("%q: %q, %v", text, rest, woken)
		}
	}
}

func TestJoin(t *testing.T) {
	if got := Join("I live in.", "", "Leeds.", "Do you?"); got != "I live in Leeds. Do you?" {
		t.Errorf("got %q", got)
	}
}

func TestTrackerEndsSpeechByLevelOrProbability(t *testing.T) {
	var tracker Tracker
	for i, step := range []struct {
		level, probability float32
		want               bool
	}{{0.3, 0.4, false}, {0.3, 0.6, true}, {0.3, 0.4, true}, {0.001, 0.9, false}, {0.02, 0.9, true}, {0.3, 0.3, false}, {0.3, 0.4, false}} {
		if got := tracker.Voiced([]float32{step.level}, step.probability); got != step.want {
			t.Errorf("frame %d is %v", i, got)
		}
	}
}

func TestQuietest(t *testing.T) {
	loud := slices.Repeat([]float32{0.5}, 8000)
	if got := Quietest(slices.Concat(loud, make([]float32, 1600), loud)); got != 8800 {
		t.Errorf("got %d", got)
	}
}

func TestFarewells(t *testing.T) {
	for said, want := range map[string]string{"Goodbye.": "Goodbye.", "OK, thanks, bye!": "Goodbye.", "That's all, thank you.": "All right.", "No thanks.": "All right.",
		"Good night.": "Good night.", "Thank you.": "", "No.": "", "That's all?": "", "How do I say goodbye in French?": "", "That's all wrong.": ""} {
		if got := Farewell(said); got != want {
			t.Errorf("%q gave %q", said, got)
		}
	}
}

func TestAskingWhatSomethingIsLikeIsWhole(t *testing.T) {
	if Grace("What is the weather like?") != 0 || Grace("Tell me about something like") == 0 {
		t.Error("only the second dangles")
	}
}
