package soul

import (
	"os"
	"path/filepath"
	"strings"

	"voiceloop/internal/chat"
)

// A person's facts stand under saidBy and their name. In another program's file, the rest of ours stand under ourHeading.
const saidBy, ourHeading = "Said by ", "Learnt by voice"

// As returns the memory as one speaker may use it.
func (m *Memory) As(who chat.Who) *Memory { return &Memory{m.files, who} }

// speakerOf returns whose facts stand under a heading, or "".
func speakerOf(heading string) string {
	if len(heading) > len(saidBy) && strings.EqualFold(heading[:len(saidBy)], saidBy) {
		return heading[len(saidBy):]
	}
	return ""
}

// borrowed says whether the file is an OpenClaw workspace's, whose own lines are never changed.
func (f *files) borrowed() bool {
	for _, name := range others {
		if _, err := os.Stat(filepath.Join(filepath.Dir(f.path), name)); err == nil {
			return true
		}
	}
	return false
}

// heading is where the speaker's new facts go, or "" for none in particular.
func (m *Memory) heading() string {
	if m.who.Name != "" {
		return saidBy + m.who.Name
	} else if m.borrowed() {
		return ourHeading
	}
	return ""
}

// own says whether a line is the speaker's.
func (m *Memory) own(l line) bool {
	if l.speaker != "" {
		return strings.EqualFold(l.speaker, m.who.Name)
	}
	return m.who.Name == "" || m.who.Head
}

// hears says whether the speaker may be told a line.
func (m *Memory) hears(l line) bool { return !m.who.Limited || m.who.Remembered() && m.own(l) }

// changes returns the test for the lines that the speaker may take out, of those that pass among.
func (m *Memory) changes(among func(line) bool) func(line) bool {
	borrowed := m.borrowed()
	return func(l line) bool {
		return m.hears(l) && among(l) && (!borrowed || l.speaker != "" || l.heading == ourHeading)
	}
}
