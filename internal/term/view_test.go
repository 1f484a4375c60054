package term

import (
	"strings"
	"testing"

	"github.com/mattn/go-runewidth"

	"voiceloop/loop"
)

func shown(v *View) string {
	var out strings.Builder
	v.Out = &out
	for _, event := range []loop.Event{loop.Ready{}, loop.State{State: loop.Listening}, loop.Level{Level: 0.1},
		loop.Partial{Role: "user", Text: strings.Repeat("日本語 ", 20) + "newest"}, loop.User{Text: "Hi\x1b[2J\nthere"},
		loop.Timing{FirstAudio: 310}, loop.Assistant{Text: "Hello", Interrupted: true}} {
		v.Show(event)
	}
	v.Close()
	return out.String()
}

func TestPlainLinesHoldNoControlCodes(t *testing.T) {
	if got := shown(&View{}); got != "Listening\nYou: Hi [2J there\nAssistant: Hello (310 ms; interrupted)\n" {
		t.Errorf("got %q", got)
	}
}

func TestJSONLines(t *testing.T) {
	lines := strings.Split(shown(&View{JSON: true}), "\n")
	if len(lines) != 6 || lines[0] != `{"event":"ready"}` || lines[4] != `{"event":"assistant","text":"Hello","interrupted":true}` {
		t.Errorf("got %q", lines)
	}
}

func TestTheLiveLineFitsAndIsTakenAway(t *testing.T) {
	got := shown(&View{Width: func() int { return 40 }})
	for line := range strings.SplitSeq(got, "\r\x1b[K") {
		if strings.HasPrefix(line, "listening") && runewidth.StringWidth(line) >= 40 || strings.Contains(line, "\x1b") {
			t.Errorf("drew %q", line)
		}
	}
	if !strings.Contains(got, "▮") || !strings.Contains(got, "newest") || !strings.HasSuffix(got, "\r\x1b[K") {
		t.Errorf("got %q", got)
	}
}
