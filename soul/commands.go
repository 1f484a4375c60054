package soul

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"voiceloop/internal/chat"
)

const opening = `(?i)^(?:(?:ok|okay|oh|and|also|now|hey|please)\W+)*((?:can|could|would|will) you |i want you to )?(?:please\W+)?`

var (
	rememberPattern = regexp.MustCompile(opening + `(?:remember|(?:don['’]?t|do not) forget)\W+(that\W+|this[:,.]\s*)?(.*?)(?:,? please)?([.!?]*)$`)
	forgetPattern   = regexp.MustCompile(opening + `forget\W+(.*?)(?:,? please)?[.!?]*$`)
	// "Remember when we…" asks, and does not tell.
	recalling     = regexp.MustCompile(`(?i)^(?:when|what|where|who|how|why|which|if|whether|the time|me|that|this|it)\b`)
	everything    = regexp.MustCompile(`^(?:everything|it all|all)(?: (?:you know|you remember|i told you))?(?: about me)?$`)
	lastThing     = regexp.MustCompile(`^(?:that|what i just (?:said|told you))$`)
	aboutOneself  = regexp.MustCompile(`^(?:about )?(?:that|my|i|what|where|when)\b`)
	yes           = regexp.MustCompile(`^(?:(?:yes|yeah|yep|sure|ok|okay|please|do|it|go ahead|forget (?:it|that)|correct|that's right|thanks)(?: |$))+$`)
	no            = regexp.MustCompile(`^(?:no|nope|do not|keep|cancel|never ?mind)\b`)
	questionWords = regexp.MustCompile(`\b(?:where|when|who|how|you|know|told|said|fact|ever|everything)\b`)
)

// Command returns the answer to "remember…" or "forget…", and nil for anything else. It changes nothing.
func (m *Memory) Command(text string, who chat.Who) *chat.Command {
	command := m.As(who).command(oneLine(text))
	if command != nil && !who.Remembered() {
		return &chat.Command{Say: "I keep memories only for the household, and only when I am sure of the voice."}
	}
	return command
}

func (m *Memory) command(text string) *chat.Command {
	if g := rememberPattern.FindStringSubmatch(text); g != nil {
		asks := g[2] == "" && (recalling.MatchString(g[3]) || strings.Contains(g[4], "?")) || g[1] == "" && strings.Contains(g[4], "?")
		if asks || len(words(g[3])) < 2 {
			return nil
		} else if len(g[3]) > longestFact {
			return &chat.Command{Say: "That is too long to remember. Tell me one thing at a time."}
		}
		return &chat.Command{Say: "I'll remember that.", Do: func() error { return m.Remember(sentence(g[3])) }}
	}
	if g := forgetPattern.FindStringSubmatch(text); g != nil {
		return m.forgetCommand(strings.Join(words(g[2]), " "))
	}
	return nil
}

func sentence(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + strings.TrimRight(text[size:], ". ") + "."
}

func (m *Memory) forgetCommand(query string) *chat.Command {
	facts, replaced, err := m.All()
	if m.who.Name != "" && everything.MatchString(query) { // which is about them, even while anyone may hear anything
		m = m.As(chat.Who{Name: m.who.Name, Head: m.who.Head, Limited: true, Level: chat.Family})
		facts, replaced, err = m.All()
	}
	if err != nil {
		return &chat.Command{Do: func() error { return err }}
	}
	switch {
	case everything.MatchString(query):
		return m.confirm("Shall I forget everything I know about you?", slices.Concat(facts, replaced), func(string) bool { return true })
	case lastThing.MatchString(query) && len(facts) > 0:
		facts = facts[len(facts)-1:]
	default:
		if facts = Find(query, facts); facts == nil {
			facts = Find(query, replaced)
		}
	}
	switch {
	case len(facts) > 0:
		const mostRead = 3
		facts = facts[:min(len(facts), mostRead)]
		return m.confirm(fmt.Sprintf("You told me: %s Shall I forget that?", strings.Join(facts, " ")), facts, mentions(strings.Join(facts, " ")))
	case aboutOneself.MatchString(query):
		// It may have been said a moment ago, and not yet learnt.
		return &chat.Command{Say: "I have nothing like that saved.", Erases: mentions(query)}
	}
	return nil // as in "forget it"
}

func mentions(text string) func(said string) bool {
	return func(said string) bool { return shared(topics(text), topics(said)) > 0 }
}

func (m *Memory) confirm(question string, facts []string, erases func(string) bool) *chat.Command {
	return &chat.Command{Say: question, Next: func(answer string) *chat.Command {
		switch answer = strings.Join(words(answer), " "); {
		case yes.MatchString(answer):
			return &chat.Command{Say: "It's forgotten.", Do: func() error { return m.Forget(facts...) }, Erases: erases}
		case no.MatchString(answer):
			return &chat.Command{Say: "All right, I'll keep it."}
		}
		return nil
	}}
}

// Find returns those of facts that match query best, if they have more than half of its words.
func Find(query string, facts []string) (best []string) {
	wanted := topics(questionWords.ReplaceAllString(strings.ToLower(query), ""))
	most, exact := len(wanted)/2+1, gist(query)
	for _, fact := range facts {
		switch n := shared(wanted, topics(fact)); {
		case gist(fact) == exact:
			return []string{fact}
		case n > most:
			best, most = []string{fact}, n
		case n == most:
			best = append(best, fact)
		}
	}
	return best
}
