package stt

import (
	"testing"

	whisper "github.com/ggerganov/whisper.cpp/bindings/go"
)

func TestCaptionsAreNotWords(t *testing.T) {
	for text, want := range map[string]string{
		" *Loud music*": "", " [BLANK_AUDIO]": "", " (coughs) ...": "", " ♪ la la ♪": "", " - (sighs) Hello [noise] there.": "Hello there.",
	} {
		if got := clean(text); got != want {
			t.Errorf("%q gave %q", text, got)
		}
	}
}

func TestLoop(t *testing.T) {
	for text, want := range map[string]int{"xababab": 2, "abcdefabcdef": 6, "aaaaaa": 1, "aaa": 0, "abcabc": 0, "Ababa.": 0} {
		if got := loop(tokens(text)); got != want {
			t.Errorf("%q has the period %d", text, got)
		}
	}
}

func tokens(text string) (all []whisper.Token) {
	for _, letter := range text {
		all = append(all, whisper.Token(letter))
	}
	return all
}
