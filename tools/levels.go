package tools

import (
	"slices"

	"voiceloop/home"
	"voiceloop/internal/chat"
)

// levelOf returns the highest level whose globs have any of a thing's names, or else usual.
func (b *Box) levelOf(usual chat.Level, names ...string) chat.Level {
	for level, globs := range slices.Backward(b.Levels[:]) {
		if matches(globs, names) {
			return chat.Level(level)
		}
	}
	return usual
}

// entityLevel is the level that it takes to change a thing, or to ask about it.
func (b *Box) entityLevel(e *home.Entity) chat.Level {
	if domain := e.Domain(); domain == "light" || domain == "media_player" || domain == "weather" || domain == "switch" && lightName.MatchString(e.Names[0]) {
		return b.levelOf(chat.Guest, e.ID)
	}
	return b.levelOf(chat.Family, e.ID)
}

func (s *Session) sees(e *home.Entity) bool { return s.who.May(s.entityLevel(e)) }

// permit refuses a speaker who is below a level.
func (s *Session) permit(level chat.Level) verdict {
	switch {
	case s.who.May(level):
		return verdict{}
	case s.who.Name == "":
		return verdict{need: refusal, reason: "That takes the " + level.String() + " level, and I'm not sure enough who you are."}
	}
	return verdict{need: refusal, reason: "That takes the " + level.String() + " level, and I have you at " + s.who.Level.String() + "."}
}

// judge is the policy check for a speaker. A level adds to what an action needs, and never takes from it.
func (s *Session) judge(actions []home.Action) verdict {
	catalogue, _ := s.catalogue()
	level := chat.Guest
	for _, a := range s.current(actions) {
		for _, e := range catalogue.Touched(a.Entities) {
			level = max(level, s.entityLevel(e))
		}
	}
	return s.permit(level).and(s.Box.judge(actions))
}
