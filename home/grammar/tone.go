package grammar

import "slices"

// These judge sentences that Parse does not take.

var (
	hedge = frame(`(?:.* )?(?:not|never|no need|without|if|unless|when|whenever|until|once|after|before|later|tomorrow|tonight|yesterday|earlier|at \d+|\d+ (?:am|pm|a m|p m)|o'clock|@|` +
		`every (?:day|night|morning|evening)|(?:i|we|he|she|they|you|someone|somebody) (?:\w+ )?(?:\w+ed|left|set|shut|put|said|told)|should|remind) .*|` +
		`(?:is|are|was|were|did|does|do i|has|have|what|why|how|who|which|where|can i|will it) .*`)
	controlling = frame(`(?:turn|switch|lock|unlock|dim|brighten|shut|activate|deactivate|arm|disarm) .+`)
)

// Hedged says whether text is a negation, a question, a condition, a report or about another time: no reason to act now.
func Hedged(text string) bool {
	g := read(text).match(padded)
	return g != nil && g[2].match(hedge) != nil
}

// Orders says whether text sounds like a command for the home, even if Parse cannot read it.
func (x *Index) Orders(text string) bool {
	g := read(text[:min(len(text), longestSentence)]).match(padded)
	if g == nil {
		return false
	}
	w := g[2]
	first, n := lookUp(w)
	const longestOrder, objectWithin = 14, 4 // words
	switch {
	case len(w) > longestOrder, w.has("into", "topic", "subject"):
		return false
	case w.match(controlling) != nil && w.has("on", "off", "up", "down", "the", "my"):
		return true
	}
	// "Make a list of birds" is none, whatever lists the home has.
	return (first.role == "verb" || first.role == "more" || first.role == "way") && !w[n:min(len(w), n+1)].has("a", "an", "me", "us", "some") &&
		x.mentions(w[n:min(len(w), n+objectWithin)])
}

// Mentions says whether text has a word for something that can be controlled, or a pronoun that could be one.
func (x *Index) Mentions(text string) bool {
	w := read(text)
	return x.mentions(w) || w.has("it", "them", "light", "lamp", "on", "off")
}

func (x *Index) mentions(w words) bool {
	return slices.ContainsFunc(w, func(one word) bool {
		_, plain := lexicon[one.text]
		return one.text == "timer" || x.controlled[one.text] && !plain && !one.numeric && len(one.text) > 1 && !common[one.text]
	})
}

var (
	takenBack = frame(`(?:(?:oh|oop|wait|no|nope|actually|sorry) )*(?:no|nope|do not|do not do (?:it|that)|not that|not that 1|cancel|cancel that|never mind|nevermind|undo|undo that) (?:wait |no )*`)
	goingOn   = frame(`(?:in|on|at|to|by|for|of|if|when|whenever|once|unless|after|before|until|and|then|but|except|apart|only|later|tomorrow|tonight|every|no|not|i mean|i meant|actually|sorry|wait) .*`)
)

// TakesBack says whether text, said just after a command, only withdraws it.
func TakesBack(text string) bool { return read(text).match(takenBack) != nil }

// GoesOn says whether text, said just after a command, is more of that sentence.
func GoesOn(text string) bool { return read(text).match(goingOn) != nil }
