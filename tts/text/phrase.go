// Package text cuts a model's reply into phrases, and turns them into the words a person would read aloud.
package text

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"voiceloop/internal/english"
)

const (
	// In a hurry, a phrase may end without punctuation once it has this many words.
	shortestPhrase = 4
	// A sentence is cut at a comma once it has longSentence words, and anywhere at longestPhrase.
	longSentence, longestPhrase = 18, 36
	// In a hurry it is cut after any word that can end a phrase, once it has this many.
	longestHurried = 8
	// longestRun bounds a phrase, in bytes, in text that has no spaces.
	longestRun = 600
)

var (
	// A speaker can draw breath before these.
	clauseOpeners = english.Set("and but or so because that which who when while where if unless although though until since")
	phraseOpeners = english.Set("about above after against along among around as at before behind below between by during every " +
		"for from in inside into like near on over than through to under with without is are was were has have can will would")
	articles = english.Set("a an the")
	// These lean on the next word.
	leaning = english.Set("a an the my your his her its our their this these those some any no not very more most such of i we they he she " +
		"it's i'm you're there's")
	// A full stop after these does not end the sentence.
	titles = english.Set("mr mrs ms dr prof st mt sr jr vs no approx e.g i.e cf fig gen col lt sgt capt rev " +
		"jan feb mar apr jun jul aug sep sept oct nov dec")
	initials   = regexp.MustCompile(`^(\p{Lu}\.)+$`)
	listNumber = regexp.MustCompile(`^\d{1,3}[.)]$`)
)

const closers = `"'”’)]*_` + "`"

func bare(word string) string {
	return strings.ToLower(strings.TrimFunc(word, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }))
}

// word is a run of text between spaces.
type word struct {
	text     string
	end      int
	complete bool // nothing more can be added to it
	endsLine bool
}

// words returns the first of them in text: as many as a phrase and the look past it can need.
func words(text string, atEOF bool) (all []word) {
	for at := 0; len(all) < longestPhrase+1; {
		start := strings.IndexFunc(text[at:], func(r rune) bool { return !unicode.IsSpace(r) })
		if start < 0 {
			break
		}
		start += at
		at = start
		complete := false
		for at < len(text) && !complete {
			r, size := utf8.DecodeRuneInString(text[at:])
			if complete = unicode.IsSpace(r) || at-start > longestRun; !complete {
				at += size
				complete = strings.ContainsRune("。！？，、；", r) // no space follows these
			}
		}
		after := strings.TrimLeft(text[at:], " \t\r")
		all = append(all, word{text[start:at], at, complete || atEOF, strings.HasPrefix(after, "\n")})
	}
	return all
}

// mark is the punctuation that ends w, or 0. Where more text could change its meaning, it is not yet there.
func (w word) mark() rune {
	trimmed := strings.TrimRight(w.text, closers)
	mark, size := utf8.DecodeLastRuneInString(trimmed)
	if !strings.ContainsRune(".!?…。！？।,;:—，、；", mark) {
		return 0
	}
	before, _ := utf8.DecodeLastRuneInString(trimmed[:len(trimmed)-size])
	if !w.complete && (strings.ContainsRune(".:", mark) || !unicode.IsLetter(before) || strings.ContainsAny(trimmed, "/.")) {
		return 0
	}
	return mark
}

// endsSentence says whether the full stop of all[i] does.
func endsSentence(all []word, i int) bool {
	w, name := all[i], bare(all[i].text)
	switch {
	case i == 0 && listNumber.MatchString(w.text), initials.MatchString(w.text) && w.text != "I.":
		return false
	case name == "no":
		return i+1 < len(all) && !unicode.IsDigit(rune(all[i+1].text[0]))
	case titles[name]:
		return false
	case strings.Contains(name, "."), name == "etc", units[name].plural != "":
		if i+1 == len(all) {
			return false
		}
		next, _ := utf8.DecodeRuneInString(all[i+1].text)
		return unicode.IsUpper(next)
	}
	return true
}

// canBreathe says whether a phrase can end after all[i], which has no punctuation.
func canBreathe(all []word, i int) bool {
	this := bare(all[i].text)
	if i+1 < shortestPhrase || i+1 == len(all) || leaning[this] || clauseOpeners[this] || phraseOpeners[this] ||
		strings.ContainsAny(all[i].text, "0123456789") {
		return false
	}
	// A model's tokens are mostly whole words, so the next one is taken as it stands.
	next := all[i+1].text
	return clauseOpeners[next] || phraseOpeners[next] || articles[next] && i+1 > shortestPhrase ||
		i+1 >= longestHurried && all[i+1].complete && all[i+1].mark() == 0
}

// Phrase returns the length of the first phrase of text, or 0 if more text is needed. That is a
// sentence or a line; in a hurry, it is the shortest beginning that still sounds like a phrase.
func Phrase(text string, hurry, atEOF bool) int {
	all := words(text, atEOF)
	inLink := false
	for i, w := range all {
		inLink = (inLink || strings.Contains(w.text, "[")) && !strings.Contains(w.text, "]")
		mark := w.mark()
		switch {
		case w.endsLine:
			return w.end + strings.IndexByte(text[w.end:], '\n') + 1
		case w.complete && (i+1 >= longestPhrase || w.end > longestRun):
			return w.end
		case inLink:
		case mark == '.':
			if endsSentence(all, i) {
				return w.end
			}
		case mark != 0:
			if hurry || i+1 >= longSentence || strings.ContainsRune("!?…。！？।", mark) {
				return w.end
			}
		case hurry && canBreathe(all, i):
			return w.end
		}
	}
	if atEOF {
		return len(text)
	}
	return 0
}
