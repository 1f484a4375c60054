package speaker

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"voiceloop/audio"
	"voiceloop/internal/chat"
	"voiceloop/internal/rig"
)

// The values are the largest of those that Resemblyzer 0.1.4 gives for this signal, on PyTorch and librosa.
func TestTheEncoderAgreesWithItsReference(t *testing.T) {
	clip := make([]float32, 160*stretch)
	for i := 400; i < len(clip)-400; i++ {
		s := float64(i) / audio.MicRate
		clip[i] = float32(0.05*math.Sin(2*math.Pi*(120*s+20*s*s))*(1+math.Sin(2*math.Pi*3*s)) + 0.02*math.Sin(2*math.Pi*(900*s+300*s*s)))
	}
	e := rig.Must(Open(t.Context(), rig.Store()))
	got := rig.Must(e.read(t.Context(), e.bank.Powers(clip)))[0]
	for i, want := range map[int]float32{124: 0.2663, 138: 0.2478, 133: 0.2153, 224: 0.2082, 9: 0.1974, 180: 0.1903, 87: 0.1836, 161: 0.1813, 16: 0.1715, 13: 0.1671} {
		if math.Abs(float64(got[i]-want)) > 0.0005 {
			t.Errorf("value %d is %v, not %v", i, got[i], want)
		}
	}
	if sample := rig.Must(e.Encode(t.Context(), make([]float32, audio.MicRate))); sample.Print != nil {
		t.Error("silence has a voice")
	}
}

// like returns speech that is so alike to the first person's print, and not at all to the others'.
func like(likeness float64, length time.Duration) Sample {
	p := make(Print, width)
	p[0], p[width-1] = float32(likeness), float32(math.Sqrt(1-likeness*likeness))
	return Sample{Print: p, Length: length}
}

func person(name string, at int, limit chat.Level) Person {
	p := make(Print, width)
	p[at] = 1
	return Person{name, limit, p}
}

func TestEvidenceGathersButNeverLiftsAStranger(t *testing.T) {
	roster := Roster{person("Ana", 0, chat.Owner), person("Ben", 1, chat.Family)}
	level := func(m match) chat.Level { return roster.who(m, 0.7, chat.Owner).Level }
	sure, word := roster.match(like(0.88, 3*time.Second), match{}), like(0.71, 600*time.Millisecond)
	if level(sure) != chat.Owner || level(roster.match(word, match{})) != chat.Guest || level(roster.match(word, sure)) != chat.Trusted ||
		level(roster.match(like(0.95, 500*time.Millisecond), match{})) != chat.Trusted {
		t.Error(sure, roster.match(word, sure))
	}
	rapid.Check(t, func(t *rapid.T) {
		length := time.Duration(rapid.IntRange(100, 8000).Draw(t, "ms")) * time.Millisecond
		limit, m := chat.Level(rapid.IntRange(0, 3).Draw(t, "limit")), roster.match(like(rapid.Float64Range(0, 1).Draw(t, "likeness"), length), sure)
		if stranger := roster.match(like(rapid.Float64Range(0, 0.695).Draw(t, "stranger"), length), sure); level(stranger) > chat.Guest {
			t.Fatal(stranger.odds)
		}
		if who := roster.who(m, 0.7, limit); who.Level > limit || who.Confidence < 0 || who.Confidence > 1 || (who.Name != "") != (who.Confidence >= 0.7) {
			t.Fatal(who)
		}
	})
}

func TestAFileThatCannotBeReadMakesEveryoneAGuest(t *testing.T) {
	h := &Household{File: File(filepath.Join(t.TempDir(), "speakers.json"))}
	rig.Must(0, h.File.Update(func(Roster) (Roster, error) { return Roster{person("Ana", 0, chat.Owner)}, nil }))
	whole := string(rig.Must(os.ReadFile(string(h.File))))
	if !strings.HasPrefix(whole, `{"version":1,"encoder":"resemblyzer-ge2e-1","people":[{"name":"Ana","cap":"owner","print":[1,0,`) || rig.Must(os.Stat(string(h.File))).Mode() != 0o600 {
		t.Error(whole[:100])
	}
	for text, cause := range map[string]string{whole[:200]: "damaged", strings.Replace(whole, "ge2e-1", "other", 1): "made by the encoder", strings.Replace(whole, ":1,", ":2,", 1): "newer"} {
		rig.Must(0, os.WriteFile(string(h.File), []byte(text), 0o600))
		l := h.Listener(chat.Owner, chat.Owner)
		who, _, err := l.Identify(context.Background(), nil)
		if err == nil || !strings.Contains(err.Error(), cause) || who.May(chat.Family) || l.Typist().May(chat.Family) ||
			h.File.Update(func(r Roster) (Roster, error) { return r, nil }) == nil {
			t.Error(who, err)
		}
	}
}
