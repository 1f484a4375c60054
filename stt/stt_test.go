package stt_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"voiceloop/audio"
	"voiceloop/internal/rig"
	"voiceloop/stt"
	"voiceloop/turn"
)

func TestHearsARealPerson(t *testing.T) {
	module := rig.Must(exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/ggerganov/whisper.cpp/bindings/go").Output())
	got := rig.Heard(t, rig.Must(audio.ReadWAV(filepath.Join(strings.TrimSpace(string(module)), "samples", "jfk.wav"))))
	if want := "and so my fellow americans ask not what your country can do for you ask what you can do for your country"; got != want {
		t.Errorf("heard %q", got)
	}
}

func TestSaysThingsAsOftenAsTheyWereSaid(t *testing.T) {
	for _, text := range []string{"Yes.", "Okay.", "Stop.", "Thank you.", "No, no, no.", "Tell me a story."} {
		for _, voice := range []string{"af_heart", "am_michael"} {
			clip := rig.Said(t, voice, text)
			got := rig.Heard(t, slices.Concat(make([]float32, 4000), clip, make([]float32, 800)))
			if got != turn.Plain(text) && got != "ok" {
				t.Errorf("%s said %q; heard %q", voice, text, got)
			}
		}
	}
}

func TestNoiseHasNoWords(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, level := range []float64{0, 0.01, 0.2} {
		noise := make([]float32, audio.MicRate)
		for i := range noise {
			noise[i] = float32(level * random.NormFloat64())
		}
		if got := rig.Heard(t, noise); got != "" {
			t.Errorf("heard %q in noise at %v", got, level)
		}
	}
}

func TestWorksAfterACancellation(t *testing.T) {
	model, clip := rig.Whisper(), rig.Said(t, "af_heart", "Open the window.")
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err := model.Transcribe(ctx, slices.Repeat(clip, 20)); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	if got := rig.Heard(t, clip); got != "open the window" {
		t.Errorf("heard %q", got)
	}
}

func TestRefusesWhatItCannotUse(t *testing.T) {
	junk := filepath.Join(t.TempDir(), "junk.bin")
	if err := os.WriteFile(junk, []byte("not a model"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := stt.Open(junk, "en", rig.Budget); err == nil || !strings.Contains(err.Error(), junk) {
		t.Errorf("got %v", err)
	}
	if _, err := stt.Open(rig.Must(rig.Store().Whisper(t.Context(), "base")), "klingon", rig.Budget); err == nil || !strings.Contains(err.Error(), "klingon") {
		t.Errorf("got %v", err)
	}
}

func TestBuildUsesVectorInstructions(t *testing.T) {
	if len(stt.Instructions()) == 0 {
		t.Error("ggml was built without them")
	}
}

func TestNamesAreSpeltAsExpected(t *testing.T) {
	clip := rig.Said(t, "am_michael", "Turn on John's lamp in the hall.")
	if got := rig.Must(rig.Whisper().Expecting(t.Context(), clip, "Hall Light, Jon's Lamp, Jon's Heater.")); !strings.Contains(got, "Jon's") || !strings.HasPrefix(got, "Turn on") {
		t.Error(got)
	}
}
