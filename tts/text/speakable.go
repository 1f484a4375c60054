package text

import (
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// rule rewrites each match of a pattern, given its groups.
type rule struct {
	pattern *regexp.Regexp
	rewrite func(groups []string) string
}

func rewrite(pattern string, to func(groups []string) string) rule {
	return rule{regexp.MustCompile(pattern), to}
}

func replace(pattern, template string) rule {
	compiled := regexp.MustCompile(pattern)
	return rule{compiled, func(groups []string) string {
		out := template
		for i, group := range groups[1:] {
			out = strings.ReplaceAll(out, "$"+string(rune('1'+i)), group)
		}
		return out
	}}
}

func apply(rules []rule, text string) string {
	for _, r := range rules {
		var out strings.Builder
		done := 0
		for _, match := range r.pattern.FindAllStringSubmatchIndex(text, -1) {
			groups := make([]string, len(match)/2)
			for i := range groups {
				if match[2*i] >= 0 {
					groups[i] = text[match[2*i]:match[2*i+1]]
				}
			}
			out.WriteString(text[done:match[0]] + r.rewrite(groups))
			done = match[1]
		}
		text = out.String() + text[done:]
	}
	return text
}

var markdown = []rule{
	replace("(?m)^[ \t]*(?:```|~~~).*$|^[ \t]*[-=*_|: ]{3,}$", ""),
	replace(`!?\[([^\]]*)\]\([^)]*\)`, "$1"),
	replace(`(?m)^[ \t]*(?:#{1,6}|[-*+•>]+)[ \t]+(?:\[[ xX]\])?`, ""),
	replace(`(?m)^[ \t]*(\d{1,3})[.)][ \t]+`, "$1, "),
	replace(`</?(?:b|i|em|strong|code|p|br|li|ul|ol) ?/?>`, " "),
	replace(`(\d) ?\* ?(\d)`, "$1 × $2"),
	replace("[*`]+|~~", ""),
	replace(`(?m)^[ \t]*\||\|[ \t]*$`, ""),
	replace(`\|`, ", "),
	// Of an address, only the site is worth hearing.
	replace(`(?i)\b(?:https?://(?:www\.)?|www\.)([\w-]+(?:\.[\w-]+)*)(?:[:/?#]\S*[^\s.,;:!?)]|/)?`, "$1"),
}

var punctuation = strings.NewReplacer("’", "'", "‘", "'", "。", ". ", "।", ". ", "，", ", ", "、", ", ", "！", "! ", "？", "? ", "；", "; ", "：", ": ",
	"...", "…", "−", "-", "\r", "", "℃", "°C", "℉", "°F", "º", "°")

var tidying = []rule{
	replace(`[ \t]+[-–—]+[ \t]+|--|[()]`, ", "),
	replace(`[ \t]+([,.;:!?…])`, "$1"),
	replace(`([^\s,.;:!?…])[ \t]*\n`, "$1.\n"), // the end of a heading or an item
	replace(`,[, ]*([,.;:!?…])`, "$1"),
	replace(`([.;:!?…]),`, "$1"),
	replace(`^[\s,.;:!?]+`, ""),
}

// Speakable returns text as it would be read aloud in the language with that ISO 639-1 code:
// without Markdown or emoji and, in English, with numbers, symbols and abbreviations as words.
func Speakable(text, language string) string {
	text = apply(markdown, punctuation.Replace(norm.NFC.String(text)))
	if language == "en" {
		text = apply(englishRules, text)
	}
	text = strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Variation_Selector, r), unicode.In(r, unicode.Cf, unicode.Me), strings.ContainsRune(`"“”«»`, r):
			return -1
		case unicode.In(r, unicode.L, unicode.M, unicode.N), strings.ContainsRune("\n'-–—,.;:!?…()", r):
			return r
		case language != "en" && (unicode.Is(unicode.Sc, r) || strings.ContainsRune("%°+=&", r)):
			return r // espeak-ng knows their names
		}
		return ' '
	}, text)
	return strings.Join(strings.Fields(apply(tidying, text)), " ")
}
