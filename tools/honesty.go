package tools

import "regexp"

// A claim to have done something is made in the first so many bytes of a reply. After that it is a story, or advice.
const claimWithin = 200

var (
	claim = regexp.MustCompile(`(?i)(?:(?:\bI(?:['’]ve| have|['’]m| am)? (?:now |just |already )?|^\W*(?:(?:ok|okay|sure|alright|done)\W+)*)` +
		`(?:turn|switch|(?:un)?lock|dimm|open|clos|sett|start|stopp)(?:ed|ing)|\bI(?:['’]ve| have|['’]ll| will) (?:now |just )?(?:turn|switch|set|(?:un)?lock|dim|open|close)) ([^.!?]*)`)
	admits   = regexp.MustCompile(`(?i)\b(?:can['’]?t|cannot|couldn['’]?t|could not|don['’]?t (?:see|know|have)|do not (?:see|know|have)|unable|not able|not sure|there is no|there['’]s no)\b`)
	question = regexp.MustCompile(`^[^.!]*\?\s*$`)
)

// honesty keeps back a model's words for as long as they may be a claim to have done something.
type honesty struct {
	say func(string) error
	// mentions says whether some words are about the home.
	mentions func(string) bool
	// ordered says that the person gave an order, so that a short reply is a claim unless it is a question or a refusal.
	ordered bool
	text    string
	passed  int
}

// claims says whether the text has the form of a claim, and whether that is about the home.
func (h *honesty) claims() (form, home bool) {
	for _, g := range claim.FindAllStringSubmatch(h.text[:min(len(h.text), claimWithin)], -1) {
		form, home = true, home || h.mentions(g[1])
	}
	return form, home
}

func (h *honesty) write(piece string) error {
	h.text += piece
	if form, home := h.claims(); home || (form || h.ordered) && len(h.text) < claimWithin {
		return nil
	}
	return h.pass()
}

func (h *honesty) pass() error {
	rest := h.text[h.passed:]
	h.passed = len(h.text)
	return h.say(rest)
}

// end deals with what was kept back, once it is known that nothing was done.
func (h *honesty) end() error {
	switch _, claimed := h.claims(); {
	case h.passed == len(h.text):
		return nil
	case !claimed && (!h.ordered || admits.MatchString(h.text) || question.MatchString(h.text)):
		return h.pass()
	case h.passed > 0:
		return h.say("… Sorry, I haven't really changed anything.")
	}
	return h.say("I haven't changed anything. Tell me the name of the thing, and what to do with it.")
}
