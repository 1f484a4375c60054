package tts

import (
	"slices"
	"strings"
	"testing"
	"time"

	"voiceloop/audio"
	"voiceloop/models"
	"voiceloop/stt"
)

func TestPhonemes(t *testing.T) {
	for _, c := range [][3]string{
		{"a", "Hello, world! The bottle; a button.", "həlˈO, wˈɜɹld! ðə bˈɑTᵊl; ə bˈʌtn."},
		{"b", "Go there?", "ɡˌQ ðˈɛː?"},
	} {
		if got := must(LanguageOf(c[0]).phonemes(c[1])); got != c[2] {
			t.Errorf("%q gave %q", c[1], got)
		}
	}
}

func TestNoSymbolIsLostAtTheModelsLimit(t *testing.T) {
	v := voice(t, "af_heart")
	for _, length := range []int{509, 510, 511} {
		for _, unit := range []string{"həlˈO ", "lɑ"} {
			phonemes := string([]rune(strings.Repeat(unit, length))[:length])
			var kept string
			for _, piece := range pieces(phonemes) {
				must(v.engine.plan(t.Context(), v.engine.feed(piece, v.styles, 1)))
				kept += piece
			}
			if strings.ReplaceAll(kept, " ", "") != strings.ReplaceAll(phonemes, " ", "") {
				t.Errorf("%d symbols became %q", length, kept)
			}
		}
	}
}

// silences returns the time before the first sound, and the gaps of 50 ms or more after it.
func silences(samples []float32) (lead time.Duration, gaps []time.Duration) {
	last := -1
	for i, sample := range samples {
		if max(sample, -sample) < 0.003 {
			continue
		}
		if gap := audio.Duration(i-last, audio.SpeakerRate); last < 0 {
			lead = gap
		} else if gap >= 50*time.Millisecond {
			gaps = append(gaps, gap)
		}
		last = i
	}
	return lead, gaps
}

func TestSoundStartsAtOnceWithCommaLengthGaps(t *testing.T) {
	var clip audio.Clip
	must(0, voice(t, "af_heart").Say(t.Context(), "Well, yes, I think so.", &clip))
	if lead, gaps := silences(clip.Samples); lead > 50*time.Millisecond || len(gaps) == 0 || slices.Max(gaps) > 300*time.Millisecond {
		t.Errorf("sound after %v, with gaps of %v", lead, gaps)
	}
}

func TestStreamedTextIsHeardAsWritten(t *testing.T) {
	whisper := must(stt.Open(must(engine().store.Whisper(t.Context(), "base")), "en", budget))
	const text = "Pi is 3.14 and it costs $100,000."
	for _, name := range usualVoices {
		words := make(chan string, len(text))
		for _, letter := range text {
			words <- string(letter)
		}
		close(words)
		var clip audio.Clip
		must(0, voice(t, name).Speak(t.Context(), words, &clip))
		heard := must(whisper.Transcribe(t.Context(), audio.Resample(clip.Samples, audio.SpeakerRate, audio.MicRate)))
		if !strings.Contains(heard, "3.14") || !strings.Contains(heard, "$100,000") {
			t.Errorf("%s was heard as %q", name, heard)
		}
	}
}

func TestEveryVoiceSpeaks(t *testing.T) {
	greetings := map[string]string{"en": "Good day.", "es": "Buenos días.", "fr": "Bonne journée.", "hi": "नमस्ते।", "it": "Buona giornata.",
		"ja": "こんにちは。", "pt": "Bom dia.", "zh": "你好吗？"}
	names, _ := models.Voices()
	for _, name := range names {
		var clip audio.Clip
		must(0, must(engine().Voice(t.Context(), name, Options{Speed: 1, Exact: true})).Say(t.Context(), greetings[LanguageOf(name).Code], &clip))
		if length := clip.Lead(); length < 300*time.Millisecond || length > 2*time.Second || !(audio.Level(clip.Samples) > 0.01) {
			t.Errorf("%s gave %v of sound at %v", name, length, audio.Level(clip.Samples))
		}
	}
}
