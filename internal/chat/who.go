package chat

import (
	"fmt"
	"slices"
	"strings"
)

// Level is what a person may do. Each includes those below it.
type Level int

// The levels.
const (
	Guest Level = iota
	Family
	Trusted
	Owner
)

// Levels are their names.
var Levels = []string{"guest", "family", "trusted", "owner"}

func (l Level) String() string { return Levels[l] }

// Set reads a level's name.
func (l *Level) Set(name string) error {
	at := slices.Index(Levels, strings.ToLower(strings.TrimSpace(name)))
	if at < 0 {
		return fmt.Errorf("there is no level %q; they are %s", name, strings.Join(Levels, ", "))
	}
	*l = Level(at)
	return nil
}

// Type makes it a flag's value.
func (*Level) Type() string { return "level" }

// MarshalText gives its name.
func (l Level) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// UnmarshalText reads its name.
func (l *Level) UnmarshalText(name []byte) error { return l.Set(string(name)) }

// Who is what is known of a turn's speaker. The zero value is anybody, in a household without levels.
type Who struct {
	// Name is empty unless the voice is known well enough.
	Name       string
	Confidence float64
	// Limited says that levels are on, and so that Level counts.
	Limited bool
	Level   Level
	// Head says that it is an owner, whose memory includes what stands under nobody's name.
	Head bool
	// Other says that it is plainly not the voice of the turn before.
	Other bool
}

// May says whether they have a level.
func (w Who) May(level Level) bool { return !w.Limited || w.Level >= level }

// Remembered says whether they have a memory to hear and to change.
func (w Who) Remembered() bool { return !w.Limited || w.Level > Guest && (w.Name != "" || w.Head) }

// Audience is the same for those who may see each other's turns. A guest's is empty, and anyone may see theirs.
func (w Who) Audience() string {
	switch {
	case !w.Limited:
		return "anybody"
	case w.Level == Guest:
		return ""
	case w.Name != "":
		return "named " + w.Name
	}
	return w.Level.String()
}
