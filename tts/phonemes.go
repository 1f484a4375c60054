package tts

import (
	"regexp"
	"slices"
	"strings"
)

// Language is what a voice speaks.
type Language struct {
	Name   string
	Code   string // ISO 639-1
	espeak string
	rules  []string // what to replace in espeak-ng's IPA, and with what, to get Kokoro's symbols
}

const (
	diphthongs   = "a^ɪ>I a^ʊ>W e^ɪ>A ɔ^ɪ>Y d^ʒ>ʤ t^ʃ>ʧ "
	englishFirst = "ʔˌn̩>ʔn ʔn̩>ʔn " + diphthongs + "ə^l>ᵊl ʲo>jo ʲə>jə e>A ɚ>əɹ r>ɹ x>k ç>k ɐ>ə ɬ>l ʲ> \u0303> "
	englishLast  = " o>ɔ ɾ>T ʔ>t"
)

var (
	american = strings.Fields(englishFirst + "o^ʊ>O ɜːɹ>ɜɹ ɜː>ɜɹ ɪə>iə ː>" + englishLast)
	british  = strings.Fields("e^ə>ɛː " + englishFirst + "iə>ɪə i^ə>ɪə ə^ʊ>Q" + englishLast)
	others   = strings.Fields(diphthongs + "d^z>ʣ t^s>ʦ o^ʊ>O ə^ʊ>Q s^s>S g>ɡ")
	// espeak-ng writes Mandarin's tones as digits, and the third as ɜ.
	mandarin = slices.Concat(others, strings.Fields("t^ɕ>ʨ 5>↘ ɜ>↗ 2>↓ 1>→"))
)

var languages = map[byte]Language{
	'a': {"American English", "en", "en-us", american},
	'b': {"British English", "en", "en", british},
	'e': {"Spanish", "es", "es", others},
	'f': {"French", "fr", "fr", others},
	'h': {"Hindi", "hi", "hi", others},
	'i': {"Italian", "it", "it", others},
	'j': {"Japanese", "ja", "ja", others},
	'p': {"Brazilian Portuguese", "pt", "pt-br", others},
	'z': {"Mandarin", "zh", "cmn", mandarin},
}

// LanguageOf returns the language of one of Kokoro's voices.
func LanguageOf(voice string) Language { return languages[voice[0]] }

var (
	// marks is punctuation between words, which espeak-ng drops and Kokoro's intonation needs.
	marks          = regexp.MustCompile(`[;:,.!?…]+(?:\s+|$)|\s*—\s*`)
	languageSwitch = regexp.MustCompile(`\([a-z^-]+\)`)
	syllabic       = regexp.MustCompile("(.)\u0329")
)

// phonemes returns speakable words in Kokoro's symbols.
func (l Language) phonemes(words string) (string, error) {
	var out strings.Builder
	start := 0
	for _, mark := range append(marks.FindAllStringIndex(words, -1), []int{len(words), len(words)}) {
		symbols, err := ipa(words[start:mark[0]], l.espeak)
		if err != nil {
			return "", err
		}
		symbols = languageSwitch.ReplaceAllString(symbols, "")
		for _, rule := range l.rules {
			from, to, _ := strings.Cut(rule, ">")
			symbols = strings.ReplaceAll(symbols, from, to)
		}
		symbols = strings.ReplaceAll(syllabic.ReplaceAllString(symbols, "ᵊ$1"), "^", "")
		// Kokoro swallows an "I" that has no stress.
		out.WriteString(strings.TrimSpace(strings.ReplaceAll(" "+symbols+" ", " I ", " ˌI ")))
		out.WriteString(words[mark[0]:mark[1]])
		start = mark[1]
	}
	return strings.TrimSpace(out.String()), nil
}

// maxSymbols bounds one pass of the model. It allows 510, but its memory grows with the length, and
// it hurries through the longest inputs.
const maxSymbols = 250

// pieces cuts phonemes to the model's size: at punctuation, or else between words, or else anywhere.
func pieces(phonemes string) (all []string) {
	rest := []rune(phonemes)
	for len(rest) > maxSymbols {
		cut := maxSymbols
		for _, after := range []string{" ", ";:,.!?…—"} {
			for i := maxSymbols / 3; i < maxSymbols; i++ {
				if strings.ContainsRune(after, rest[i]) {
					cut = i + 1
				}
			}
		}
		all, rest = append(all, strings.TrimSpace(string(rest[:cut]))), rest[cut:]
	}
	return append(all, strings.TrimSpace(string(rest)))
}
