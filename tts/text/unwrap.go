package text

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"voiceloop/internal/textfile"
)

// wrapped is the shortest line, in characters, that may have been ended only by the margin.
const wrapped = 40

var startsBlock = regexp.MustCompile("^(?:(?:[-*+•]|\\d{1,3}[.)])\\s|[#>|]|```|[-=*_]{3})")

// Unwrap joins the lines of each paragraph in a whole text that was wrapped at a margin. Headings, items and short lines keep their ends.
func Unwrap(text string) string {
	var out strings.Builder
	full := false
	for line := range strings.Lines(textfile.Newlines(text)) {
		words := strings.TrimSpace(line)
		if full && words != "" && !startsBlock.MatchString(words) {
			out.WriteString(" ")
		} else if full {
			out.WriteString("\n")
		}
		if full = utf8.RuneCountInString(words) >= wrapped && !strings.ContainsAny(words[:1], "#|") && strings.HasSuffix(line, "\n"); full {
			line = words
		}
		out.WriteString(line)
	}
	return out.String()
}
