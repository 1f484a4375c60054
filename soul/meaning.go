package soul

import (
	"regexp"
	"slices"
	"strings"

	"voiceloop/internal/english"
)

// These are the checks, made in code, on whatever a model proposes. Their word lists are English; in
// other languages they let less through.

var (
	wordPattern  = regexp.MustCompile(`[\pL\pM\pN]+(?:'[\pL]+)?`)
	contractions = strings.NewReplacer("i'm", "i am", "i've", "i have", "we're", "we are", "can't", "can not", "won't", "will not",
		"n't", " not", "name's", "name is", "favorite", "favourite")

	grammar   = english.Set("a an the i me my mine we us our am is are was be do does have has got of in on at to for as with and that it about what")
	negations = english.Set("not no never nor none stopped quit")
	// A fact may use these without their having been said: "I moved to York" is "I live in York".
	linking = english.Set("live name named called work like year old own longer")

	endCue = regexp.MustCompile(`\b(?:no longer|any ?more|moved|changed|switched|instead|stopped|quit|sold|died|gave (?:up|away)|used to)\b`)
	// What follows one of these has one value at a time.
	singleValued = regexp.MustCompile(`^(?:(?:i|my \w+) (?:lives? in|works? (?:at|for|as))|` +
		`my (?:\w+'s )?(?:name|age|birthday|address|job|phone number|favourite \w+) is) `)
	household = strings.NewReplacer("we live in", "i live in", "we moved to", "i live in", "i moved to", "i live in")
	age       = regexp.MustCompile(`^i am [\w ]+ years old$`)
)

func words(text string) []string {
	return wordPattern.FindAllString(contractions.Replace(strings.ReplaceAll(strings.ToLower(text), "’", "'")), -1)
}

// gist is a fact without case, punctuation or articles. Two facts with one gist are the same.
func gist(fact string) string {
	signs := strings.Map(func(r rune) rune {
		if strings.ContainsRune("+#$€£%<>", r) { // "C++" is not "C", nor "A+" "A"
			return r
		}
		return -1
	}, fact)
	all := words(fact)
	var kept []string
	for i, word := range all {
		if i == len(all)-1 || word != "a" && word != "an" && word != "the" {
			kept = append(kept, word)
		}
	}
	return strings.Join(kept, " ") + signs
}

// topics returns the stems of the words that carry meaning.
func topics(text string) (stems []string) {
	for _, word := range words(text) {
		if !grammar[word] && !negations[word] {
			stems = append(stems, stem(word))
		}
	}
	return stems
}

func stem(word string) string {
	for _, suffix := range []string{"'s", "ing", "ed", "s", "e"} {
		if shorter := strings.TrimSuffix(word, suffix); len(shorter) >= 3 {
			word = shorter
		}
	}
	return word
}

// shared counts those of a that are in b.
func shared(a, b []string) int {
	return len(slices.DeleteFunc(slices.Clone(a), func(s string) bool { return !slices.Contains(b, s) }))
}

func negated(text string) bool {
	return slices.ContainsFunc(words(text), func(word string) bool { return negations[word] })
}

var clauseBreak = regexp.MustCompile(`(?i)[.!?;,]\s|\s(?:but|and|so)\s`)

// grounded says whether fact is a statement made of the words in said, and not their opposite.
func grounded(fact, said string) bool {
	const shortest, longest = 2, 30 // words
	if count := len(words(fact)); count < shortest || count > longest || strings.Contains(fact, "?") {
		return false
	}
	heard, claimed := topics(said), topics(fact)
	if slices.ContainsFunc(claimed, func(topic string) bool {
		return !slices.Contains(heard, topic) && !linking[topic] && !linking[topic+"e"]
	}) {
		return false
	}
	source, most := "", 0
	for _, clause := range clauseBreak.Split(said, -1) {
		if n := shared(claimed, topics(clause)); n > most {
			source, most = clause, n
		}
	}
	return most > 0 && negated(fact) == negated(source)
}

// supersedes says whether newer gives another value to something that has only one.
func supersedes(newer, older string) bool {
	a, b := household.Replace(strings.Join(words(newer), " ")), household.Replace(strings.Join(words(older), " "))
	if strings.ContainsAny(older, ",;") || strings.Contains(b, " and ") { // it says more than that
		return false
	}
	attribute := singleValued.FindString(a)
	return attribute != "" && attribute == singleValued.FindString(b) || age.MatchString(a) && age.MatchString(b)
}

// denies says whether newer is the opposite of older.
func denies(newer, older string) bool {
	said := topics(older)
	return len(said) > 0 && shared(said, topics(newer)) == len(said) && negated(newer) != negated(older) && subject(newer) == subject(older)
}

// contradicts says whether fact, which came from said, can take the place of older.
func contradicts(fact, older, said string) bool {
	if supersedes(fact, older) || denies(fact, older) {
		return true
	}
	a, b := topics(fact), topics(older)
	// Otherwise the person must speak of an end, in the clause that names all that the older fact says.
	return len(b) > 0 && subject(fact) == subject(older) && slices.ContainsFunc(clauseBreak.Split(said, -1), func(clause string) bool {
		return endCue.MatchString(strings.ToLower(clause)) && shared(b, append(a, topics(clause)...)) == len(b) && shared(b, topics(clause)) > 0
	})
}

// subject is "i", or "my sister".
func subject(fact string) string {
	all := append(words(fact), "", "")
	if all[0] == "my" || all[0] == "our" {
		return all[0] + " " + stem(all[1])
	}
	return all[0]
}

// covers says whether longer says everything that shorter does.
func covers(longer, shorter string) bool {
	rest, ok := strings.CutPrefix(gist(longer)+" ", gist(shorter)+" ")
	next, _, _ := strings.Cut(rest, " ")
	return ok && slices.Contains([]string{"", "and", "called", "named", "who"}, next)
}
